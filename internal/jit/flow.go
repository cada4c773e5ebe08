package jit

import (
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/wave"
)

// registerSet has a bit for each register of one file.
type registerSet [wave.NumVectors / 64]uint64

func (s *registerSet) has(r ir.Reg) bool { return s[r/64]>>(r%64)&1 != 0 }
func (s *registerSet) add(r ir.Reg)      { s[r/64] |= 1 << (r % 64) }

func (s *registerSet) merge(t *registerSet) {
	for i := range s {
		s[i] |= t[i]
	}
}

func (s *registerSet) replace(removed, added *registerSet) {
	for i := range s {
		s[i] = s[i]&^removed[i] | added[i]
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

// add includes a register. For a vector, that is in the lanes of EXEC or in all.
func (l *live) add(r ir.Reg, vector, allLanes bool) {
	if !vector {
		l.scalars.add(r)
		return
	}
	if l.active.add(r); allLanes {
		l.inactive.add(r)
	}
}

// flow is what an instruction does to liveness.
type flow struct {
	reads, overwrites    live
	execLoses, execGains bool // it may switch lanes off, or on
	opaque               bool // any register may be read by it or after it
	successors           successors
}

// before turns what is live after the instruction into what is live before it.
func (f *flow) before(l *live) {
	if f.opaque {
		*l = everythingLive
		return
	}
	if f.execLoses || f.execGains {
		active := l.active
		if f.execLoses {
			l.active.merge(&l.inactive)
		}
		if f.execGains {
			l.inactive.merge(&active)
		}
	}
	l.scalars.replace(&f.overwrites.scalars, &f.reads.scalars)
	l.active.replace(&f.overwrites.active, &f.reads.active)
	l.inactive.replace(&f.overwrites.inactive, &f.reads.inactive)
}

// describe fills in an empty flow.
func (f *flow) describe(in *ir.Instruction) {
	next, known := successorsOf(in)
	if f.opaque = !known || in.Indexes() || writesMode(in); f.opaque {
		return
	}
	f.successors = next
	for i := range in.Nodes {
		if n := &in.Nodes[i]; n.Op == ir.OpScalar || n.Op == ir.OpVector {
			f.reads.add(ir.Reg(n.Imm), n.Op == ir.OpVector, !in.IsExecMask(n.Args[0]))
		}
	}
	for _, w := range in.Writes {
		mask := in.Nodes[w.Mask]
		if allLanes := mask.Op == ir.OpConst && mask.Imm != 0; !w.Vector || allLanes || in.IsExecMask(w.Mask) {
			f.overwrites.add(w.Reg, w.Vector, allLanes)
		}
		if !w.Vector && in.HoldsExec(w.Reg) {
			op := combinesExec(in, w)
			f.execLoses, f.execGains = f.execLoses || op != ir.OpOr, f.execGains || op != ir.OpAnd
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
func combinesExec(in *ir.Instruction, w ir.Write) ir.Op {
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
