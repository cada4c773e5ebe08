package hsa

import (
	"sync/atomic"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/vm"
)

// budget is a limited supply, such as the memory that all pools of an agent draw on.
type budget struct {
	size uint64
	used atomic.Uint64
}

func (b *budget) available() uint64 { return b.size - b.used.Load() }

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
	taken := a.memory.take(size)
	if !taken {
		return false
	}
	if a.ledger == nil {
		return true
	}
	granted := a.ledger.Grant(mapping)
	if !granted {
		a.memory.give(size)
	}
	return granted
}

// refund undoes [agent.charge], before the mapping goes.
func (a *agent) refund(mapping []byte) {
	if a.ledger != nil {
		a.ledger.Return(mapping)
	}
	a.memory.give(wholePages(uint64(len(mapping))))
}

// room returns how much could be mapped, and [agent.take] would take.
func (a *agent) room() uint64 {
	room := hostmem.Mappable()
	if a.ledger != nil {
		room = min(room, a.ledger.Room())
	}
	return min(a.memory.available(), room&^(vm.PageSize-1))
}

// available returns how much [agent.charge] would take, and still leave the reserved block of scratch.
func (a *agent) available() uint64 {
	if a.scratch == nil {
		return a.room()
	}
	return a.room() + a.scratch.IdleBytes()
}
