package hsa

import (
	"fmt"
	"maps"
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/hostmem"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/settings"
	"github.com/wavetank/wavetank/internal/vm"
)

// Facts that the emulated GPUs share, and that only describe them to programs.
const (
	cacheLineBytes = 64
	l1Bytes        = 16 << 10
	l2Bytes        = 8 << 20
	memoryBusBits  = 4096
	memoryMHz      = 1600
	shaderEngines  = 8
	watchPoints    = 4
	fbarriers      = 32
	wallClockHz    = 100e6 // of s_memrealtime
	pciBusShift    = 8
)

// agent is the CPU or a GPU. Only its coherency ever changes.
type agent struct {
	handle              abi.Handle
	attributes          attributes[abi.AgentInfo]
	isas, caches, pools []abi.Handle
	memory              *budget
	ledger              *hostmem.Ledger // nil if its memory may be more than the host has

	// The rest is a GPU's.
	number    int // among all, visible or not
	bit       vm.Agents
	scratch   *agentScratch
	coherency atomic.Uint32
}

// agentPlan is what shapes the agents, beyond the settings.
type agentPlan struct {
	cpus         int
	imageHandles bool
	overcommits  bool // the user has chosen the size of device memory
	scratch      scratchPlan
}

func (r *Runtime) addAgents(plan agentPlan) {
	ledger := hostmem.NewLedger(r.host.MemoryAtHand)
	r.cpu = &agent{handle: newHandle(), memory: &budget{size: min(ledger.Room(), uint64(settings.MaxMemory))}, ledger: ledger}
	r.cpu.attributes = r.cpuAttributes(plan.cpus)
	r.agents.put(r.cpu.handle, r.cpu)
	r.addPools(r.cpu)
	if plan.overcommits {
		ledger = nil
	}

	isas := []abi.Handle{r.addISA(r.settings.GPU)}
	for i, number := range r.visibleGPUs() {
		a := &agent{handle: newHandle(), number: number, bit: 1 << i, isas: isas, memory: &budget{size: uint64(r.settings.Memory)}, ledger: ledger}
		a.caches = []abi.Handle{r.addCache("L1", 1, l1Bytes), r.addCache("L2", 2, l2Bytes)}
		a.attributes, a.scratch = r.gpuAttributes(a), r.newScratch(plan.scratch, a)
		maps.Copy(a.attributes, imageAttributes(plan.imageHandles))
		r.gpus = append(r.gpus, a)
		r.agents.put(a.handle, a)
		r.addPools(a)
	}
}

func (r *Runtime) visibleGPUs() (numbers []int) {
	var uuids []string
	for number := range r.settings.GPUs {
		numbers, uuids = append(numbers, number), append(uuids, r.uuid(number))
	}
	if list, set := r.host.LookupEnv("ROCR_VISIBLE_DEVICES"); set {
		// An empty list, or -1, is the usual way to hide them all.
		if numbers = listedGPUs(list, uuids); len(numbers) == 0 && list != "" && list != "-1" {
			r.journal.say(fmt.Errorf("warning: ROCR_VISIBLE_DEVICES=%q hides every GPU, and there are %d: unset it, or raise --gpus", list, len(uuids)))
		}
	}
	return numbers
}

func (r *Runtime) uuid(number int) string {
	return fmt.Sprintf("GPU-%08x%08x", r.settings.GPU.ChipID, 1+number)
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
	if name == abi.AMD_AGENT_INFO_MEMORY_AVAIL {
		return u64(a.available()), nil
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

// SetCoherency notes how coherent a GPU's memory needs to be. It always is.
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
