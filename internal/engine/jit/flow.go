package jit

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// registerSet has a bit for each register of one file.
type registerSet [wave.NumVectors / 64]uint64

func (s *registerSet) has(r ir.Reg) bool { return s[r/64]>>(r%64)&1 != 0 }
func (s *registerSet) add(r ir.Reg)      { s[r/64] |= 1 << (r % 64) }
func (s *registerSet) remove(r ir.Reg)   { s[r/64] &^= 1 << (r % 64) }

func (s *registerSet) all(yield func(ir.Reg) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(ir.Reg(64*i + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

func (s *registerSet) merge(t *registerSet) {
	for i := range s {
		s[i] |= t[i]
	}
}

// live is the registers whose values, at some point, may yet be read. A write
// under EXEC spares the other lanes, so those are followed separately.
type live struct {
	scalars          registerSet
	active, inactive registerSet // vectors, in the lanes that EXEC has and lacks at that point
}

var everythingLive = func() (l live) {
	for i := range l.scalars {
		l.scalars[i], l.active[i], l.inactive[i] = ^uint64(0), ^uint64(0), ^uint64(0)
	}
	return l
}()

func (l *live) merge(m *live) {
	l.scalars.merge(&m.scalars)
	l.active.merge(&m.active)
	l.inactive.merge(&m.inactive)
}

// rewind turns what is live after an instruction into what is live before it. The instruction must not index registers.
func (l *live) rewind(in *ir.Instruction) {
	var loses, gains bool // it may switch lanes off, or on
	for i := range in.Writes {
		if w := &in.Writes[i]; !w.Vector && in.HoldsExec(w.Reg) {
			op := combinesExec(in, w)
			loses, gains = loses || op != ir.OpOr, gains || op != ir.OpAnd
		}
	}
	if loses {
		l.active.merge(&l.inactive)
	}
	if gains {
		l.inactive.merge(&l.active)
	}

	for i := range in.Writes {
		switch w, mask := &in.Writes[i], &in.Nodes[in.Writes[i].Mask]; {
		case !w.Vector:
			l.scalars.remove(w.Reg)
		case mask.Op == ir.OpConst && mask.Imm != 0:
			l.active.remove(w.Reg)
			l.inactive.remove(w.Reg)
		case in.IsExecMask(w.Mask):
			l.active.remove(w.Reg)
		}
	}
	for i := range in.Nodes {
		switch n := &in.Nodes[i]; n.Op {
		case ir.OpScalar:
			l.scalars.add(ir.Reg(n.Imm))
		case ir.OpVector:
			l.active.add(ir.Reg(n.Imm))
			if !in.IsExecMask(n.Args[0]) {
				l.inactive.add(ir.Reg(n.Imm))
			}
		}
	}
}

// successors are the addresses at which a wave may go on.
type successors struct {
	pcs   [2]uint64
	count int
}

func (s *successors) all() []uint64 { return s.pcs[:s.count] }

// successorsOf reports false if the instruction jumps to an address that is not a constant.
func successorsOf(in *ir.Instruction) (successors, bool) {
	target, taken := in.Nodes[in.Target], in.Nodes[in.Taken]
	switch {
	case in.Event == ir.End || in.Event == ir.Trap:
		return successors{}, true
	case in.Target == 0:
		return successors{[2]uint64{in.Next}, 1}, true
	case taken.Op == ir.OpConst && taken.Imm != 0:
		return successors{[2]uint64{target.Imm}, 1}, target.Op == ir.OpConst
	}
	return successors{[2]uint64{target.Imm, in.Next}, 2}, target.Op == ir.OpConst
}

// combinesExec returns the operation, if any, by which a write to half of EXEC
// combines the old one with something else.
func combinesExec(in *ir.Instruction, w *ir.Write) ir.Op {
	n, is := in.Nodes[w.Value], in.IsExec
	if n.Op == ir.OpLow+ir.Op(w.Reg-wave.Exec) {
		n = in.Nodes[n.Args[0]]
	} else if !in.Narrow {
		return ir.OpInvalid
	}
	if n.Op == ir.OpBallot {
		n, is = in.Nodes[n.Args[0]], in.IsExecMask
	}
	if is(n.Args[0]) || is(n.Args[1]) {
		return n.Op
	}
	return ir.OpInvalid
}
