package hsa

import (
	"sync/atomic"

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
		if b.used.CompareAndSwap(used, used+n) {
			return true
		}
	}
}

func (b *budget) give(n uint64) { b.used.Add(-n) }

// charge takes a fresh mapping out of a's memory, if there is room for it.
func (a *agent) charge(mapping []byte) bool {
	size := wholePages(uint64(len(mapping)))
	if a.scratch != nil && size > a.memory.available() {
		a.scratch.Trim()
	}
	if !a.memory.take(size) {
		return false
	}
	if a.ledger != nil && !a.ledger.Grant(mapping) {
		a.memory.give(size)
		return false
	}
	return true
}

// refund undoes [agent.charge], before the mapping goes.
func (a *agent) refund(mapping []byte) {
	if a.ledger != nil {
		a.ledger.Return(mapping)
	}
	a.memory.give(wholePages(uint64(len(mapping))))
}

// available returns how much [agent.charge] would take.
func (a *agent) available() uint64 {
	n := a.memory.available()
	if a.scratch != nil {
		n += a.scratch.IdleBytes()
	}
	if a.ledger != nil {
		n = min(n, a.ledger.Room()&^(vm.PageSize-1))
	}
	return n
}
