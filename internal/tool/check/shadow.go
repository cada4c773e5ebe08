package check

import (
	"cmp"
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// A mark has the bits of a value that depend on what was never written.
type mark struct {
	bits     uint64
	computed uint64 // those of them that are more than a copy
}

func computed(bits uint64) mark { return mark{bits, bits} }

func (m mark) masked(bits uint64) mark { return mark{m.bits & bits, m.computed & bits} }

func (m mark) with(other mark) mark { return mark{m.bits | other.bits, m.computed | other.computed} }

// A shadow has one for each lane.
type shadow struct {
	origin *origin // nil if all are empty
	marks  [ir.MaxLanes]mark
}

var clean shadow

func (s *shadow) lanes() (mask uint64) {
	for lane := range s.marks {
		if s.marks[lane].bits != 0 {
			mask |= 1 << lane
		}
	}
	return mask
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
		if s := p.shadows[write.Value]; write.Vector || !st.HoldsExec(write.Reg) {
			w.setRegister(p.register(write.Reg, write.Index, write.Vector), s, lanes)
		} else if s.origin != nil { // lanes part ways by leaving EXEC
			w.reportUse(st.Step, "decides a branch", "branch", 32*int(write.Reg-wave.Exec)+bits.TrailingZeros64(s.marks[0].bits), s.origin, false)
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
	p.reportUse(p.Step, "decides "+what, "use", lane, s.origin, false)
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
		for lane := range result.marks {
			if x.marks[lane].bits|y.marks[lane].bits|z.marks[lane].bits != 0 {
				result.marks[lane] = p.lanewise(n, lane).masked(n.Type.Ones())
			}
		}
	default:
		p.acrossLanes(n, result)
	}
	return result
}

func (p *propagation) acrossLanes(n *ir.Node, result *shadow) {
	x, y, lanes := p.shadows[n.Args[0]], p.shadows[n.Args[1]], p.TimeSlice.Source().Lanes()
	chosen, marked := func(lane int) int { return int(p.Values.Word(n.Args[1], lane)) % lanes }, x.lanes()
	for lane := range result.marks {
		switch m := &result.marks[lane]; n.Op {
		case ir.OpLanes:
			*m = computed(x.marks[0].bits >> lane & 1)
		case ir.OpBallot:
			*m = computed(marked)
		case ir.OpReadLane, ir.OpShuffle:
			if *m = x.marks[chosen(lane)]; y.marks[lane].bits != 0 {
				*m = computed(n.Type.Ones())
			}
		case ir.OpSend:
			if p.Values.Word(n.Args[2], lane) != 0 {
				result.marks[chosen(lane)] = x.marks[lane]
			}
		}
	}
}
