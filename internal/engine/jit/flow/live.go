package flow

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Live is the registers whose values, at some point, may yet be read. A write under EXEC spares the other lanes,
// so those are followed separately.
type Live struct {
	Scalars RegisterSet

	active, inactive RegisterSet    // vectors, in the lanes that EXEC has at that point, and in all that it lacks
	saved            []savedLanes   // in order of their masks. It is replaced, never modified
	halves           [2]RegisterSet // of each of those vectors, the 16-bit halves that matter
}

// savedLanes is the vectors that are live in those lanes which a mask has and EXEC lacks.
type savedLanes struct {
	mask    ir.Reg
	vectors RegisterSet
}

var everythingLive = func() (l Live) {
	for r := range ir.Reg(wave.NumScalars) {
		l.Scalars.Add(r)
	}
	for r := range ir.Reg(wave.NumVectors) {
		l.addVector(r, allBits, true)
	}
	return l
}()

// IsActive reports whether a vector register is live in any lane that EXEC has.
func (l *Live) IsActive(r ir.Reg) bool { return l.active.Has(r) }

// IsInactive reports whether it is in any other lane.
func (l *Live) IsInactive(r ir.Reg) bool {
	for i := range l.saved {
		if l.saved[i].vectors.Has(r) {
			return true
		}
	}
	return l.inactive.Has(r)
}

// Vectors returns the vector registers of which any lane is live.
func (l *Live) Vectors() RegisterSet {
	vectors := l.active
	vectors.merge(&l.inactive)
	for i := range l.saved {
		vectors.merge(&l.saved[i].vectors)
	}
	return vectors
}

func (l *Live) addVector(r ir.Reg, bits demand, everyLane bool) {
	l.active.Add(r)
	if everyLane {
		l.inactive.Add(r)
	}
	for i := range l.halves {
		if bits>>(16*i)&lowHalf != 0 {
			l.halves[i].Add(r)
		}
	}
}

func (l *Live) addSaved(s savedLanes) {
	byMask := func(s savedLanes, mask ir.Reg) int { return cmp.Compare(s.mask, mask) }
	i, found := slices.BinarySearchFunc(l.saved, s.mask, byMask)
	if !found {
		l.saved = slices.Insert(slices.Clip(l.saved), i, s)
		return
	}
	s.vectors.merge(&l.saved[i].vectors)
	if s != l.saved[i] {
		l.saved = slices.Clone(l.saved)
		l.saved[i] = s
	}
}

func (l *Live) merge(m *Live) {
	l.active.merge(&m.active)
	l.mergeIdle(m)
}

// mergeIdle is like merge, for a point that waves reach with no active lane.
func (l *Live) mergeIdle(m *Live) {
	l.Scalars.merge(&m.Scalars)
	l.inactive.merge(&m.inactive)
	for i := range l.halves {
		l.halves[i].merge(&m.halves[i])
	}
	if l.saved == nil {
		l.saved = m.saved
		return
	}
	for _, s := range m.saved {
		l.addSaved(s)
	}
}

func (l *Live) equal(m *Live) bool {
	return l.Scalars == m.Scalars && l.active == m.active && l.inactive == m.inactive && l.halves == m.halves &&
		slices.Equal(l.saved, m.saved)
}

// demandOf returns the bits that matter, of the value that an instruction writes.
func (l *Live) demandOf(in *ir.Instruction, w *ir.Write) (bits demand) {
	switch {
	case !w.Vector && (l.Scalars.Has(w.Reg) || isWatched(w.Reg)):
		return allBits
	case w.Vector && (l.IsActive(w.Reg) || l.IsInactive(w.Reg) && !in.IsExecMask(w.Mask)):
		for i := range l.halves {
			if l.halves[i].Has(w.Reg) {
				bits |= lowHalf << (16 * i)
			}
		}
	}
	return bits
}

// rewind turns what is live after an instruction into what is live before it. The instruction must not index registers.
func (l *Live) rewind(in *ir.Instruction) {
	if l.changesMasks(in) {
		l.rewindMasks(in)
	}
	var demands demands
	short := len(in.Nodes) <= maxDemands
	if short {
		demands.find(in, l)
	}
	for i := range in.Writes {
		l.remove(in, &in.Writes[i])
	}
	for i := range in.Nodes {
		bits := allBits
		if short {
			bits = demands[i] & lowDword
		}
		switch n := &in.Nodes[i]; {
		case bits == 0:
		case n.Op == ir.OpScalar:
			l.Scalars.Add(ir.Reg(n.Imm))
		case n.Op == ir.OpVector:
			l.addVector(ir.Reg(n.Imm), bits, !in.IsExecMask(n.Args[0]))
		}
	}
}

// remove takes out what a write is sure to replace.
func (l *Live) remove(in *ir.Instruction, w *ir.Write) {
	switch mask := &in.Nodes[w.Mask]; {
	case !w.Vector:
		l.Scalars.remove(w.Reg)
		return
	case mask.Op == ir.OpConst && mask.Imm != 0:
		l.inactive.remove(w.Reg)
	case !in.IsExecMask(w.Mask):
		return
	}
	l.active.remove(w.Reg)
	if !l.IsInactive(w.Reg) {
		l.halves[0].remove(w.Reg)
		l.halves[1].remove(w.Reg)
	}
}

// Everything returns the set of all registers.
func Everything() Live { return everythingLive }

func isWatched(r ir.Reg) bool { return r == wave.Mode || slices.Contains(wave.Watched[:], r) }
