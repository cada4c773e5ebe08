package lower

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// In a divergent loop, or in the later steps of a reduction, many parts have no active lane. The loops of a
// sparse block skip those. What they would have computed is then garbage, so nothing may depend on it.

// leastSparseCost is where skipping a part saves more than finding the next costs.
const leastSparseCost = 5

// isSparse reports whether the block that is being scheduled should and can skip parts.
func (s *schedule) isSparse() bool {
	exec := s.Blocks[s.block].Exec
	if exec == 0 || !s.lowerer.live[exec] || s.lowerer.cost(s.members) < leastSparseCost {
		return false
	}
	fewLanes := bits.OnesCount64(s.PossibleLanes(exec)) <= s.lowerer.Lanes
	if fewLanes && s.lowerer.unrolls() { // which leaves out the other parts too
		return false
	}
	return !slices.ContainsFunc(s.members, func(r ref) bool { return s.needsInactiveLanes(r, exec) })
}

func (s *schedule) needsInactiveLanes(r, exec ref) bool {
	n := &s.Nodes[r]
	// keeps reports whether x is some other value in the inactive lanes.
	keeps := func(x ref, other func(ref) bool) bool {
		for s.OpOf(x) == ir.OpSelect && s.IsWithin(s.Arg(x, 2), exec) {
			x = s.Arg(x, 1)
		}
		return other(x)
	}
	switch n.Op {
	case ir.OpBallot:
		return !s.IsWithin(n.Args[0], exec)
	case ir.OpProduct:
		return true
	case ir.OpReadLane:
		return n.Imm != graph.AnyIfInactive
	case ir.OpShuffle:
		return !s.lowerer.planOf(n.Args[1]).inside
	case ir.OpAccess:
		isVectorLoad := s.Accesses[n.Imm].Kind == ir.Load && !s.lowerer.goesByLane(n)
		return !isVectorLoad && !s.IsWithin(n.Args[2], exec)
	case graph.OpGuardAtMost:
		return !keeps(n.Args[0], func(x ref) bool { return s.Is(x, 0) })
	case graph.OpSetVector:
		isHome := func(x ref) bool { return s.OpOf(x) == ir.OpVector && s.Nodes[x].Imm == n.Imm }
		return !s.IsWithin(n.Args[1], exec) && !keeps(n.Args[0], isHome)
	}
	return false
}

// sparseLoop runs some steps for each part that has an active lane, or else for the first.
func (l *Lowerer) sparseLoop(steps []ref) {
	header, left := l.startPhaseLoop(l.scalar(l.in.Blocks[l.schedule.block].Exec))
	l.lane = l.Extend(l.And(l.Unary(ir.OpTrailingZeros, left), l.Dword(l.in.Lanes-l.Lanes)))
	l.interleave(steps, 0, 1)
	rest := l.And(left, l.Binary(ir.OpShl, l.Const(ir.B64, ^l.EveryLane()), l.Low(l.lane)))
	l.endPhaseLoop(header, rest, l.Not(l.IsZero(rest)))
}
