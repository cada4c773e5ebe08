package hsa

import (
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/amdgpu/usage"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/vm"
)

// budget is a limited supply, such as that of queues.
type budget struct {
	size uint64
	used atomic.Uint64
}

func (b *budget) take(n uint64) bool {
	for {
		used := b.used.Load()
		if n > b.size-used {
			return false
		}
		swapped := b.used.CompareAndSwap(used, used+n)
		if swapped {
			return true
		}
	}
}

func (b *budget) give(n uint64) { b.used.Add(-n) }

// openUsage opens the tables in which the agents' memory is counted. Only that of the GPUs is shared.
func (r *Runtime) openUsage() (err error) {
	r.cpuUsage, err = usage.Open("")
	if err != nil {
		return err
	}
	r.gpuUsage, err = usage.Open(r.config.UsageFile)
	if err != nil {
		r.cpuUsage.Close()
	}
	return err
}

func (r *Runtime) closeUsage() {
	r.cpuUsage.Close()
	r.gpuUsage.Close()
}

func (r *Runtime) usageOf(node topology.Node) *usage.Table {
	if node == topology.CPU {
		return r.cpuUsage
	}
	return r.gpuUsage
}

// charge takes a fresh mapping out of a's memory, if there is room for it. Idle scratch gives way.
func (a *agent) charge(mapping []byte) bool {
	taken := a.take(mapping)
	if taken || a.scratch == nil {
		return taken
	}
	a.scratch.Trim()
	taken = a.take(mapping)
	if taken {
		return true
	}
	size := wholePages(uint64(len(mapping)))
	unreserved := a.scratch.Unreserve(size - min(size, a.room()))
	if !unreserved {
		return false
	}
	return a.take(mapping)
}

func (a *agent) take(mapping []byte) bool {
	size := wholePages(uint64(len(mapping)))
	taken := a.memory.Take(size)
	if !taken {
		return false
	}
	if a.ledger == nil {
		return true
	}
	granted := a.ledger.Grant(mapping)
	if !granted {
		a.memory.Give(size)
	}
	return granted
}

// refund undoes [agent.charge], before the mapping goes. Shared memory counts until no process has it.
func (a *agent) refund(mapping []byte, s *shared) {
	if a.ledger != nil {
		a.ledger.Return(mapping)
	}
	if s == nil {
		a.memory.Give(wholePages(uint64(len(mapping))))
	}
	s.close()
}

// room returns how much could be mapped, and [agent.take] would take.
func (a *agent) room() uint64 {
	room := hostmem.Mappable()
	if a.ledger != nil {
		room = min(room, a.ledger.Room())
	}
	return min(a.memory.Available(), room&^(vm.PageSize-1))
}

// available returns how much [agent.charge] would take, and still leave the reserved block of scratch.
func (a *agent) available() uint64 {
	if a.scratch == nil {
		return a.room()
	}
	return a.room() + a.scratch.IdleBytes()
}
