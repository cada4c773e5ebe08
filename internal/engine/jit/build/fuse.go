package build

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/flow"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// A kernel's flags and sizes decide many of its branches for a whole dispatch, and a region takes those as they are in
// the present one. Many blocks then always follow each other. As one transaction, they keep their values in the host's
// registers, and compute only the lanes that are used in the end.

// maxFused bounds the instructions of such a transaction.
const maxFused = 400

// decide returns a constant for a condition that is the same in all waves that can be here, and assumes it if need be.
func (b *Builder) decide(condition ref) ref {
	condition = b.narrow(condition)
	if b.region == nil || !b.region.Speculates || b.Static(condition) || !b.Invariant(condition) {
		return condition
	}
	holds := b.region.holds(condition)
	b.region.assume(b.Xor(condition, graph.Bool(!holds)))
	return graph.Bool(holds)
}

// decideLimit returns a constant that compares with each lane of a static value as an invariant does, and assumes that.
func (b *Builder) decideLimit(op ir.Op, limit, lanes affine) affine {
	if !b.region.Speculates || op == ir.OpEqual || limit.table != graph.Zeros || lanes.table == graph.Zeros ||
		!b.Invariant(limit.base) || b.Static(limit.base) || !b.Static(lanes.base) {
		return limit
	}
	var beyond uint64
	for wave := range b.Waves {
		beyond = max(beyond, min(b.InWave(lanes.base, wave), maxSpan)+b.span(lanes.table)+1)
	}
	if beyond >= maxSpan {
		return limit
	}
	least := ir.OpMinU
	if op == ir.OpLessS {
		least = ir.OpMinS
	}
	clamped := b.Binary(least, limit.base, b.Const(b.TypeOf(limit.base), beyond))
	limit.base = b.Const(b.TypeOf(clamped), b.region.values.Scalar(clamped))
	b.region.assume(b.Equal(clamped, limit.base))
	return limit
}

// settleBranch returns the block that follows the present one, if all waves of a region go there without an event.
// It adds the assumptions for that, and a guard if waves have merely gone one way so far.
func (b *Builder) settleBranch() (next trace.Key, sure bool) {
	last := lastOf(b.block)
	if b.region == nil || last.Event != ir.Continue || flow.JumpsIndirectly(last) {
		return next, false
	} else if last.Target != 0 && !onlyBranches(last) {
		return next, false
	}
	next, sure = b.decideBranch()
	if seen := b.region.Successors(b.block.Key); !sure && len(seen) == 1 {
		b.guardExec(seen[0])
		b.guardBranch(seen[0])
		return b.decideBranch()
	}
	return next, sure
}

// guardExec makes EXEC a constant, if that leads to a block. It often has some fixed lanes while the workgroup is
// within bounds, and otherwise none.
func (b *Builder) guardExec(toward trace.Key) {
	exec := b.exec()
	choice := exec
	if b.Lanes <= 32 {
		choice = b.Low(exec)
	}
	if b.OpOf(choice) != ir.OpSelect || !b.Is(b.Arg(choice, 1), 0) || !b.isCheapToGuard(b.Arg(choice, 2)) {
		return
	}
	b.setExec(b.Resize(b.Arg(choice, 0), ir.B64))
	if next, sure := b.decideBranch(); sure && next == toward {
		b.require(b.Arg(choice, 2))
	} else {
		b.setExec(exec)
	}
}

// guardBranch makes the block's branch lead to another, if that is all that is left open.
func (b *Builder) guardBranch(toward trace.Key) {
	last := lastOf(b.block)
	if _, known := b.isFull(); !known || !hasTwoWays(last) {
		return
	}
	b.instruction(last, nil)
	taken, jumps := b.values[last.Taken], toward.PC != last.Next
	if goesThere := b.Xor(taken, graph.Bool(!jumps)); b.isCheapToGuard(goesThere) {
		b.require(goesThere)
		b.facts[taken] = jumps
	}
}

func hasTwoWays(in *ir.Instruction) bool { return in.Target != 0 && in.Nodes[in.Target].Imm != in.Next }

func (b *Builder) isCheapToGuard(condition ref) bool {
	return !b.DependsOn(condition, b.Current()) && b.mayGuard(condition)
}

// isFull reports whether all lanes are active at the end of the present block, if that is known.
func (b *Builder) isFull() (full, known bool) {
	if !slices.ContainsFunc(b.block.Instructions, flow.WritesExec) {
		return b.block.Full, true
	}
	exec, known := b.Known(b.narrow(b.exec()))
	return exec == b.EveryLane(), known
}

// decideBranch is [Builder.settleBranch] without any guard.
func (b *Builder) decideBranch() (next trace.Key, sure bool) {
	last := lastOf(b.block)
	full, known := b.isFull()
	if !known || !hasTwoWays(last) {
		return b.keyAt(last.Next, full), known
	}
	b.instruction(last, nil)
	taken := b.decide(b.values[last.Taken])
	if taken == graph.True {
		return b.keyAt(last.Nodes[last.Target].Imm, full), true
	}
	return b.keyAt(last.Next, full), taken == graph.False
}

// fuses reports whether the block that surely follows is to join the transaction. Only an earlier attempt can have
// shown that no other leads there, so it also notes for the next whether that would do.
func (b *Builder) fuses(key trace.Key) bool {
	if !b.region.leads(b.block.Key, key) {
		return false
	}
	n := b.region.nodes[key]
	if n.header || n.cautious || b.cautious || b.divides(n.Block) || len(b.run)+len(n.Instructions) > maxFused {
		return false
	} else if !isOneTransaction(b.run, n.Instructions) {
		return false
	}
	n.fusible = true
	return n.fused
}

// goOnWith makes such a block the present one. If its speculations fail, it alone is to become cautious.
func (b *Builder) goOnWith(key trace.Key) *trace.Block {
	n := b.region.nodes[key]
	b.block, b.exits[graph.Misspeculated] = n.Block, 0
	b.shares = append(b.shares, share{n, len(b.Assumptions)})
	if n.Full {
		b.setExec(b.Const(ir.B64, b.EveryLane()))
	}
	return n.Block
}

func isOneTransaction(first, second []*ir.Instruction) bool {
	var effects trace.Effects
	for _, in := range slices.Concat(first, second) {
		admitted := effects.Admit(in)
		if !admitted {
			return false
		}
	}
	return true
}

// planFusions follows the first attempt. It reports whether there are any.
func (r *region) planFusions() (some bool) {
	for _, n := range r.order {
		n.fused = n.fusible && len(n.edges) == 1
		some = some || n.fused
	}
	return some
}
