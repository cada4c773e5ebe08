// Package flow analyses a kernel's instructions without running them: where control can go, and which
// registers may yet be read.
package flow

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// EndsBlock reports whether a wave may do anything after an instruction but run the next in the same MODE.
func EndsBlock(in *ir.Instruction) bool {
	return in.Target != 0 || in.Event != ir.Continue || WritesMode(in)
}

// WritesScalar reports whether an instruction names r as a result.
func WritesScalar(in *ir.Instruction, r ir.Reg) bool {
	return slices.ContainsFunc(in.Writes, func(w ir.Write) bool { return !w.Vector && w.Reg == r })
}

// WritesMode reports whether an instruction may change the meaning of those that follow.
func WritesMode(in *ir.Instruction) bool { return WritesScalar(in, wave.Mode) }

// WritesExec reports whether an instruction may change which lanes are active.
func WritesExec(in *ir.Instruction) bool {
	return slices.ContainsFunc(in.Writes, func(w ir.Write) bool { return !w.Vector && in.HoldsExec(w.Reg) })
}

// Reconverges reports whether an instruction only adds lanes to EXEC, as that at the end of a divergent branch does.
func Reconverges(in *ir.Instruction) bool {
	return slices.ContainsFunc(in.Writes, func(w ir.Write) bool {
		return !w.Vector && w.Reg == wave.Exec && combinesExec(in, &w) == ir.OpOr
	})
}

// successors are the addresses at which a wave may go on.
type successors struct {
	pcs   [2]uint64
	count int
}

func (s *successors) all() []uint64 { return s.pcs[:s.count] }

// successorsOf reports false if the instruction jumps to an address that is not a constant.
func successorsOf(in *ir.Instruction) (successors, bool) {
	target, taken := in.Nodes[in.Target], in.Nodes[in.Taken]
	switch {
	case in.Event == ir.End || in.Event == ir.Trap:
		return successors{}, true
	case in.Target == 0:
		return successors{[2]uint64{in.Next}, 1}, true
	case taken.Op == ir.OpConst && taken.Imm != 0:
		return successors{[2]uint64{target.Imm}, 1}, target.Op == ir.OpConst
	}
	return successors{[2]uint64{target.Imm, in.Next}, 2}, target.Op == ir.OpConst
}

// combinesExec returns the operation, if any, by which a write to half of EXEC
// combines the old one with something else.
func combinesExec(in *ir.Instruction, w *ir.Write) ir.Op {
	n, is := in.Nodes[w.Value], in.IsExec
	if n.Op == ir.OpLow+ir.Op(w.Reg-wave.Exec) {
		n = in.Nodes[n.Args[0]]
	} else if !in.Narrow {
		return ir.OpInvalid
	}
	if n.Op == ir.OpBallot {
		n, is = in.Nodes[n.Args[0]], in.IsExecMask
	}
	if is(n.Args[0]) || is(n.Args[1]) {
		return n.Op
	}
	return ir.OpInvalid
}
