package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/wave"
)

// registerSet has a bit for each register of one file.
type registerSet [wave.NumVectors / 64]uint64

func (s *registerSet) has(r ir.Reg) bool { return s[r/64]>>(r%64)&1 != 0 }
func (s *registerSet) add(r ir.Reg)      { s[r/64] |= 1 << (r % 64) }
func (s *registerSet) remove(r ir.Reg)   { s[r/64] &^= 1 << (r % 64) }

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

// touch is an instruction's use of one register.
type touch struct {
	register ir.Reg
	vector   bool
	allLanes bool // and not only those in EXEC
}

// flow is what an instruction does to liveness.
type flow struct {
	reads, overwrites    []touch
	execLoses, execGains bool // it may switch lanes off, or on
	opaque               bool // any register may be read by it or after it
	successors           []uint64
}

// before turns what is live after the instruction into what is live before it.
func (f *flow) before(l *live) {
	if f.opaque {
		*l = everythingLive
		return
	}
	active := l.active
	if f.execLoses {
		l.active.merge(&l.inactive)
	}
	if f.execGains {
		l.inactive.merge(&active)
	}
	l.change(f.overwrites, (*registerSet).remove)
	l.change(f.reads, (*registerSet).add)
}

func (l *live) change(touches []touch, change func(*registerSet, ir.Reg)) {
	for _, t := range touches {
		switch {
		case !t.vector:
			change(&l.scalars, t.register)
		case t.allLanes:
			change(&l.inactive, t.register)
			fallthrough
		default:
			change(&l.active, t.register)
		}
	}
}

func flowOf(in *ir.Instruction) (f flow) {
	var known bool
	if f.successors, known = successorsOf(in); !known || indexes(in) || writesMode(in) {
		return flow{opaque: true}
	}
	for _, n := range in.Nodes {
		switch n.Op {
		case ir.OpScalar:
			f.reads = append(f.reads, touch{register: ir.Reg(n.Imm)})
		case ir.OpVector:
			f.reads = append(f.reads, touch{ir.Reg(n.Imm), true, !isExecMask(in, n.Args[0])})
		}
	}
	for _, w := range in.Writes {
		mask := in.Nodes[w.Mask]
		if allLanes := mask.Op == ir.OpConst && mask.Imm != 0; !w.Vector || allLanes || isExecMask(in, w.Mask) {
			f.overwrites = append(f.overwrites, touch{w.Reg, w.Vector, allLanes})
		}
		if !w.Vector && w.Reg&^1 == wave.Exec {
			op := combinesExec(in, w)
			f.execLoses, f.execGains = f.execLoses || op != ir.OpOr, f.execGains || op != ir.OpAnd
		}
	}
	return f
}

// successorsOf reports false if the instruction jumps to an address that is not a constant.
func successorsOf(in *ir.Instruction) ([]uint64, bool) {
	target, taken := in.Nodes[in.Target], in.Nodes[in.Taken]
	switch {
	case in.Event == ir.End || in.Event == ir.Trap:
		return nil, true
	case in.Target == 0:
		return []uint64{in.Next}, true
	case taken.Op == ir.OpConst && taken.Imm != 0:
		return []uint64{target.Imm}, target.Op == ir.OpConst
	}
	return []uint64{target.Imm, in.Next}, target.Op == ir.OpConst
}

func isExec(in *ir.Instruction, r ir.Ref) bool {
	n := in.Nodes[r]
	low, high := in.Nodes[n.Args[0]], in.Nodes[n.Args[1]]
	return n.Op == ir.OpPack &&
		low.Op == ir.OpScalar && low.Imm == uint64(wave.Exec) && high.Op == ir.OpScalar && high.Imm == uint64(wave.Exec+1)
}

func isExecMask(in *ir.Instruction, r ir.Ref) bool {
	return in.Nodes[r].Op == ir.OpLanes && isExec(in, in.Nodes[r].Args[0])
}

// combinesExec returns the operation, if any, by which a write to half of EXEC
// combines the old one with something else.
func combinesExec(in *ir.Instruction, w ir.Write) ir.Op {
	half := in.Nodes[w.Value]
	if half.Op != ir.OpLow+ir.Op(w.Reg-wave.Exec) {
		return ir.OpInvalid
	}
	n, is := in.Nodes[half.Args[0]], isExec
	if n.Op == ir.OpBallot {
		n, is = in.Nodes[n.Args[0]], isExecMask
	}
	if is(in, n.Args[0]) || is(in, n.Args[1]) {
		return n.Op
	}
	return ir.OpInvalid
}

// maxLookAhead is the most instructions that one question examines. Beyond
// them, everything counts as live.
const maxLookAhead = 1 << 14

// liveness finds out which of a unit's results nothing will read. It looks at
// each instruction of a source at most once for each MODE.
type liveness struct {
	source ir.Source
	solved map[livenessKey]*live // before the instruction
}

type livenessKey struct {
	pc   uint64
	mode ir.Mode
}

// after returns what is live after an instruction.
func (a *liveness) after(in *ir.Instruction, mode ir.Mode) (l live) {
	successors, known := successorsOf(in)
	if !known || writesMode(in) {
		return everythingLive
	}
	a.solve(successors, mode)
	for _, pc := range successors {
		l.merge(a.at(pc, mode))
	}
	// The engine itself reads EXEC.
	l.scalars.add(wave.Exec)
	l.scalars.add(wave.Exec + 1)
	return l
}

func (a *liveness) at(pc uint64, mode ir.Mode) *live {
	if l := a.solved[livenessKey{pc, mode}]; l != nil {
		return l
	}
	return &everythingLive
}

// solve finds the least sets for all that is reachable from some addresses.
func (a *liveness) solve(from []uint64, mode ir.Mode) {
	type unknown struct {
		flow
		live  *live
		after []*live
	}
	var unknowns []unknown
	for pending := slices.Clone(from); len(pending) > 0 && len(unknowns) < maxLookAhead; {
		key := livenessKey{pending[len(pending)-1], mode}
		if pending = pending[:len(pending)-1]; a.solved[key] != nil {
			continue
		}
		u := unknown{flow: flow{opaque: true}, live: new(live)}
		if in, err := a.source.Fetch(key.pc, mode); err == nil {
			u.flow = flowOf(in)
		}
		a.solved[key], unknowns, pending = u.live, append(unknowns, u), append(pending, u.successors...)
	}
	for i := range unknowns {
		for _, pc := range unknowns[i].successors {
			unknowns[i].after = append(unknowns[i].after, a.at(pc, mode))
		}
	}
	for changed := true; changed; {
		changed = false
		for i := range slices.Backward(unknowns) {
			u := &unknowns[i]
			var l live
			for _, next := range u.after {
				l.merge(next)
			}
			u.before(&l)
			changed, *u.live = changed || l != *u.live, l
		}
	}
}
