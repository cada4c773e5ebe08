package check

import (
	"cmp"
	"math/bits"

	"github.com/wavetank/wavetank/internal/interp"
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/tool/probe"
	"github.com/wavetank/wavetank/internal/wave"
)

// A shadow has, for each lane of a value, the bits that depend on what was never written.
type shadow struct {
	origin   *origin // nil if there are none, and then nothing else is valid
	bits     [ir.MaxLanes]uint64
	computed uint64 // the lanes in which they are more than a copy
}

var clean shadow

func (s *shadow) lanes() (mask uint64) {
	for lane, marked := range s.bits {
		if marked != 0 {
			mask |= 1 << lane
		}
	}
	return mask
}

// spread makes it uniform.
func (s *shadow) spread(marked, computed uint64) {
	for lane := range s.bits {
		s.bits[lane] = marked
	}
	s.computed = -(computed & 1)
}

// A propagation works out the shadows of an instruction that has just been interpreted.
type propagation struct {
	*tracked
	*step
	shadows []*shadow
	loaded  [][]shadow // by access
}

func (w *tracked) propagate(st *step) {
	if st.sites == nil && !w.tainted.Meets(&st.Reads) && !w.tainted.Meets(&st.Writes) && !st.Indexes() {
		return
	}
	p := propagation{w, st, make([]*shadow, len(st.Nodes)), make([][]shadow, len(st.sites))}
	p.shadows[0] = &clean
	for i := 1; i < len(st.Nodes); i++ {
		if p.shadows[i] = p.evaluate(&st.Nodes[i]); p.shadows[i].origin == nil || p.shadows[i].lanes() == 0 {
			p.shadows[i] = &clean
		}
	}
	p.decides("a branch", st.Taken, 1)
	p.decides("a branch", st.Target, 1)
	for _, write := range st.Instruction.Writes {
		lanes := ^uint64(0)
		if write.Vector {
			lanes = w.Values.Mask(write.Mask)
		}
		if s := p.shadows[write.Value]; write.Vector || write.Reg&^1 != wave.Exec {
			w.setRegister(p.register(write.Reg, write.Index, write.Vector), s, lanes)
		} else if s.origin != nil { // lanes part ways by leaving EXEC
			w.reportUse(st.Step, "decides a branch", "branch", 32*int(write.Reg-wave.Exec)+bits.TrailingZeros64(s.bits[0]), s.origin)
			p.forgive()
			return
		}
	}
}

// forgive drops the marks of the instruction's scalars, since the masks of a branch come back where its paths meet.
func (p *propagation) forgive() {
	touched := p.Reads
	touched.Merge(&p.Writes)
	for r := range touched.All() {
		if !r.IsVector() {
			p.tainted.Remove(r)
		}
	}
}

func (p *propagation) register(r ir.Reg, index ir.Ref, vector bool) probe.Register {
	if index != 0 {
		r += ir.Reg(p.Values.Word(index, 0))
	}
	return probe.RegisterOf(r, vector)
}

// decides reports a value that has marks in one of some lanes.
func (p *propagation) decides(what string, value ir.Ref, lanes uint64) {
	s := p.shadows[value]
	if s.origin == nil || s.lanes()&lanes == 0 {
		return
	}
	lane := wave.NoLane
	if p.Nodes[value].Varying {
		lane = bits.TrailingZeros64(s.lanes() & lanes)
	}
	p.reportUse(p.Step, "decides "+what, "use", lane, s.origin)
}

func (p *propagation) evaluate(n *ir.Node) *shadow {
	x, y, z := p.shadows[n.Args[0]], p.shadows[n.Args[1]], p.shadows[n.Args[2]]
	switch n.Op {
	case ir.OpScalar, ir.OpVector:
		vector := n.Op == ir.OpVector
		if r := p.register(ir.Reg(n.Imm), map[bool]ir.Ref{false: n.Args[0], true: n.Args[1]}[vector], vector); p.tainted.Has(r) {
			return new(*p.registers[r])
		}
		return &clean
	case ir.OpAccess:
		s := p.sites[n.Imm]
		var data []*shadow
		for _, r := range s.Data {
			data = append(data, p.shadows[r])
		}
		p.decides("an address", s.Addr, s.Lanes(p.Wave))
		p.loaded[n.Imm] = p.transfer(s, data)
		return &clean
	case ir.OpResult:
		return &p.loaded[p.Nodes[n.Args[0]].Imm][n.Imm]
	}
	result := &shadow{origin: cmp.Or(x.origin, y.origin, z.origin)}
	switch {
	case result.origin == nil:
		return &clean
	case n.Op.Lanewise():
		for lane := range result.bits {
			if x.bits[lane]|y.bits[lane]|z.bits[lane] != 0 {
				marked, computed := p.lanewise(n, lane)
				result.set(lane, marked&n.Type.Ones(), computed)
			}
		}
	default:
		p.acrossLanes(n, result)
	}
	return result
}

func (s *shadow) set(lane int, marked uint64, computed bool) {
	if s.bits[lane] = marked; computed && marked != 0 {
		s.computed |= 1 << lane
	}
}

func (s *shadow) isComputed(lane int) bool { return s.computed>>lane&1 != 0 }

func (p *propagation) acrossLanes(n *ir.Node, result *shadow) {
	x, y, lanes := p.shadows[n.Args[0]], p.shadows[n.Args[1]], p.Stint.Code.Source.Lanes()
	chosen := func(lane int) int { return int(p.Values.Word(n.Args[1], lane)) % lanes }
	for lane := range result.bits {
		switch n.Op {
		case ir.OpLanes:
			result.set(lane, x.bits[0]>>lane&1, true)
		case ir.OpBallot:
			result.set(lane, x.lanes(), true)
		case ir.OpReadLane, ir.OpShuffle:
			if y.bits[lane] != 0 {
				result.set(lane, n.Type.Ones(), true)
			} else {
				result.set(lane, x.bits[chosen(lane)], x.isComputed(chosen(lane)))
			}
		case ir.OpSend:
			if p.Values.Word(n.Args[2], lane) != 0 {
				result.set(chosen(lane), x.bits[lane], x.isComputed(lane))
			}
		}
	}
}

// An operand is one lane of an argument.
type operand struct {
	value, marked uint64
	computed      bool
}

func (p *propagation) operand(r ir.Ref, lane int) operand {
	if r == 0 {
		return operand{}
	}
	return operand{p.Values.Word(r, lane), p.shadows[r].bits[lane], p.shadows[r].isComputed(lane)}
}

// lanewise is exact for what moves bits, since compilers mask and pack padding together with data.
func (p *propagation) lanewise(n *ir.Node, lane int) (marked uint64, computed bool) {
	x, y, z := p.operand(n.Args[0], lane), p.operand(n.Args[1], lane), p.operand(n.Args[2], lane)
	either, computed := x.marked|y.marked, x.computed || y.computed
	const all = ^uint64(0)
	switch n.Op {
	case ir.OpAnd:
		return x.marked&y.marked | x.marked&y.value | x.value&y.marked, computed || x.marked&y.marked != 0
	case ir.OpOr:
		return x.marked&y.marked | x.marked&^y.value | y.marked&^x.value, computed || x.marked&y.marked != 0
	case ir.OpXor:
		return p.xor(n, lane, either)
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		if y.marked&uint64(n.Type.Bits()-1) == 0 {
			return interp.Fold(*n, x.marked, y.value, 0), x.computed || y.value%8 != 0
		}
	case ir.OpPack, ir.OpLow, ir.OpHigh:
		return interp.Fold(*n, x.marked, y.marked, 0), computed
	case ir.OpSelect:
		if z.marked != 0 {
			return either | (x.value ^ y.value), true
		} else if z.value == 0 {
			x = y
		}
		return x.marked, x.computed
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		if n.Op == ir.OpSub && n.Args[0] == n.Args[1] || n.Op == ir.OpMul && (x == operand{} || y == operand{}) {
			return 0, false
		}
		return either | -either, true // carries go only up
	case ir.OpEqual:
		if (x.value^y.value)&^either != 0 || n.Args[0] == n.Args[1] {
			return 0, false
		}
	case ir.OpLessU, ir.OpLessS:
		if n.Op == ir.OpLessS {
			sign := n.Operand.Ones()/2 + 1
			x.value, y.value = x.value^sign, y.value^sign
		}
		if x.value|x.marked < y.value&^y.marked || x.value&^x.marked >= y.value|y.marked {
			return 0, false
		}
	case ir.OpFNeg, ir.OpFAbs:
		return x.marked, true
	case ir.OpHalfToFloat:
		if uint16(x.marked) == 0 {
			return 0, false
		}
	case ir.OpFloatToHalf:
		return 0xffff, true
	}
	return all, true
}

// xor sees through (a^b)&mask ^ b, which takes each bit from a or from b.
func (p *propagation) xor(n *ir.Node, lane int, either uint64) (marked uint64, computed bool) {
	if n.Args[0] == n.Args[1] {
		return 0, false
	}
	and := p.Nodes[n.Args[0]]
	if inner := p.Nodes[and.Args[0]]; and.Op == ir.OpAnd && inner.Op == ir.OpXor && inner.Args[1] == n.Args[1] {
		a, b, mask := p.operand(inner.Args[0], lane), p.operand(inner.Args[1], lane), p.operand(and.Args[1], lane)
		return a.marked&mask.value | b.marked&^mask.value | mask.marked, a.computed || b.computed || mask.marked != 0
	}
	return either, true
}
