package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A Convoy is waves that take turns without returning to Go, since going there
// and back takes as long as a short wave's own code does.
//
// In a lap, each wave runs until it stops. If all stop at one barrier, the next
// lap goes on from there. If all end, it starts the next workgroup. Anything
// else breaks up the convoy.
type Convoy struct {
	Waves []*wave.Wave

	// Seats, if the waves have yet to start, has one for each. They differ only in their numbers and ids.
	Seats  []wave.Start
	Origin *wave.Origin

	// These count down. The waves must be all of their workgroup's for Laps to be more than 0.
	Laps   int // after the present one
	Groups int // that follow in x, and have the same seats

	// The rest says where the convoy has got to.
	Starting bool // the lap started its waves, and the rest have not
	Ahead    int  // waves of the lap that ran before the last, and stopped alike
	Last     int  // in Waves. New waves that end leave their place to the next

	entry, from, to *link  // of a workgroup, and of the lap
	arrivals        uint32 //nolint:unused // the assembly keeps those of the waves ahead here
	wide            bool   // the code is for AVX-512
}

// Ended reports whether the waves ahead have ended. If not, they are at a barrier.
func (c *Convoy) Ended() bool { return c.to == &endLink }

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
	originUnit        = unsafe.Offsetof(wave.Origin{}.Unit)
	originUnitMask    = unsafe.Offsetof(wave.Origin{}.UnitMask)
	assignedValue     = unsafe.Offsetof(wave.Assignment{}.Value)
	ended             = wave.Ended
	pollLimit         = wave.PollLimit
)

// Form prepares c to be driven. It reports false if the waves do not stand at one place, or there is no code for it yet.
func (p *Program) Form(c *Convoy) bool {
	if c.Starting = c.Seats != nil; c.Starting {
		s := &c.Seats[0]
		if s.More != nil {
			return false
		}
		c.entry = p.recentLink(s.PC, p.variantOf(s.Mode(), s.Exec()))
	} else {
		pc, v := c.Waves[0].PC, p.variantOfWave(c.Waves[0])
		for _, w := range c.Waves[1:] {
			if w.PC != pc || p.variantOfWave(w) != v {
				return false
			}
		}
		c.entry = p.recentLink(pc, v)
	}
	c.from, c.wide = c.entry, p.target == &targets[AVX512]
	return c.entry.code.Load() != 0
}

// Drive runs a convoy that p has formed, and returns why its last wave stopped.
// The waves share the fuel, and no lap begins once half of it is spent.
func (m *Machine) Drive(p *Program, c *Convoy, view *vm.View, fuel int) wave.Stop {
	m.refuel(view, fuel)
	l := drive(c, unsafe.Pointer(&m.frame.vectorSlots), int64(fuel/2))
	p.published.Load()
	m.native += uint64(int64(fuel) - m.frame.fuel)
	for _, w := range c.Waves[:c.Last] {
		w.PC = c.to.pc
	}
	for _, w := range c.Waves[c.Last+1:] {
		w.PC = c.from.pc
	}
	return m.follow(l, p, c.Waves[c.Last], view)
}
