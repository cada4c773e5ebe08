package isa

import (
	"maps"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/target"
)

// Opcode is one operation of one processor. Values are shared and never modified.
type Opcode struct {
	// Mnemonic is LLVM's name, without _e32, _e64, _sdwa or _dpp.
	Mnemonic string
}

// Opcodes lists a processor's operations, one for each mnemonic, in alphabetical order.
func Opcodes(gpu *target.GPU) []*Opcode {
	return slices.SortedFunc(maps.Values(tableFor(gpu).opcodes), func(a, b *Opcode) int {
		return strings.Compare(a.Mnemonic, b.Mnemonic)
	})
}
