package build

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// The meaning of an access covers every kind of descriptor, aperture and
// overrun, each with a route under a mask of its own. Guarding the terms of
// those masks, as they are computed, folds away the routes that are not taken.

// An expectation is what the predictions say of one node of an instruction.
type expectation uint8

const (
	unneeded expectation = iota // only routes that no lane takes use it
	anyValue
	holds // in every lane
	fails
)

func (e expectation) negated() expectation {
	if e == holds {
		return fails
	}
	return holds
}

type expectations struct {
	in     *ir.Instruction
	byNode []expectation
}

func (e *expectations) derive(in *ir.Instruction, predictions []trace.Prediction) {
	e.in, e.byNode = in, graph.Resized(e.byNode, len(in.Nodes))
	for i := range in.Accesses {
		a, p := &in.Accesses[i], &predictions[i]
		switch p.Mask {
		case trace.AllLanes:
			e.expect(a.Mask, holds)
		case trace.SomeLanes:
			trace.EachUniformTerm(in, a.Mask, func(term ir.Ref) { e.expect(term, holds) })
		case trace.NoLanes:
			e.expect(p.Veto, fails)
		}
		e.need(a.Mask)
		if p.Mask != trace.NoLanes {
			e.need(a.Addr)
			e.need(a.Data...)
		}
	}
	for _, w := range in.Writes {
		e.need(w.Value, w.Mask)
	}
	e.need(in.Taken, in.Target)
	for i := len(in.Nodes) - 1; i > 0; i-- {
		if n := &in.Nodes[i]; e.byNode[i] != unneeded || n.Op.Effect() {
			e.need(ir.Ref(i), n.Args[0], n.Args[1], n.Args[2])
		}
	}
}

func (e *expectations) need(nodes ...ir.Ref) {
	for _, r := range nodes {
		e.byNode[r] = max(e.byNode[r], anyValue)
	}
}

// expect passes what is expected of a Boolean down to its terms, where it says the same of them.
func (e *expectations) expect(r ir.Ref, value expectation) {
	switch n := &e.in.Nodes[r]; {
	case n.Op == ir.OpAnd && value == holds, n.Op == ir.OpOr && value == fails:
		e.expect(n.Args[0], value)
		e.expect(n.Args[1], value)
	case e.in.Negated(r) != 0:
		e.expect(n.Args[0], value.negated())
	case !e.in.IsExecMask(r): // which stays itself, to see through earlier writes under it
		e.byNode[r] = value
	}
}
