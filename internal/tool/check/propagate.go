package check

import (
	"cmp"
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// A poison is the bits of a value that depend on what was never written.
type poison struct {
	bits     uint64
	computed uint64 // those of them that are more than a copy
}

func computed(bits uint64) poison { return poison{bits, bits} }

func (m poison) masked(bits uint64) poison { return poison{m.bits & bits, m.computed & bits} }

func (m poison) with(other poison) poison {
	return poison{m.bits | other.bits, m.computed | other.computed}
}

// A shadow is the poison of a value in each lane.
type shadow struct {
	origin *origin // nil if no lane is poisoned
	poison [ir.MaxLanes]poison
}

var clean shadow

// lanes returns those that are poisoned.
func (s *shadow) lanes() (mask uint64) {
	for lane := range s.poison {
		if s.poison[lane].bits != 0 {
			mask |= 1 << lane
		}
	}
	return mask
}

// A propagation works out the shadows of an instruction that has just been interpreted.
type propagation struct {
	*waveState
	*step
	shadows []*shadow
	loaded  [][]shadow // by access
}

// interpret runs a block one instruction at a time, and has each one's poison follow its values.
func (w *waveState) interpret(a *analysis) (completed bool) {
	for _, st := range a.steps {
		completed = w.Interpret(st.Step)
		if !completed {
			return false
		}
		w.propagate(st)
	}
	return true
}

func (w *waveState) propagate(st *step) {
	if st.sites == nil && !w.poisoned.Intersects(&st.Reads) && !w.poisoned.Intersects(&st.Writes) && !st.Indexes() {
		return
	}
	p := propagation{w, st, make([]*shadow, len(st.Nodes)), make([][]shadow, len(st.sites))}
	p.shadows[0] = &clean
	for i := 1; i < len(st.Nodes); i++ {
		p.shadows[i] = p.evaluate(&st.Nodes[i])
		if p.shadows[i].origin == nil || p.shadows[i].lanes() == 0 {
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
		if s := p.shadows[write.Value]; write.Vector || !st.HoldsExec(write.Reg) {
			w.setRegister(p.register(write.Reg, write.Index, write.Vector), s, lanes)
		} else if s.origin != nil { // lanes part ways by leaving EXEC
			lane := 32*int(write.Reg-wave.Exec) + bits.TrailingZeros64(s.poison[0].bits)
			w.reportUse(st.Step, "decides a branch", "branch", lane, s.origin, false)
			p.unpoisonScalars()
			return
		}
	}
}

// unpoisonScalars clears the instruction's scalar registers after a branch has been reported, since the masks
// of that branch come back where its paths meet.
func (p *propagation) unpoisonScalars() {
	touched := p.Reads
	touched.Merge(&p.Writes)
	for r := range touched.All() {
		if !r.IsVector() {
			p.poisoned.Remove(r)
		}
	}
}

func (p *propagation) register(r ir.Reg, index ir.Ref, vector bool) probe.Register {
	if index != 0 {
		r += ir.Reg(p.Values.Word(index, 0))
	}
	return probe.RegisterOf(r, vector)
}

// decides reports a value that is poisoned in one of some lanes.
func (p *propagation) decides(what string, value ir.Ref, lanes uint64) {
	s := p.shadows[value]
	if s.origin == nil || s.lanes()&lanes == 0 {
		return
	}
	lane := wave.NoLane
	if p.Nodes[value].Varying {
		lane = bits.TrailingZeros64(s.lanes() & lanes)
	}
	p.reportUse(p.Step, "decides "+what, "use", lane, s.origin, false)
}

// evaluate returns the shadow of a node, from those of its arguments.
func (p *propagation) evaluate(n *ir.Node) *shadow {
	x, y, z := p.shadows[n.Args[0]], p.shadows[n.Args[1]], p.shadows[n.Args[2]]
	switch n.Op {
	case ir.OpScalar, ir.OpVector:
		vector := n.Op == ir.OpVector
		index := n.Args[0]
		if vector {
			index = n.Args[1]
		}
		if r := p.register(ir.Reg(n.Imm), index, vector); p.poisoned.Has(r) {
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
	case ir.OpItem:
		return p.element(int(n.Imm) / p.Product.Dwords())
	}
	result := &shadow{origin: cmp.Or(x.origin, y.origin, z.origin)}
	switch {
	case result.origin == nil:
		return &clean
	case n.Op.Lanewise():
		for lane := range result.poison {
			if x.poison[lane].bits|y.poison[lane].bits|z.poison[lane].bits != 0 {
				result.poison[lane] = p.lanewise(n, lane).masked(n.Type.Ones())
			}
		}
	default:
		p.acrossLanes(n, result)
	}
	return result
}

// element returns the shadow of one that a matrix product computes, which is poisoned if any of its operands is.
func (p *propagation) element(n int) *shadow {
	result := new(shadow)
	add := func(item ir.Ref, from func(lane int) int) {
		s := p.shadows[item]
		for lane := 0; s.origin != nil && lane < p.Lanes(); lane++ {
			if s.poison[from(lane)].bits != 0 {
				result.origin, result.poison[lane] = cmp.Or(result.origin, s.origin), computed(ir.B32.Ones())
			}
		}
	}
	for _, t := range p.Product.Terms {
		add(p.Items[t.Factor][t.Item], func(lane int) int { return p.Product.LaneOf(t, n, lane) })
	}
	for _, item := range p.Items[ir.C][n*p.Product.Dwords():][:p.Product.Dwords()] {
		add(item, func(lane int) int { return lane })
	}
	return result
}

func (p *propagation) acrossLanes(n *ir.Node, result *shadow) {
	x, y := p.shadows[n.Args[0]], p.shadows[n.Args[1]]
	lanes := p.TimeSlice.Source().Lanes()
	chosen := func(lane int) int { return int(p.Values.Word(n.Args[1], lane)) % lanes }
	poisoned := x.lanes()
	for lane := range result.poison {
		switch m := &result.poison[lane]; n.Op {
		case ir.OpLanes:
			*m = computed(x.poison[0].bits >> lane & 1)
		case ir.OpBallot:
			*m = computed(poisoned)
		case ir.OpReadLane, ir.OpShuffle:
			*m = x.poison[chosen(lane)]
			if y.poison[lane].bits != 0 {
				*m = computed(n.Type.Ones())
			}
		case ir.OpSend:
			if p.Values.Word(n.Args[2], lane) != 0 {
				result.poison[chosen(lane)] = x.poison[lane]
			}
		}
	}
}
