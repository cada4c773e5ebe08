package jit

import (
	"time"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// Machine runs waves on one goroutine.
type Machine struct {
	frame  *frame
	stamp  vm.Stamp // of the view that the sites were filled from
	filled []siteID // the sites that are not empty
	tuned  int      // the one of them that was looked at last

	reference  interp.Machine
	translator translator

	native      uint64
	translation Effort
}

// Effort measures translating.
type Effort struct {
	Time         time.Duration
	Instructions uint64 // one counts again for each version of a unit that holds it
}

// NewMachine returns a machine. Those that run at the same time must have
// different numbers, if their programs count.
func NewMachine(number int) *Machine {
	f := new(frame) // large enough to get pages of its own, and so aligned
	f.sheet = uintptr(number) * unsafe.Sizeof(sheet{})
	return &Machine{frame: f}
}

// Counts returns what the machine has run.
func (m *Machine) Counts() wave.Counts {
	return wave.Counts{Native: m.native, Interpreted: m.reference.Counts.Interpreted}
}

// Translation returns what the machine has spent on translating.
func (m *Machine) Translation() Effort { return m.translation }

// Run continues w for about fuel instructions, or until it must stop. The view
// must be entered.
func (m *Machine) Run(p *Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop {
	m.refuel(view, fuel)
	f := m.frame

	// A short run spends as long here as in its code, so the usual case comes first.
	code := p.recentLink(w.PC, p.variantOfWave(w)).code.Load()
	if code == 0 {
		return m.follow(&lookUpLink, p, w, view)
	}
	l := enter(code, unsafe.Pointer(&f.vectorSlots), w)
	p.published.Load()
	m.native += uint64(int64(fuel) - f.fuel)
	if l.kind != stopLink {
		return m.follow(l, p, w, view)
	}
	w.PC = l.pc
	return l.stop
}

func (m *Machine) refuel(view *vm.View, fuel int) {
	if view.Stamp() != m.stamp {
		m.emptySites(view.Stamp())
	}
	m.frame.fuel, m.frame.polls = int64(fuel), wave.PollLimit
}

// follow goes on from a link that generated code cannot.
func (m *Machine) follow(l *link, p *Program, w *wave.Wave, view *vm.View) wave.Stop {
	var missed *link // the last miss, unless there has been progress since
	var misses int
	for f := m.frame; ; {
		switch l.kind {
		case stopLink:
			w.PC = l.pc
			return l.stop
		case jumpLink:
			l = p.find(w)
		case missLink:
			// Lanes that span two ranges would miss in each by turns, and so would two accesses that share a site.
			offset, filled := f.miss.take(), false
			if l != missed && misses < maxUnitNodes {
				filled = m.fillSite(l.site, offset, view)
			}
			if filled {
				missed, l = l, l.retry
				misses++
			} else {
				l = l.fallback
			}
		}

		w.PC = l.pc
		if f.polls <= 0 {
			return wave.Polling
		} else if f.fuel <= 0 {
			return wave.OutOfFuel
		}
		before := f.fuel
		if code := m.codeOf(p, l, w, view); code != 0 {
			l = enter(code, unsafe.Pointer(&f.vectorSlots), w)
			p.published.Load()
			m.native += uint64(before - f.fuel)
		} else if stop := m.interpret(p, l, w, view); stop != wave.OutOfFuel {
			return stop
		} else {
			l = &lookUpLink
		}
		if f.fuel != before {
			missed, misses = nil, 0
		}
	}
}

// codeOf returns the code of a link, translating it if that has not been tried.
func (m *Machine) codeOf(p *Program, l *link, w *wave.Wave, view *vm.View) uintptr {
	if code := l.code.Load(); code != 0 || l.interpreted.Load() != 0 {
		return code
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	start := time.Now()
	m.translation.Instructions += uint64(p.translate(l, &m.translator, w, view))
	m.translation.Time += time.Since(start)
	return l.code.Load()
}

func (m *Machine) interpret(p *Program, l *link, w *wave.Wave, view *vm.View) wave.Stop {
	count := max(1, l.interpreted.Load())
	m.frame.fuel -= int64(count)
	m.frame.polls-- // for all we know
	return m.reference.Run(p.reference, w, view, int(count))
}
