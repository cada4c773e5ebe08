package lift

import (
	"path"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// An Exclusion is a group of instructions that have no meaning, on purpose.
type Exclusion struct {
	Mnemonics []string // patterns, as for [path.Match]
	Feature   string   // if only some operands or modifiers are excluded, a pattern for [UnsupportedError.Feature]
	Reason    string
}

// excluded returns the exclusion of some instructions, whatever their operands.
func excluded(reason string, mnemonics ...string) Exclusion {
	return Exclusion{Mnemonics: mnemonics, Reason: reason}
}

var illegalOnPurpose = excluded("Illegal on purpose: the hardware raises an exception too", "v_illegal", "s_code_end")

// IllegalOnPurpose reports whether the hardware refuses the instruction too.
func (e *UnsupportedError) IllegalOnPurpose() bool { return illegalOnPurpose.Explains(e) }

// Exclusions lists every opcode that has no meaning.
func Exclusions() []Exclusion {
	return []Exclusion{
		excluded("Graphics: no language for kernels has offsets, biases, clamps or comparisons in a sample",
			"image_*_o", "image_*_o_g16", "image_*_b", "image_*_cl", "image_*_cl_g16", "image_*_c", "image_*_c_*"),
		excluded("Graphics: no language for kernels has these operations on images",
			"image_atomic_*", "image_*_pck*", "image_gather4h", "image_get_lod", "image_msaa_load"),
		excluded("Graphics: HSA has no cube maps", "v_cube*"),
		excluded("Graphics: the stack for tracing rays through image_bvh_*", "ds_bvh_*"),
		excluded("Graphics: there are no pixel shaders", "v_screen_partition_4se_b32", "s_endpgm_ordered_ps_done"),
		excluded("Graphics: there are no geometry shaders",
			"ds_*_gs_reg_rtn", "ds_ordered_count", "global_atomic_ordered_add_b64"),
		excluded("Graphics: no dispatch packet starts a wave that can change its number of registers", "s_alloc_vgpr"),
		excluded("Debuggers: none can attach to flag, resume or kill a wave",
			"s_cbranch_cdbg*", "s_sendmsghalt", "s_setkill"),
		excluded("Trap handlers: a trap is reported, and no handler runs",
			"s_rfe_*", "s_endpgm_saved", "s_get_barrier_state"),
		excluded("Half of an instruction: it runs only as the first word of v_mfma_scale_*", "v_mfma_ld_scale_b32"),
		excluded("Other generations': LLVM assembles them, but AMD's manuals do not have them",
			"s_subvector_loop_*", "s_barrier_init", "s_barrier_join", "s_barrier_leave"),
		illegalOnPurpose,
	}
}

// Limits lists the operands and modifiers that LLVM assembles, but that have no meaning.
func Limits() []Exclusion {
	return []Exclusion{
		{[]string{"*"}, "src_pops_exiting_wave_id", "Graphics: there are no pixel shaders"},
		{
			[]string{"s_sendmsg*"}, otherMessage,
			"All but MSG_INTERRUPT, MSG_DEALLOC_VGPRS, MSG_RTN_GET_DOORBELL and MSG_RTN_GET_REALTIME " +
				"are for graphics and trap handlers",
		},
		{[]string{"s_barrier_*"}, otherBarrier, "The only other one is the trap handler's"},
		{[]string{"s_waitcnt_*"}, "a count in a register", "AMD requires null there"},
		{[]string{"ds_*"}, "gds", "A dispatch packet cannot ask for any of the global data share"},
		{[]string{"buffer_*", "image_*"}, "tfe", "Graphics: HSA has no partly resident images"},
		{[]string{"image_*"}, residency, "Graphics: HSA has no partly resident images"},
		{[]string{"image_*"}, otherDim, "Graphics: HSA has no such images"},
		{[]string{"image_*"}, shortDescriptor, "Graphics: HSA's descriptors have eight dwords"},
		{
			[]string{"s_getreg_b32", "s_setreg_*"}, "hardware register *",
			"TRAPSTS cannot be read, since exception flags are not kept. Those of trap handlers and profilers do not exist",
		},
		{
			[]string{"v_pk_*_[iub]16", "v_pk_mov_b32", "v_pk_fmac_f16", "v_dot*", "v_cvt_scalef32_*pk*"}, signModifier,
			"AMD defines no sign for several floats unless the modifier names one, nor before RDNA4 for an integer",
		},
		{
			[]string{
				"v_alignb*", "v_mad_?32_?16", "v_pack_b32_f16", "v_ashr_pk_*", "v_sat_pk_*", "v_cvt_*", "v_pk_*_f32",
				"v_interp_*",
			},
			partModifier,
			"AMD defines no half of an operand that is used whole",
		},
		{[]string{"s_movrel*"}, "an indexed operand that is not an SGPR", "Nothing lies beyond null"},
		{[]string{"v_pk_fmac_f16"}, "SDWA", "AMD defines no part of a pair"},
		{[]string{"v_mfma_*"}, matrixModifier, "AMD defines no such broadcast or format for the shape"},
	}
}

// Names reports whether a mnemonic is in the group.
func (x Exclusion) Names(mnemonic string) bool {
	return slices.ContainsFunc(x.Mnemonics, func(pattern string) bool { return matches(pattern, mnemonic) })
}

// Explains reports whether the exclusion is the reason for a refusal.
func (x Exclusion) Explains(e *UnsupportedError) bool {
	return x.Names(e.Mnemonic) && matches(x.Feature, e.Feature)
}

func matches(pattern, text string) bool {
	matched, _ := path.Match(pattern, text)
	return matched
}

// Supports reports whether an operation has a meaning.
func Supports(op *isa.Opcode) bool {
	_, defined := definitionOf(op.Mnemonic)
	return defined
}

// CompilersMode is the MODE that compilers ask for: IEEE, DX10 clamp and all denormals.
const CompilersMode ir.Mode = 0x3f0
