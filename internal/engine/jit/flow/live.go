package flow

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// RegisterSet has a bit for each register of one file.
type RegisterSet [wave.NumVectors / 64]uint64

// Has reports whether r is in the set.
func (s *RegisterSet) Has(r ir.Reg) bool { return s[r/64]>>(r%64)&1 != 0 }

// Add puts r in the set.
func (s *RegisterSet) Add(r ir.Reg) { s[r/64] |= 1 << (r % 64) }

func (s *RegisterSet) remove(r ir.Reg) { s[r/64] &^= 1 << (r % 64) }

// All yields the registers in order.
func (s *RegisterSet) All(yield func(ir.Reg) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(ir.Reg(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

func (s *RegisterSet) merge(t *RegisterSet) {
	for i := range s {
		s[i] |= t[i]
	}
}

// Live is the registers whose values, at some point, may yet be read. A write
// under EXEC spares the other lanes, so those are followed separately.
type Live struct {
	Scalars          RegisterSet
	Active, Inactive RegisterSet // vectors, in the lanes that EXEC has and lacks at that point
}

var everythingLive = func() (l Live) {
	for r := range ir.Reg(wave.NumScalars) {
		l.Scalars.Add(r)
	}
	for r := range ir.Reg(wave.NumVectors) {
		l.Active.Add(r)
		l.Inactive.Add(r)
	}
	return l
}()

// Vectors returns the vector registers of which any lane is live.
func (l *Live) Vectors() RegisterSet {
	vectors := l.Active
	vectors.merge(&l.Inactive)
	return vectors
}

func (l *Live) merge(m *Live) {
	l.Scalars.merge(&m.Scalars)
	l.Active.merge(&m.Active)
	l.Inactive.merge(&m.Inactive)
}

// rewind turns what is live after an instruction into what is live before it. The instruction must not index registers.
func (l *Live) rewind(in *ir.Instruction) {
	var loses, gains bool // it may switch lanes off, or on
	for i := range in.Writes {
		if w := &in.Writes[i]; !w.Vector && in.HoldsExec(w.Reg) {
			op := combinesExec(in, w)
			loses, gains = loses || op != ir.OpOr, gains || op != ir.OpAnd
		}
	}
	if loses {
		l.Active.merge(&l.Inactive)
	}
	if gains {
		l.Inactive.merge(&l.Active)
	}

	var demands demands
	short := len(in.Nodes) <= maxDemands
	if short {
		demands.find(in, l)
	}
	for i := range in.Writes {
		switch w, mask := &in.Writes[i], &in.Nodes[in.Writes[i].Mask]; {
		case !w.Vector:
			l.Scalars.remove(w.Reg)
		case mask.Op == ir.OpConst && mask.Imm != 0:
			l.Active.remove(w.Reg)
			l.Inactive.remove(w.Reg)
		case in.IsExecMask(w.Mask):
			l.Active.remove(w.Reg)
		}
	}
	for i := range in.Nodes {
		if short && demands[i] == 0 {
			continue
		}
		switch n := &in.Nodes[i]; n.Op {
		case ir.OpScalar:
			l.Scalars.Add(ir.Reg(n.Imm))
		case ir.OpVector:
			l.Active.Add(ir.Reg(n.Imm))
			if !in.IsExecMask(n.Args[0]) {
				l.Inactive.Add(ir.Reg(n.Imm))
			}
		}
	}
}

// Everything returns the set of all registers.
func Everything() Live { return everythingLive }

func isWatched(r ir.Reg) bool { return r == wave.Mode || slices.Contains(wave.Watched[:], r) }
