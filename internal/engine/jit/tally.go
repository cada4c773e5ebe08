package jit

import (
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// tally counts how often each unit has run. Every worker has counters of its
// own, so generated code needs no lock and shares no cache line.
type tally struct {
	workers int
	units   [][]ir.Label
	sheets  [][]sheet // for each len(sheet) units, by worker
}

type sheet [512]atomic.Uint64

// add returns the address of the first worker's counter for a new unit.
func (t *tally) add(run []*ir.Instruction) uintptr {
	labels := make([]ir.Label, len(run))
	for i, in := range run {
		labels[i] = in.Label
	}
	unit := len(t.units)
	t.units = append(t.units, labels)
	if unit%len(sheet{}) == 0 {
		t.sheets = append(t.sheets, make([]sheet, t.workers))
	}
	return uintptr(unsafe.Pointer(t.counter(unit, 0)))
}

func (t *tally) counter(unit, worker int) *atomic.Uint64 {
	return &t.sheets[unit/len(sheet{})][worker][unit%len(sheet{})]
}

// Count makes p count the instructions that it runs, on machines whose numbers
// are below workers. It must precede the first run.
func (p *Program) Count(workers int) {
	p.tally = &tally{workers: workers}
	p.reference.Count()
}

// Executed returns how often each kind of instruction has run since [Program.Count].
func (p *Program) Executed() map[ir.Label]uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	counts := p.reference.Executed()
	for unit, labels := range p.tally.units {
		var runs uint64
		for worker := range p.tally.workers {
			runs += p.tally.counter(unit, worker).Load()
		}
		for _, label := range labels {
			if runs > 0 {
				counts[label] += runs
			}
		}
	}
	return counts
}
