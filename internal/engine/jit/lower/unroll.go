package lower

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// The code of a hot kernel may grow for speed, within these limits on the nodes of host vectors.
const (
	maxUnrolledBlock = 400
	maxThinnedBlock  = 4000 // one that leaves parts out
	maxLoopBody      = 400
	maxUnrolledGraph = 12000
	maxInterleaved   = 4
)

// cost estimates the instructions that some nodes take for one part.
func (l *Lowerer) cost(nodes []ref) (cost int) {
	for _, r := range nodes {
		switch n := &l.in.Nodes[r]; {
		case !n.Varying || n.Op == ir.OpVector || n.Op == ir.OpPack || n.Op == ir.OpLow || n.Op == ir.OpHigh:
		case n.Type == ir.B64 || n.Operand == ir.B64:
			cost += 3
		default:
			cost++
		}
	}
	return cost
}

func (l *Lowerer) frequency() graph.Frequency { return l.in.Blocks[l.schedule.block].Frequency }

// unrolls reports whether the block that is being scheduled is to be unrolled.
func (l *Lowerer) unrolls() bool {
	multiplies := slices.ContainsFunc(l.schedule.members, func(r ref) bool { return l.in.OpOf(r) == ir.OpProduct })
	if l.in.Waves == 0 || multiplies {
		return false
	}
	limit := maxUnrolledBlock
	if l.frequency() != graph.Seldom && slices.ContainsFunc(l.schedule.members, l.leavesPartsOut) {
		limit = maxThinnedBlock
	}
	return l.cost(l.schedule.members)*l.parts() <= limit && len(l.Nodes) < maxUnrolledGraph
}

// leavesPartsOut reports whether a node is a mask that never has some part. What only such parts need then goes unused,
// as most of a reduction does.
func (l *Lowerer) leavesPartsOut(r ref) bool {
	if l.in.OpOf(r) != ir.OpLanes {
		return false
	}
	lanes := l.in.PossibleLanes(l.in.Arg(r, 0))
	for part := range l.parts() {
		if lanes>>(part*l.Lanes)&l.EveryLane() == 0 {
			return true
		}
	}
	return false
}

// interleaving returns how many parts should take each step together. The host then has independent work at
// hand while a long chain of operations waits. That is worth some spills.
func (l *Lowerer) interleaving(steps []ref) int {
	if l.in.Waves == 0 || l.frequency() == graph.Seldom && !l.schedule.unrolled {
		return 1
	}
	group, registers, cost := 1, l.pressure(steps), l.cost(steps)
	fits := func(parts int) bool { return parts*registers <= 2*l.target.Registers && parts*cost <= maxLoopBody }
	for 2*group <= min(maxInterleaved, l.parts()) && fits(2*group) {
		group *= 2
	}
	return group
}

// pressure estimates the most vector registers that some steps take at once, for one part.
func (l *Lowerer) pressure(steps []ref) (peak int) {
	var live []ref
	for _, r := range steps {
		at := l.schedule.facts[r].moment
		live = slices.DeleteFunc(live, func(x ref) bool { return l.schedule.facts[x].lastUse.compare(at) <= 0 })
		if t := l.in.TypeOf(r); t != ir.Void && l.schedule.facts[r].lastUse.phase == l.phase {
			live = append(live, slices.Repeat([]ref{r}, max(1, int(t.Bits())/32))...)
		}
		peak = max(peak, len(live))
	}
	return peak
}
