package build

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// sideExit returns an exit to the start of the block.
func (b *Builder) sideExit(reason graph.Reason) frame.Word {
	if b.exits[reason] != 0 {
		return b.exits[reason]
	}
	if b.region != nil && b.snapshot == nil {
		b.snapshot = capture(b.before, new(b.search.Before(b.start.Mode, b.start.PC)))
	}
	b.exits[reason] = b.NewExit(graph.Exit{Reason: reason, From: b.block.Key, To: b.start.Key, State: b.snapshot})
	return b.exits[reason]
}

// terms returns the conditions of which a uniform one is the conjunction, each once.
func (b *Builder) terms(condition ref) []ref {
	terms := []ref{condition}
	for i := 0; i < len(terms); i++ { // the list grows
		if b.OpOf(terms[i]) != ir.OpAnd {
			continue
		}
		for _, term := range b.Nodes[terms[i]].Args[:2] {
			if !slices.Contains(terms, term) {
				terms = append(terms, term)
			}
		}
	}
	needless := func(term ref) bool { return b.OpOf(term) == ir.OpAnd || b.narrow(term) == graph.True }
	return slices.DeleteFunc(terms, needless)
}

// plausible reports false if a condition is already known to fail.
func (b *Builder) plausible(condition ref) bool {
	return !slices.ContainsFunc(b.terms(condition), func(term ref) bool {
		return b.Static(term) || b.Invariant(term) && b.region.values.Scalar(term) == 0
	})
}

// guard requires a uniform condition. It returns the last guard that it has added, if any.
// An invariant needs none, since it can be tested before the code is used.
func (b *Builder) guard(condition ref, reason graph.Reason) (last ref) {
	if condition == graph.True {
		return 0
	}
	for _, term := range b.terms(condition) {
		if b.region != nil && b.region.holds(term) {
			b.region.assume(term)
			continue
		}
		last = b.Local(graph.Node{Op: graph.OpGuard, Imm: uint64(b.sideExit(reason)), Args: [4]ref{term}})
	}
	return last
}

// require guards a prediction, or the safety of an access.
func (b *Builder) require(condition ref) ref { return b.guard(condition, graph.Mispredicted) }

// requireAtMost guards that the lanes in mask of a dword do not exceed a uniform limit.
func (b *Builder) requireAtMost(x, limit, mask ref) ref {
	return b.guardAtMost(x, limit, mask, graph.Mispredicted)
}

func (b *Builder) guardAtMost(x, limit, mask ref, reason graph.Reason) ref {
	x = b.OrZero(mask, x)
	if !b.Varies(x) {
		return b.guard(b.AtMost(x, limit), reason)
	}
	exit := uint64(b.sideExit(reason))
	return b.Local(graph.Node{Op: graph.OpGuardAtMost, Varying: true, Imm: exit, Args: [4]ref{x, limit}})
}

// requireZero guards that a dword is zero in the lanes of a mask.
func (b *Builder) requireZero(x, mask ref) ref { return b.requireAtMost(x, b.Dword(0), mask) }

// requireSome guards that a mask is not empty.
func (b *Builder) requireSome(mask ref) { b.require(b.Not(b.isEmpty(mask))) }

func (b *Builder) isEmpty(mask ref) ref { return b.narrow(b.IsZero(b.Ballot(mask))) }

// assume guards that a mask is full or empty, and remembers it.
func (b *Builder) assume(mask ref, full bool) {
	switch all, none := b.extremesOf(mask); {
	case !b.Varies(mask):
		b.require(b.Xor(mask, graph.Bool(!full)))
	case all != 0:
		b.require(b.Select(graph.Bool(full), all, none))
	default:
		b.requireZero(b.Dword(-1), b.Xor(mask, graph.Bool(full)))
	}
	if b.OpOf(mask) != ir.OpConst {
		b.facts[mask] = full
	}
}

// allOrNone makes a range check uniform, and guards that. Only the workgroups at the edge of a matrix overrun its
// buffer with some of their lanes, and the others should not pay for that.
func (b *Builder) allOrNone(mask ref) ref {
	all, none := b.extremesOf(mask)
	if all == 0 || !b.mayGuard(b.Or(all, none)) {
		return mask
	}
	b.guard(b.Or(all, none), graph.Misspeculated)
	return all
}

// usual guards that a condition holds in the lanes of a mask, unless it has been seen to fail.
func (b *Builder) usual(condition, mask ref) ref {
	if b.block.Unusual || b.Late(condition) || b.Late(mask) {
		return b.Or(condition, b.Not(mask))
	}
	for _, term := range b.terms(condition) {
		if n := b.Nodes[term]; n.Op == ir.OpLessU && n.Imm == 0 && n.Operand == ir.B32 && b.OpOf(n.Args[1]) == ir.OpConst {
			b.guardAtMost(n.Args[0], b.Plus(n.Args[1], -1), mask, graph.Unusual)
		} else {
			b.guardAtMost(b.OneIf(b.Not(term)), b.Dword(0), mask, graph.Unusual)
		}
	}
	return graph.True
}

// after returns the uniform x, in a form that cannot be used before some guards.
func (b *Builder) after(x ref, guards ...ref) ref {
	for _, guard := range guards {
		if guard != 0 {
			x = b.Local(graph.Node{Op: graph.OpAfter, Type: b.TypeOf(x), Args: [4]ref{x, guard}})
		}
	}
	return x
}
