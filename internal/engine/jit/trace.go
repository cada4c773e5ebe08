package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A unit ends once it has this many instructions or IR nodes. Longer ones
// would gain little, and redo more work when a guard fails.
const (
	maxUnitInstructions = 256
	maxUnitNodes        = 4096
)

// trace returns the longest run of instructions from w's PC that can be one
// unit, with what their accesses did in a rehearsal. It reports false if the
// first instruction cannot complete at all.
func (t *translator) trace(source ir.Source, w *wave.Wave, view *vm.View) ([]*ir.Instruction, plan, bool) {
	var (
		run       []*ir.Instruction
		seen      plan
		effects   effects
		rehearsed int
	)
	t.rehearsal.Start(w, view, source.Lanes())
	observer := observer{&t.rehearsal, w, view, source.Lanes(), t.graph.target.width}
	for pc, nodes := w.PC, 0; len(run) < maxUnitInstructions && nodes < maxUnitNodes; {
		in, err := source.Fetch(pc, w.Mode())
		if err != nil {
			return run, seen, len(run) > 0
		}
		if !translatable(in) || !effects.admit(in) {
			break
		}
		// Arithmetic is rehearsed only if what follows may depend on it.
		if mayFault(in) {
			for _, earlier := range run[rehearsed:] {
				t.rehearsal.Step(earlier)
			}
			rehearsed = len(run) + 1
			if completed := t.rehearsal.Step(in); !completed {
				return run, seen, len(run) > 0
			}
		}
		predictions, regular := observer.predict(in)
		if !regular && len(run) == 0 {
			// This wave will fail the guards, but the next need not.
			return []*ir.Instruction{in}, plan{1, make([]prediction, len(in.Accesses))}, true
		} else if !regular {
			break
		}
		run, seen = append(run, in), plan{len(run) + 1, append(seen.predictions, predictions...)}
		if endsUnit(in) {
			break
		}
		pc, nodes = in.Next, nodes+len(in.Nodes)
	}
	return run, seen, true
}

func mayFault(in *ir.Instruction) bool { return len(in.Accesses) > 0 || len(in.Reasons) > 0 }

func endsUnit(in *ir.Instruction) bool {
	return in.Target != 0 || in.Event != ir.Continue || writesMode(in)
}

// translatable reports false for the rare instructions that are left to the interpreter.
func translatable(in *ir.Instruction) bool {
	return in.Event != ir.Signal && in.Event != ir.Trap && !in.Indexes() &&
		!slices.ContainsFunc(in.Nodes, func(n ir.Node) bool { return n.Op == ir.OpClock || n.Op == ir.OpSend }) &&
		!slices.ContainsFunc(in.Accesses, func(a ir.Access) bool { return a.Kind == ir.AtomicUpdate })
}

func writesMode(in *ir.Instruction) bool {
	return slices.ContainsFunc(in.Writes, func(w ir.Write) bool { return !w.Vector && w.Reg == wave.Mode })
}
