package isa

import (
	"maps"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Opcode is one operation of one processor. Values are shared and never modified.
type Opcode struct {
	// Mnemonic is LLVM's name, without _e32, _e64, _sdwa or _dpp.
	Mnemonic string
}

// BranchesByOffset reports whether the operation's immediate leads to [Inst.BranchTarget].
func (op *Opcode) BranchesByOffset() bool {
	switch op.Mnemonic {
	case "s_branch", "s_call_b64":
		return true
	case "s_cbranch_g_fork", "s_cbranch_join":
		return false
	}
	return strings.HasPrefix(op.Mnemonic, "s_cbranch_")
}

// Opcodes lists a processor's operations, one for each mnemonic, in alphabetical order.
func Opcodes(gpu *target.GPU) []*Opcode {
	return slices.SortedFunc(maps.Values(tableFor(gpu).opcodes), func(a, b *Opcode) int {
		return strings.Compare(a.Mnemonic, b.Mnemonic)
	})
}
