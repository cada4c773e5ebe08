package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/vm"
	"github.com/wavetank/wavetank/internal/wave"
)

// A unit ends once it has this many instructions or IR nodes. Longer ones
// would gain little, and redo more work when a guard fails.
const (
	maxUnitInstructions = 256
	maxUnitNodes        = 4096
)

// trace rehearses the longest run of instructions from w's PC that can be one
// unit, and returns them with what their accesses did. It reports false if the
// first instruction cannot complete at all.
func (t *translator) trace(source ir.Source, w *wave.Wave, view *vm.View) ([]*ir.Instruction, plan, bool) {
	var (
		run     []*ir.Instruction
		seen    plan
		effects effects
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
		if !t.rehearsal.Step(in) {
			return run, seen, len(run) > 0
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

func endsUnit(in *ir.Instruction) bool {
	return in.Target != 0 || in.Event != ir.Continue || writesMode(in)
}

// recentSource remembers the instructions that it fetched last, which the
// look-ahead, the unit and its later versions all ask for.
type recentSource struct {
	ir.Source
	recent [2048]struct {
		mode ir.Mode
		*ir.Instruction
	}
}

func (s *recentSource) Fetch(pc uint64, mode ir.Mode) (*ir.Instruction, error) {
	r := &s.recent[pc/4%uint64(len(s.recent))]
	if r.Instruction != nil && r.PC == pc && r.mode == mode {
		return r.Instruction, nil
	}
	in, err := s.Source.Fetch(pc, mode)
	r.mode, r.Instruction = mode, in
	return in, err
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

func loadsCoherently(in *ir.Instruction) bool {
	return slices.ContainsFunc(in.Accesses, func(a ir.Access) bool { return a.Kind == ir.Load && a.Synchronizes() })
}

// needsFence reports whether in must not pass the wave's earlier stores, as
// x86 would let a load do.
func needsFence(in *ir.Instruction) bool {
	return loadsCoherently(in) || slices.ContainsFunc(in.Nodes, func(n ir.Node) bool { return n.Op == ir.OpFence && ir.Fence(n.Imm)&ir.Nearby == 0 })
}

// effects follows what a unit's stores can influence. Those values are late:
// they do not exist until every guard has passed, so no guard may need them.
type effects struct {
	lateScalar [wave.NumScalars]bool
	lateVector [wave.NumVectors]bool
	late       []bool               // by node of the present instruction
	stored     [ir.Private + 1]bool // by space

	global   bool // the unit has a global access
	coherent bool // it has a coherent load
}

// admit adds an instruction to the unit, unless it has to start the next.
func (e *effects) admit(in *ir.Instruction) bool {
	// A fence runs at the start of its unit, and loads in a unit run in any order.
	global := slices.ContainsFunc(in.Accesses, func(a ir.Access) bool { return a.Space == ir.Global })
	if e.global && needsFence(in) || e.coherent && global {
		return false
	}
	e.global, e.coherent = e.global || global, e.coherent || loadsCoherently(in)

	e.late = slices.Grow(e.late[:0], len(in.Nodes))[:len(in.Nodes)]
	late := e.late
	for i, n := range in.Nodes {
		late[i] = late[n.Args[0]] || late[n.Args[1]] || late[n.Args[2]]
		switch n.Op {
		case ir.OpScalar:
			late[i] = e.lateScalar[n.Imm]
		case ir.OpVector:
			late[i] = late[i] || e.lateVector[n.Imm]
		case ir.OpRequire:
			if late[i] {
				return false
			}
		case ir.OpAccess:
			a := &in.Accesses[n.Imm]
			if late[a.Addr] || late[a.Mask] {
				return false
			}
			e.stored[a.Space] = e.stored[a.Space] || a.Kind != ir.Load
			late[i] = e.stored[a.Space]
		}
	}
	for _, w := range in.Writes {
		if w.Vector {
			e.lateVector[w.Reg] = e.lateVector[w.Reg] || late[w.Value] || late[w.Mask]
		} else {
			e.lateScalar[w.Reg] = late[w.Value]
		}
	}
	return true
}
