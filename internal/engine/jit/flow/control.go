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

// JumpsIndirectly reports whether the key of the next block may depend on values that only a wave has.
func JumpsIndirectly(in *ir.Instruction) bool {
	_, known := successorsOf(in)
	return !known || WritesMode(in)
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
	if !WritesExec(in) {
		return false
	}
	anyLane := lane{in: in}
	exec := anyLane.after(wave.Exec)
	return exec.must&isActive == isActive && exec.may != isActive && exec.must != always
}

// successors are the addresses at which a wave may go on.
type successors struct {
	pcs   [2]uint64
	idle  [2]bool // it goes there only if no lane is active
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
		return successors{pcs: [2]uint64{in.Next}, count: 1}, true
	case taken.Op == ir.OpConst && taken.Imm != 0:
		return successors{pcs: [2]uint64{target.Imm}, count: 1}, target.Op == ir.OpAddress
	}
	idle := [2]bool{isExecZero(in, in.Taken), isExecZero(in, in.Negated(in.Taken))}
	return successors{[2]uint64{target.Imm, in.Next}, idle, 2}, target.Op == ir.OpAddress
}

func isExecZero(in *ir.Instruction, condition ir.Ref) bool {
	n := &in.Nodes[condition]
	other := &in.Nodes[n.Args[1]]
	return n.Op == ir.OpEqual && in.IsExec(n.Args[0]) && other.Op == ir.OpConst && other.Imm == 0
}
