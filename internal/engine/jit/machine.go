package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// Machine runs waves on one goroutine.
type Machine struct {
	context *context // for the program that it ran last
	fuel    int64
	tuned   uint64 // the count of native instructions when it was last tuned

	dispatch dispatch     // of which it was last offered a workgroup
	ringEnd  frame.Record // stands for the wave after the last, if they must not go round

	reference interp.Machine
	compiler  compiler
	native    uint64
}

// NewMachine returns a machine.
func NewMachine() *Machine { return new(Machine) }

// Counts returns what the machine has run.
func (m *Machine) Counts() wave.Counts {
	return wave.Counts{Native: m.native, Interpreted: m.reference.Counts.Interpreted}
}

// Translation returns what the machine has spent on translating.
func (m *Machine) Translation() Effort { return m.compiler.effort }

// Run continues w for about fuel instructions, or until it must stop. The view must be entered.
func (m *Machine) Run(p *Program, w *wave.Wave, view *vm.View, fuel int) wave.Stop {
	c := m.contextFor(p, view)
	c.describe(w, view)
	m.fuel = int64(fuel)
	if b := c.suspensionOf(w); b != nil {
		if stop, stopped := m.resume(b, w, view); stopped {
			return stop
		}
	}
	w.Settle()
	before := m.fuel
	stop := m.runBlocks(c, w, view)
	m.dispatch.cold += before - m.fuel
	return stop
}

// runBlocks goes from block to block, wherever generated code cannot by itself.
func (m *Machine) runBlocks(c *context, w *wave.Wave, view *vm.View) wave.Stop {
	p := c.program
	var from *exit
	for {
		l := m.linkAfter(from, w)
		if c.header().Polls <= 0 {
			return wave.Polling
		} else if m.fuel <= 0 {
			return wave.OutOfFuel
		}
		t, cold := m.prepare(l, w, view)
		if t == nil || t.code == 0 {
			from = nil
			if stop := m.interpret(t, cold, w, view); stop != wave.OutOfFuel {
				return stop
			}
			continue
		}

		c.admit(t)
		if from != nil {
			c.linkTo(from, l, t)
		}
		from = m.enter(t.code, w, view, func() *wave.Wave { return w })
		w.PC = from.To.PC
		switch from.Reason {
		case graph.Indirect:
			w.PC = c.header().Target
		case graph.Stopped:
			if from.Stop == wave.Barrier || from.Stop == wave.Sleeping {
				p.linkOf(from)
			}
			return from.Stop
		}
	}
}

// linkAfter returns the link at which w goes on, after an exit if there has been one.
func (m *Machine) linkAfter(e *exit, w *wave.Wave) *link {
	switch p := m.context.program; {
	case e == nil:
		return &p.blockAt(trace.KeyOf(w, p.config.Lanes)).first
	case e.Reason == graph.Indirect:
		return &p.noteEdge(e.From, trace.KeyOf(w, p.config.Lanes)).first
	default:
		return p.linkOf(e)
	}
}

// linkOf returns where a direct exit leads, and notes that a wave has gone there.
func (p *Program) linkOf(e *exit) *link {
	if e.next.Load() == nil {
		e.next.Store(&p.noteEdge(e.From, e.To).first)
	}
	return e.next.Load()
}

// enter runs code until it takes an exit, and fills each site that misses meanwhile. A region may by then
// be running another wave, which current returns. The exit is nil at the end of a ring.
func (m *Machine) enter(code uintptr, w *wave.Wave, view *vm.View, current func() *wave.Wave) *exit {
	c := m.context
	for {
		word, left := c.program.target.Enter(code, unsafe.Pointer(&c.words[0]), w, m.fuel)
		spent := (m.fuel - left) % frame.Drain
		m.native += uint64(spent)
		m.fuel -= spent
		e := c.layout.exits[word]
		if e == nil || e.site == nil {
			return e
		}
		filled := c.fill(e.site, view)
		if !filled {
			return c.layout.exits[e.site.Exit]
		}
		w = current()
		code = frame.RecordOf(w.Vector).Resume
	}
}

// prepare returns the translation of a link if it has or should have one by now, and otherwise perhaps a cold block.
func (m *Machine) prepare(l *link, w *wave.Wave, view *vm.View) (*translation, *coldBlock) {
	if t := l.translation.Load(); t != nil {
		return t, nil
	}
	cold := m.coldFormOf(l.block)
	if cold == nil || !m.isCold(l, cold) {
		m.translate(l, w, view, cold != nil)
	}
	return l.translation.Load(), cold
}

// interpret runs what a translation leaves to the interpreter, or a cold block, or else one instruction.
func (m *Machine) interpret(t *translation, cold *coldBlock, w *wave.Wave, view *vm.View) wave.Stop {
	count := 1
	if t != nil {
		count = t.interpreted
	} else if cold != nil {
		return m.interpretCold(cold, w, view)
	}
	m.fuel -= int64(count)
	m.context.header().Polls-- // for all we know
	return m.reference.Run(m.context.program.reference, w, view, count)
}
