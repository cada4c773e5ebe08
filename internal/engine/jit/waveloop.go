package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A WaveLoop runs waves in turn without returning to Go, since going there
// and back takes as long as a short wave's own code does.
//
// In a round, each wave runs until it stops. If all stop at one barrier, the next
// round goes on from there. If all end, it starts the next workgroup. Anything
// else ends the loop.
type WaveLoop struct {
	Waves []*wave.Wave

	// Starts, if the waves have yet to start, has one for each. They differ only in their numbers and ids.
	Starts []wave.Start
	Origin *wave.Origin

	// These count down. The waves must be all of their workgroup's for Rounds to be more than 0.
	Rounds int // after the present one
	Groups int // that follow in x, and have the same starts

	// The rest says where the wave loop has got to.
	Starting bool // the round started its waves, and the rest have not
	Ahead    int  // waves of the round that ran before the last, and stopped alike
	Last     int  // in Waves. New waves that end leave their place to the next

	entry, from, to *link  // of a workgroup, and of the round
	arrivals        uint32 //nolint:unused // the assembly keeps those of the waves ahead here
	wide            bool   // the code is for AVX-512
}

// Ended reports whether the waves ahead have ended. If not, they are at a barrier.
func (l *WaveLoop) Ended() bool { return l.to == &endLink }

// What the assembly must know of package wave.
//
//nolint:unused // it reads them from go_asm.h
const (
	startSize         = unsafe.Sizeof(wave.Start{})
	startIDs          = unsafe.Offsetof(wave.Start{}.IDs)
	startFirst        = unsafe.Offsetof(wave.Start{}.First)
	startLast         = unsafe.Offsetof(wave.Start{}.Last)
	lastScalarsOffset = scalarsOffset + 4*uintptr(wave.LastScalarsAt)
	arrivalsOffset    = scalarsOffset + 4*uintptr(wave.Arrivals)
	vectorsOffset     = unsafe.Offsetof(wave.Wave{}.Vector)
	originX           = unsafe.Offsetof(wave.Origin{}.X)
	originY           = unsafe.Offsetof(wave.Origin{}.Y)
	originZ           = unsafe.Offsetof(wave.Origin{}.Z)
	originCU          = unsafe.Offsetof(wave.Origin{}.CU)
	originCUMask      = unsafe.Offsetof(wave.Origin{}.CUMask)
	assignedValue     = unsafe.Offsetof(wave.Assignment{}.Value)
	ended             = wave.Ended
	pollLimit         = wave.PollLimit
)

// Prepare makes a loop ready to run. It reports false if the waves are not all at one instruction,
// or there is no code for that yet.
func (p *Program) Prepare(loop *WaveLoop) bool {
	loop.Starting = loop.Starts != nil
	if loop.Starting {
		s := &loop.Starts[0]
		if s.More != nil {
			return false
		}
		loop.entry = p.recentLink(s.PC, p.variantOf(s.Mode(), s.Exec()))
	} else {
		pc, v := loop.Waves[0].PC, p.variantOfWave(loop.Waves[0])
		for _, w := range loop.Waves[1:] {
			if w.PC != pc || p.variantOfWave(w) != v {
				return false
			}
		}
		loop.entry = p.recentLink(pc, v)
	}
	loop.from, loop.wide = loop.entry, p.target == &targets[AVX512]
	return loop.entry.code.Load() != 0
}

// RunLoop runs a loop that p has prepared, and returns why its last wave stopped.
// The waves share the fuel, and no round begins once half of it is spent.
func (m *Machine) RunLoop(p *Program, loop *WaveLoop, view *vm.View, fuel int) wave.Stop {
	m.refuel(view, fuel)
	l := runLoop(loop, unsafe.Pointer(&m.frame.vectorSlots), int64(fuel/2))
	p.published.Load()
	m.native += uint64(int64(fuel) - m.frame.fuel)
	for _, w := range loop.Waves[:loop.Last] {
		w.PC = loop.to.pc
	}
	for _, w := range loop.Waves[loop.Last+1:] {
		w.PC = loop.from.pc
	}
	return m.follow(l, p, loop.Waves[loop.Last], view)
}
