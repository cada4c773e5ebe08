package jit

import (
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A ring is the waves that take turns in one run of a region.
type ring struct {
	*binding
	waves  []*wave.Wave
	header *frame.Header
}

func fileOf(w *wave.Wave) uintptr { return uintptr(unsafe.Pointer(w.Vector)) }

// newRing links some waves. If it is closed, the first follows the last, which opens their barriers.
func (m *Machine) newRing(b *binding, waves []*wave.Wave, closed bool, group wave.Group) ring {
	c := m.context
	c.load(b)
	h := c.header()
	h.Group, h.Serial, h.Live, h.Waves, h.Following = group, 1, uint32(len(waves)), 0, 0
	h.First, h.Current = fileOf(waves[0]), fileOf(waves[0])

	m.ringEnd.Resume = c.layout.leave
	next := uintptr(unsafe.Pointer(&m.ringEnd)) - frame.RecordOffset
	if closed {
		next = h.First
	}
	for _, w := range slices.Backward(waves) {
		record := frame.RecordOf(w.Vector)
		record.Next, record.Scratch, record.Serial = next, addressOf(w.Scratch), h.Serial
		next = fileOf(w)
	}
	return ring{b, waves, h}
}

// last returns the index of the wave that ran last.
func (r *ring) last() int {
	if i := slices.IndexFunc(r.waves, func(w *wave.Wave) bool { return fileOf(w) == r.header.Current }); i >= 0 {
		return i
	}
	return len(r.waves) - 1
}

// run returns the exit by which the ring was left, if that was not its end.
func (m *Machine) run(r *ring, view *vm.View) *exit {
	before, first := m.native, r.waves[0]
	e := m.enter(r.prologue, first, view, func() *wave.Wave { return r.waves[r.last()] })
	m.dispatch.hot += int64(m.native - before)
	if e != nil {
		frame.RecordOf(r.waves[r.last()].Vector).Exit = e.Word
	}
	return e
}

// conclude deals with the wave that ran last. It reports false if that must go on block by block.
func (m *Machine) conclude(r *ring, e *exit) (stop wave.Stop, stopped bool) {
	p, w := r.program, r.waves[r.last()]
	record := frame.RecordOf(w.Vector)
	at := r.exitAt(record.Exit)
	w.Suspension = nil
	switch {
	case at.Reason == graph.Stopped && at.Stop == wave.Ended:
		return wave.Ended, true
	case e == nil:
		r.suspend(w, r.header.Group)
		return wave.Barrier, true
	case e.Reason == graph.Yielded:
		r.suspend(w, r.header.Group)
		if r.header.Polls <= 0 {
			return wave.Polling, true
		}
		return wave.OutOfFuel, true
	}

	record.Group = r.header.Group
	r.Restore(w)
	w.PC = e.To.PC
	heat := int64(exitHeat + heatPerVector*len(e.State.Vectors))
	e.taken.Add(heat)
	m.dispatch.cold += heat
	switch e.Reason {
	case graph.Indirect:
		w.PC = r.header.Target
		p.noteEdge(e.From, trace.KeyOf(w, p.config.Lanes))
	case graph.Untranslated:
		p.linkOf(e)
	}
	return e.Stop, e.Reason == graph.Stopped
}

// resume continues one wave that is suspended.
func (m *Machine) resume(b *binding, w *wave.Wave, view *vm.View) (stop wave.Stop, stopped bool) {
	r := m.newRing(b, []*wave.Wave{w}, false, frame.RecordOf(w.Vector).Group)
	return m.conclude(&r, m.run(&r, view))
}

// RunBatch runs some of a batch's waves, which share the fuel, and returns why the last of those stopped.
// It declines a batch for which it has no region, and has then changed no wave.
func (m *Machine) RunBatch(p *Program, b *wave.Batch, view *vm.View, fuel int) (stop wave.Stop, accepted bool) {
	m.contextFor(p, view)
	var r ring
	if b.Launch != nil {
		r = m.startRing(m.bindingFor(p, b, view), b)
	} else {
		r = m.continueRing(b)
	}
	if r.binding == nil {
		return stop, false
	}
	m.context.describe(b.Waves[0], view)
	m.fuel, r.header.Reserve = int64(fuel), int64(fuel/2)
	stop, stopped := m.conclude(&r, m.runForBatch(&r, b, view))
	// A wave gives way to the next only when it has had as much fuel as it would alone.
	if !stopped || stop == wave.OutOfFuel {
		stop = m.Run(p, r.waves[b.Progress.Last], view, fuel)
	}
	return stop, true
}

func (m *Machine) startRing(bound *binding, b *wave.Batch) ring {
	if bound == nil {
		return ring{}
	}
	waves := b.Waves
	if !bound.Barriers {
		waves = waves[:1]
	}
	r := m.newRing(bound, waves, b.First == 0, b.Group)
	r.header.Groups, r.header.Waves = b.Launch.Groups, uint32(len(b.Launch.Starts))
	r.header.Following = uint32(b.Following)
	for i, w := range waves {
		record := frame.RecordOf(w.Vector)
		record.Resume, record.Index, record.Serial = bound.code, uint32(b.First+i), 0
	}
	return r
}

// continueRing takes waves that all wait inside one region, at barriers that have opened.
func (m *Machine) continueRing(b *wave.Batch) ring {
	first := b.Waves[0]
	bound := m.context.suspensionOf(first)
	if bound == nil || slices.ContainsFunc(b.Waves, func(w *wave.Wave) bool {
		other := m.context.suspensionOf(w)
		return other == nil || other.region != bound.region || w.Scalar[wave.Arrivals] != first.Scalar[wave.Arrivals] ||
			bound.exitAt(frame.RecordOf(w.Vector).Exit).Reason != graph.Stopped
	}) {
		return ring{}
	}
	return m.newRing(bound, b.Waves, true, frame.RecordOf(first.Vector).Group)
}

// runForBatch is like run, but also sets the batch's progress, and suspends the waves that wait.
func (m *Machine) runForBatch(r *ring, b *wave.Batch, view *vm.View) *exit {
	following := r.header.Following
	defer func() { // even after a fault in host memory, whose report names the wave
		last := r.last()
		number := frame.RecordOf(r.waves[last].Vector).Index
		r.waves[last].Scalar[wave.Index] = number
		b.Group = r.header.Group
		b.Progress = wave.Progress{Passed: int(following - r.header.Following), Last: last}
		b.Progress.Occupied, b.Progress.Ended = r.suspendOthers(last)
		b.Progress.Started = b.Progress.Occupied
		if !r.Barriers {
			b.Progress.Started = int(number) + 1 - b.First
		}
	}()
	return m.run(r, view)
}

// suspendOthers returns how many waves have started in the present workgroup, and which others have ended.
func (r *ring) suspendOthers(last int) (started int, ended uint32) {
	for i, w := range r.waves {
		switch record := frame.RecordOf(w.Vector); {
		case i == last:
		case record.Serial != r.header.Serial:
			return i, ended
		case r.exitAt(record.Exit).Stop == wave.Ended:
			ended |= 1 << i
		default:
			r.suspend(w, r.header.Group)
		}
	}
	return len(r.waves), ended
}
