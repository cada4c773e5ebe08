package lift

import (
	"path"
	"slices"

	"github.com/wavetank/wavetank/internal/isa"
)

// An Exclusion is a group of instructions that have no meaning, on purpose.
type Exclusion struct {
	Patterns []string // of mnemonics, as for [path.Match]
	Reason   string
}

// Exclusions lists every instruction that has no meaning. Only those for
// images, graphics, debuggers and trap handlers may stand here.
func Exclusions() []Exclusion {
	return []Exclusion{
		{[]string{"image_*"}, "Images: the device has no texture unit"},
		{[]string{"v_cube*"}, "Images: coordinates in a cube map"},
		{[]string{"v_screen_partition_4se_b32", "s_endpgm_ordered_ps_done"}, "Graphics: there are no pixel shaders"},
		{[]string{"s_cbranch_cdbg*", "s_sethalt", "s_sendmsghalt", "s_setkill"}, "Debuggers: none can attach to flag, resume or kill a wave"},
		{[]string{"s_rfe_*", "s_endpgm_saved"}, "Trap handlers: a trap is reported, and no handler runs"},
	}
}

// Covers reports whether a mnemonic is in the group.
func (e Exclusion) Covers(mnemonic string) bool {
	return slices.ContainsFunc(e.Patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, mnemonic)
		return matched
	})
}

// Supports reports whether an operation has a meaning.
func Supports(op *isa.Opcode) bool {
	_, defined := defsByMnemonic()[op.Mnemonic]
	return defined
}
