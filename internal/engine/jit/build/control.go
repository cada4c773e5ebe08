package build

import (
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/flow"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// onlyBranches reports whether an instruction does nothing but choose the next from scalar registers. It is
// then run once it is known whether EXEC is full, which decides most such choices.
func onlyBranches(in *ir.Instruction) bool {
	return in.Target != 0 && len(in.Writes) == 0 &&
		!slices.ContainsFunc(in.Nodes, func(n ir.Node) bool { return n.Varying || n.Op.Effect() })
}

// finish adds all that follows the last instruction of a block.
func (b *Builder) finish(last *ir.Instruction) {
	next := b.codeAddress(last.Next)
	switch {
	case last.Event == ir.End && b.region != nil:
		b.Finish(graph.EndWave, 0, b.NewExit(graph.Exit{Reason: graph.Stopped, Stop: wave.Ended, From: b.block.Key}))
	case last.Event == ir.Barrier && b.region != nil:
		b.barrier(last.Next)
	case last.Event == ir.Sleep && b.region != nil && !b.region.nodes[b.block.Key].inLoop: // so it waits for nothing
		b.splitByExec(func(full bool) { b.jump(next, full) })
	case last.Event == ir.Barrier || last.Event == ir.Sleep:
		b.splitByExec(func(full bool) { b.stop(wave.StopFor(last.Event), b.keyAt(last.Next, full)) })
	case last.Event != ir.Continue:
		b.stop(wave.StopFor(last.Event), b.keyAt(last.Next, false))
	case last.Target == 0:
		b.splitByExec(func(full bool) { b.jump(next, full) })
	default:
		b.splitByExec(func(full bool) {
			if onlyBranches(last) {
				b.instruction(last, nil)
			}
			target := b.values[last.Target]
			b.branch(b.values[last.Taken], func() { b.jump(target, full) }, func() { b.jump(next, full) })
		})
	}
}

// keyAt returns the key of a block that follows this one.
func (b *Builder) keyAt(pc uint64, full bool) trace.Key {
	mode, _ := b.Known(b.scalars[wave.Mode])
	return trace.Key{PC: pc, Mode: ir.Mode(mode), Full: full}
}

// splitByExec goes on separately for a full EXEC and for any other, if the block may have changed that.
func (b *Builder) splitByExec(proceed func(full bool)) {
	if b.block.Instructions != nil && !slices.ContainsFunc(b.block.Instructions, flow.WritesExec) {
		proceed(b.block.Full)
		return
	}
	var facts []maskFact
	b.branch(b.certainly(b.exec(), true, &facts), func() {
		if b.region != nil {
			b.learn(facts)
		}
		b.setExec(b.Const(ir.B64, b.EveryLane()))
		proceed(true)
	}, func() { proceed(false) })
}

// open makes sure that there is a current block.
func (b *Builder) open() {
	if b.outlets != nil {
		b.Continue(b.outlets...)
		b.outlets = nil
	}
}

// takeOutlets ends the current block, if there is one, and returns the edges by which control goes on.
func (b *Builder) takeOutlets() []graph.Outlet {
	outlets := b.outlets
	b.outlets = nil
	if outlets == nil {
		return []graph.Outlet{b.Jump()}
	}
	return outlets
}

// branch goes both ways of a uniform condition, as far as each is possible. Each must end all its paths.
func (b *Builder) branch(condition ref, holds, fails func()) {
	condition = b.decide(condition)
	switch condition {
	case graph.True:
		holds()
		return
	case graph.False:
		fails()
		return
	}

	scalars, waves := b.scalars, b.waves
	failures := b.test(condition)
	b.waves = b.wavesWhere(condition, waves, true)
	holds()
	b.scalars, b.outlets = scalars, failures
	b.waves = b.wavesWhere(condition, waves, false)
	fails()
}

// test goes on where a condition holds, and returns the edges by which it fails. It first tries whether the
// condition holds throughout the workgroup.
func (b *Builder) test(condition ref) (failures []graph.Outlet) {
	shared, throughout := graph.True, graph.True
	var own []ref
	for _, term := range b.terms(condition) {
		if b.PerGroup(term) {
			shared = b.And(shared, term)
		} else {
			own = append(own, term)
		}
		if all := b.Throughout(term); all != 0 && throughout != 0 {
			throughout = b.And(throughout, all)
		} else {
			throughout = 0
		}
	}
	branch := func(condition ref) (holds, fails []graph.Outlet) {
		b.open()
		success, failure := b.Branch(condition)
		return []graph.Outlet{success}, []graph.Outlet{failure}
	}

	var successes []graph.Outlet
	if throughout != 0 && !b.Static(throughout) && len(own) > 0 {
		successes, b.outlets = branch(throughout)
	}
	if shared != graph.True {
		own = slices.Insert(own, 0, shared)
	}
	for _, term := range own {
		holds, fails := branch(term)
		b.outlets, failures = holds, append(failures, fails...)
	}
	b.outlets = append(successes, b.outlets...)
	return failures
}

// wavesWhere returns those of some waves in which a condition may have a value.
func (b *Builder) wavesWhere(condition ref, waves waveSet, value bool) waveSet {
	if b.Static(condition) {
		for w := range waves.all {
			if holds := b.InWave(condition, w) != 0; holds != value {
				waves &^= 1 << w
			}
		}
	}
	return waves
}

// jump goes on at an address.
func (b *Builder) jump(target ref, full bool) {
	_, knownMode := b.Known(b.scalars[wave.Mode])
	switch distance, known := b.Known(b.narrow(b.Sub(target, b.origin()))); {
	case !knownMode:
		b.jumpIndirectly(target, 0)
	case known:
		b.goTo(b.keyAt(b.config.Origin+distance, full))
	case b.region != nil:
		b.jumpToAny(target, full, b.region.Successors(b.block.Key))
	default:
		b.jumpIndirectly(target, b.Plus(b.Shl(target, 1), int(frame.JumpTag(0, full))))
	}
}

func (b *Builder) goTo(key trace.Key) {
	if b.region != nil && b.region.leads(b.block.Key, key) {
		b.enter(key)
		return
	}
	b.leave(graph.Exit{Reason: graph.Untranslated, To: key})
}

// jumpToAny tries the targets that an indirect jump has had.
func (b *Builder) jumpToAny(target ref, full bool, keys []trace.Key) {
	switch {
	case len(keys) == 0:
		b.jumpIndirectly(target, 0)
	case keys[0] != b.keyAt(keys[0].PC, full):
		b.jumpToAny(target, full, keys[1:])
	default:
		hits := b.Equal(target, b.codeAddress(keys[0].PC))
		b.branch(hits, func() { b.goTo(keys[0]) }, func() { b.jumpToAny(target, full, keys[1:]) })
	}
}

// jumpIndirectly leaves for an address. With a tag for that, it first looks in the exit's table.
func (b *Builder) jumpIndirectly(target, tag ref) {
	b.open()
	b.Store(b.Field(graph.Frame, graph.Control, unsafe.Offsetof(frame.Header{}.Target), 8), target)
	b.leave(graph.Exit{Reason: graph.Indirect})
	if tag == 0 {
		return
	}
	end := &b.Blocks[b.Current()].End
	number := b.Shr(b.Mul(tag, b.Const(ir.B64, frame.JumpHash)), frame.JumpShift)
	entry := b.WordAt(end.Exit+1, graph.Control).Indexed(b.Shl(number, 1), 3)
	hits := b.And(b.Equal(b.Load(entry), tag), b.Not(b.Compare(ir.OpLessS, target, b.Qword(0))))
	end.Arg = b.OrZero(hits, b.Load(entry.Plus(8)))
}

func (b *Builder) stop(why wave.Stop, at trace.Key) {
	b.leave(graph.Exit{Reason: graph.Stopped, Stop: why, To: at})
}

// leave ends a path with an exit.
func (b *Builder) leave(e graph.Exit) {
	b.open()
	b.Finish(graph.Leave, 0, b.exitHere(e))
}

// exitHere adds an exit that has the registers as they are now.
func (b *Builder) exitHere(e graph.Exit) frame.Word {
	e.From = b.block.Key
	if b.region != nil {
		live := flow.Everything()
		if _, knownMode := b.Known(b.scalars[wave.Mode]); knownMode && e.Reason != graph.Indirect {
			live = b.search.Before(e.To.Mode, e.To.PC)
		}
		e.State = capture(&b.state, &live)
	}
	return b.NewExit(e)
}

// barrier lets the other waves of a region have their turn. Where a barrier is split, taking turns is right
// only for a wave that has signalled once since it last waited.
func (b *Builder) barrier(next uint64) {
	at := b.keyAt(next, false)
	inStep := graph.True
	if b.region.splitsBarriers {
		inStep = b.Equal(b.scalars[wave.Signals], b.Dword(1))
	}
	b.branch(inStep, func() {
		b.open()
		b.scalars[wave.Signals] = b.Dword(0)
		resumed, _ := b.Finish(graph.Barrier, 0, b.exitHere(graph.Exit{Reason: graph.Stopped, Stop: wave.Barrier, To: at}))
		b.outlets = []graph.Outlet{resumed}
		b.splitByExec(func(full bool) { b.jump(b.codeAddress(next), full) })
	}, func() { b.stop(wave.Barrier, at) })
}
