package trace

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

func loadsCoherently(in *ir.Instruction) bool {
	return slices.ContainsFunc(in.Accesses, func(a ir.Access) bool { return a.Kind == ir.Load && a.Synchronizes() })
}

// streams reports whether in is a coherent load that is also non-temporal, as all non-temporal loads are on some GPUs.
// No compiler takes those for atomic, so nothing orders two of them but a wait.
func streams(in *ir.Instruction) bool {
	isOther := func(a ir.Access) bool { return a.Kind != ir.Load || a.Space == ir.Global && !a.NonTemporal }
	return loadsCoherently(in) && !slices.ContainsFunc(in.Accesses, isOther)
}

// NeedsFence reports whether in must not pass the wave's earlier stores, as
// x86 would let a load do.
func NeedsFence(in *ir.Instruction) bool {
	farFence := func(n ir.Node) bool { return n.Op == ir.OpFence && ir.Fence(n.Imm)&ir.Nearby == 0 }
	return loadsCoherently(in) || slices.ContainsFunc(in.Nodes, farFence)
}

// Effects follows what a block's stores can influence. Those values are late: they do not exist until every guard
// has passed, so no guard may need them. The results of a matrix product count as late too, so that a dry run
// can skip it.
type Effects struct {
	lateScalar [wave.NumScalars]bool
	lateVector [wave.NumVectors]bool
	late       []bool               // by node of the present instruction
	stored     [ir.Private + 1]bool // by space

	anyLate  bool // or else nothing can be
	global   bool // the block has a global access
	coherent bool // it has a coherent load

	streaming bool // its global accesses are all such as [streams] accepts, and no wait has followed them
}

// Admit adds an instruction to the block, unless it has to start the next.
func (e *Effects) Admit(in *ir.Instruction) bool {
	// A fence runs at the start of its block, and loads in a block run in any order.
	global := slices.ContainsFunc(in.Accesses, func(a ir.Access) bool { return a.Space == ir.Global })
	joins := e.streaming && streams(in)
	if !joins && (e.global && NeedsFence(in) || e.coherent && global) {
		return false
	}
	if global {
		e.streaming = streams(in)
	} else if slices.ContainsFunc(in.Nodes, func(n ir.Node) bool { return n.Op == ir.OpWait }) {
		e.streaming = false
	}
	e.global, e.coherent = e.global || global, e.coherent || loadsCoherently(in)

	e.anyLate = e.anyLate || len(in.Accesses) > 0 || in.Product != nil
	if !e.anyLate {
		return true
	}
	e.late = append(e.late[:0], make([]bool, len(in.Nodes))...)
	late := e.late
	for i := range in.Nodes {
		n := &in.Nodes[i]
		late[i] = late[n.Args[0]] || late[n.Args[1]] || late[n.Args[2]]
		switch n.Op {
		case ir.OpScalar:
			late[i] = e.lateScalar[n.Imm]
		case ir.OpVector:
			late[i] = late[i] || e.lateVector[n.Imm]
		case ir.OpProduct:
			late[i] = true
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
