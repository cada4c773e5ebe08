package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/vm"
	"github.com/wavetank/wavetank/internal/wave"
)

// A relay starts each wave as the one before ends, without returning to Go.
// Going there and back would take a short wave as long as its own code does.
type relay struct {
	seats   []wave.Start
	origin  *wave.Origin
	code    uintptr // at which they all start
	started int
}

// What the assembly must know of package wave.
//
//nolint:unused // it reads them from go_asm.h
const (
	startSize         = unsafe.Sizeof(wave.Start{})
	startIDs          = unsafe.Offsetof(wave.Start{}.IDs)
	startFirst        = unsafe.Offsetof(wave.Start{}.First)
	startLast         = unsafe.Offsetof(wave.Start{}.Last)
	lastScalarsOffset = scalarsOffset + 4*uintptr(wave.LastScalarsAt)
	assignmentSize    = unsafe.Sizeof(wave.Assignment{})
	assignedValue     = unsafe.Offsetof(wave.Assignment{}.Value)
	ended             = wave.Ended
	pollLimit         = wave.PollLimit
)

// Start begins one or more of a workgroup's waves in w, and runs them on shared
// fuel. It returns how many, and why the last stopped; the others have ended.
// The seats must have one PC and MODE, and only the last may lack lanes.
func (m *Machine) Start(p *Program, w *wave.Wave, view *vm.View, fuel int, seats []wave.Start, o *wave.Origin) (int, wave.Stop) {
	first, last := &seats[0], &seats[len(seats)-1]
	r := relay{seats: seats, origin: o, code: p.recentCode(first.PC, p.variantOf(first.Mode(), first.Exec()))}
	if r.code == 0 || last.More != nil || view.Stamp() != m.stamp {
		w.Begin(first, o)
		return 1, m.Run(p, w, view, fuel)
	}
	if last.Exec() != first.Exec() {
		r.seats = seats[:len(seats)-1]
	}

	f := m.frame
	f.fuel, w.PC = int64(fuel), first.PC
	var l *link
	if p.target == &targets[AVX512] {
		l = relay512(&r, unsafe.Pointer(&f.vectorSlots), w, w.Vector)
	} else {
		l = relay256(&r, unsafe.Pointer(&f.vectorSlots), w, w.Vector)
	}
	p.published.Load()
	m.native += uint64(int64(fuel) - f.fuel)
	return r.started, m.follow(l, p, w, view)
}
