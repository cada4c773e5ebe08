package lower

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A block that is too long to be unrolled may still be straight: its phases are written out for each part, but pass
// their values through memory. Each part then has its addresses as constants, and those that load the same share
// their work.

// These bound the nodes of host vectors, for a block that runs often.
const (
	maxStraightBlock = 10_000
	maxStraightGraph = 60_000
)

// straightens reports whether the block that is being scheduled is to be straight.
func (l *Lowerer) straightens() bool {
	nodes := l.cost(l.schedule.members) * l.parts()
	switch l.frequency() {
	case graph.Often:
		return nodes <= maxStraightBlock && len(l.Nodes) < maxStraightGraph
	case graph.Normally:
		return l.in.Waves > 0 && len(l.Nodes)+nodes < maxUnrolledGraph
	}
	return false
}

// straightPhase lowers one tree after another, each for all parts.
func (l *Lowerer) straightPhase(steps []ref) {
	for _, tree := range l.schedule.treesOf(steps) {
		order := l.orderOfParts(tree)
		for group := range slices.Chunk(order, l.partsToFill(tree)) {
			for _, r := range tree {
				for _, part := range group {
					l.part = part
					l.vectorStep(r)
				}
			}
		}
	}
}

// orderOfParts keeps those together that are a row of 16 lanes apart, since they often have the same values.
// A store must take its lanes in order.
func (l *Lowerer) orderOfParts(steps []ref) (order []int) {
	const row = 16
	stride := row / l.Lanes
	if slices.ContainsFunc(steps, func(r ref) bool { return l.in.OpOf(r) == ir.OpAccess && l.in.HasEffect(r) }) {
		stride = 1
	}
	for first := range stride {
		for part := first; part < l.parts(); part += stride {
			order = append(order, part)
		}
	}
	return order
}

// partsToFill returns how many parts must take each step together to keep the host's pipelines full.
func (l *Lowerer) partsToFill(steps []ref) int {
	const inFlight, shortPath = 8, 6 // the host overlaps the parts of a short path by itself
	operations, depth := l.schedule.criticalPath(steps)
	group, registers := 1, l.pressure(steps)
	isFull := func() bool { return group*operations >= inFlight*depth || group*registers > l.target.Registers }
	for depth > shortPath && group < l.parts() && !isFull() {
		group *= 2
	}
	return group
}

// criticalPath returns how many of some steps are arithmetic, and the most of those that each need the one before.
func (s *schedule) criticalPath(steps []ref) (operations, longest int) {
	for _, r := range steps {
		f := &s.facts[r]
		f.depth = 0
		s.eachMemberArg(r, func(a ref) {
			if s.facts[a].phase == f.phase {
				f.depth = max(f.depth, s.facts[a].depth)
			}
		})
		if s.OpOf(r).Lanewise() {
			f.depth++
			operations++
		}
		longest = max(longest, int(f.depth))
	}
	return operations, longest
}

// treesOf sorts the steps of a phase into sets that have no value in common, and so can run in any order.
func (s *schedule) treesOf(steps []ref) (trees [][]ref) {
	var private ref // whose loads and stores share phases
	for _, r := range steps {
		s.joinArguments(r, r)
		if space, _, ok := s.spaceOf(r); ok && space == ir.Private {
			private = cmp.Or(private, r)
			s.join(r, private)
		} else if n := &s.Nodes[r]; n.Op == graph.OpSetVector && s.lowerer.homes[n.Imm] != 0 {
			s.join(r, s.lowerer.homes[n.Imm])
		}
	}
	index := map[ref]int{}
	for _, r := range steps {
		i, ok := index[s.root(r)]
		if !ok {
			i, trees = len(trees), append(trees, nil)
			index[s.root(r)] = i
		}
		trees[i] = append(trees[i], r)
	}
	return trees
}

// joinArguments puts a step in the tree of each vector that r reads in its phase.
func (s *schedule) joinArguments(step, r ref) {
	s.eachMemberArg(r, func(a ref) {
		switch f := &s.facts[a]; {
		case !s.Varies(a) || s.OpOf(a) == graph.OpOperand:
		case s.OpOf(a) == ir.OpVector, !f.floating && f.phase == s.facts[step].phase:
			s.join(step, a)
		case f.floating:
			s.joinArguments(step, a)
		}
	})
}

func (s *schedule) join(a, b ref) {
	a, b = s.root(a), s.root(b)
	if a != b {
		s.facts[max(a, b)].tree = min(a, b)
	}
}

func (s *schedule) root(r ref) ref {
	for s.facts[r].tree != 0 {
		r = s.facts[r].tree
	}
	return r
}
