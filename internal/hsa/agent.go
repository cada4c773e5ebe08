package hsa

import (
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/amdgpu/usage"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// Facts that only HSA tells programs. Package topology has those that the driver tells them too.
const (
	watchPoints = 4
	fbarriers   = 32
	wallClockHz = 100e6 // of s_memrealtime
)

// agent is the CPU or a GPU. Only its coherency ever changes.
type agent struct {
	handle        abi.Handle
	attributes    attributes[abi.AgentInfo]
	node          topology.Node
	caches, pools []abi.Handle
	memory        *usage.Account
	ledger        *hostmem.Ledger // nil if its memory may be more than the host has

	// The rest is a GPU's.
	card      topology.Card
	bit       vm.Agents
	scratch   *agentScratch
	coherency atomic.Uint32
}

func (r *Runtime) addAgents() error {
	system := r.config.System
	ledger := hostmem.NewLedger(r.config.MemoryAtHand)
	memory, err := r.cpuUsage.Account(topology.CPU, min(ledger.Room(), maxHostBytes))
	if err != nil {
		return err
	}
	r.cpu = &agent{handle: newHandle(), memory: memory, ledger: ledger}
	r.cpu.attributes = r.cpuAttributes(system.CPUs)
	r.agents.put(r.cpu.handle, r.cpu)
	r.addPools(r.cpu)
	if r.config.Overcommit {
		ledger = nil
	}

	r.addISAs(system.GPU)
	for i, card := range r.visibleGPUs(system.Cards()) {
		memory, err := r.gpuUsage.Account(card.Node(), card.Memory)
		if err != nil {
			return err
		}
		r.addGPU(&agent{handle: newHandle(), node: card.Node(), card: card, bit: 1 << i, memory: memory, ledger: ledger})
	}
	return nil
}

func (r *Runtime) addGPU(a *agent) {
	a.caches = r.addCaches(a.card.GPU.CacheBytes)
	a.attributes = r.gpuAttributes(a)
	maps.Copy(a.attributes, imageAttributes(r.config.Needs.Images && a.card.GPU.Has(target.Images)))
	a.scratch = r.newScratch(a)
	r.gpus = append(r.gpus, a)
	r.agents.put(a.handle, a)
	r.addPools(a)
}

func (r *Runtime) visibleGPUs(all []topology.Card) (visible []topology.Card) {
	list, set := r.config.LookupEnv("ROCR_VISIBLE_DEVICES")
	if !set {
		return all
	}
	var uuids []string
	for _, card := range all {
		uuids = append(uuids, card.UUID())
	}
	for _, number := range listedGPUs(list, uuids) {
		visible = append(visible, all[number])
	}
	// An empty list, or -1, is the usual way to hide them all.
	if len(visible) == 0 && list != "" && list != "-1" {
		r.reporter.Explain(fmt.Errorf("warning: ROCR_VISIBLE_DEVICES=%q hides every GPU, and there are %d: "+
			"unset it, or raise --gpus", list, len(all)))
	}
	return visible
}

// gpuOf finds an agent that must be a GPU.
func (r *Runtime) gpuOf(h abi.Handle) (*agent, error) {
	if h == r.cpu.handle {
		return nil, abi.STATUS_ERROR_INVALID_AGENT
	}
	return r.agents.get(h)
}

// Agents lists the agents, the CPU first.
func (r *Runtime) Agents() []abi.Handle {
	return append([]abi.Handle{r.cpu.handle}, r.handlesOf(vm.EveryAgent)...)
}

func (r *Runtime) handlesOf(gpus vm.Agents) (handles []abi.Handle) {
	for _, a := range r.gpus {
		if a.bit&gpus != 0 {
			handles = append(handles, a.handle)
		}
	}
	return handles
}

// AgentInfo returns an attribute of an agent.
func (r *Runtime) AgentInfo(h abi.Handle, name abi.AgentInfo) (Value, error) {
	a, err := r.agents.get(h)
	if err != nil {
		return nil, err
	}
	switch {
	case name == abi.AMD_AGENT_INFO_MEMORY_AVAIL:
		return u64(a.available()), nil
	case name == abi.AMD_AGENT_INFO_CLOCK_COUNTERS:
		return valueOf(clockCounters()), nil
	case name == abi.AMD_AGENT_INFO_SCRATCH_LIMIT_CURRENT && a != r.cpu:
		return u64(a.scratch.AsyncLimit()), nil
	}
	return a.attributes.get(name)
}

// Coherency returns what [Runtime.SetCoherency] last set.
func (r *Runtime) Coherency(agent abi.Handle) (abi.Coherency, error) {
	a, err := r.gpuOf(agent)
	if err != nil {
		return 0, err
	}
	return abi.Coherency(a.coherency.Load()), nil
}

// SetCoherency records how coherent a GPU's memory needs to be. It always is.
func (r *Runtime) SetCoherency(agent abi.Handle, c abi.Coherency) error {
	a, err := r.gpuOf(agent)
	switch {
	case err != nil:
		return err
	case c > abi.AMD_COHERENCY_TYPE_NONCOHERENT:
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	a.coherency.Store(uint32(c))
	return nil
}
