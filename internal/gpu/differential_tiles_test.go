package gpu

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// tiledPrologue follows [assemblyPrologue]. It fills the LDS, and adds these:
//
//	s[32:35]  a buffer that starts at a, and ends after n elements or soon after
//	s36       zero
//	s37       how many trips are left
//	v13       the lane's number
//	v14, v15  addresses in the LDS
//	v16, v17  offsets in global memory
const tiledPrologue = `
	s_mov_bLANES EXEC, -1
	v_mov_b32 v13, v1
	v_and_b32 v10, 31, v1
	v_lshlrev_b32 v10, 4, v10
	.set at, 0
	.rept 16
	v_mul_lo_u32 v5, v3, v5
	ds_write_b128 v10, v[4:7] offset:at
	.set at, at + 512
	.endr
	s_mov_b32 s32, s4
	s_and_b32 s33, s5, 0xffff
	s_lshl_b32 s34, s13, 3
	s_mov_b32 s35, RAW_BUFFER
	s_mov_b32 s36, 0
	s_mov_b32 s37, s16
`

// tiledGrammar has what the loops of GEMMs and of quantised models consist of. All its kernels race.
var tiledGrammar = grammar{
	"v":      assemblyGrammar["v"],
	"pair":   assemblyGrammar["pair"],
	"lds":    {always("v14", "v15")},
	"global": {always("v16", "v17")},
	"flag":   {always("0", "1", "2")},

	// Lanes go along rows, which v10 numbers.
	"rows": {always(
		"v_lshrrev_b32 v10, 1, v13; v_and_b32 v11, 1, v13", "v_lshrrev_b32 v10, 2, v13; v_and_b32 v11, 3, v13",
		"v_lshrrev_b32 v10, 3, v13; v_and_b32 v11, 7, v13", "v_lshrrev_b32 v11, 3, v13; v_and_b32 v10, 7, v13",
		"v_lshrrev_b32 v10, 4, v13; v_and_b32 v11, 15, v13", "v_lshrrev_b32 v11, 4, v13; v_and_b32 v10, 15, v13")},
	"element": {always("0", "1", "2", "4", "4", "4", "8", "16")},
	"pitch":   {always("0", "18", "32", "32", "36", "48", "64")},
	"layout":  {always("$rows; v_mul_u32_u24 v11, $element, v11; v_mad_u32_u24 v10, v10, $pitch, v11")},
	"local":   {always("$layout", "$layout; s_and_b32 s30, s21, 0xc0; v_add_u32 v10, s30, v10")},
	"far": {always(
		"$layout; v_add_u32 v10, s23, v10", "v_mul_lo_u32 v10, v13, s14; v_add_lshl_u32 v10, v10, s23, 2",
		"v_min_i32 v10, s13, v9; v_lshlrev_b32 v10, 3, v10", "v_min_u32 v10, s13, v9; v_lshlrev_b32 v10, 2, v10",
		"v_lshlrev_b32 v10, 4, v9")},
	"addresses": {always(
		"$local; v_mov_b32 v14, v10; $local; v_mov_b32 v15, v10; $far; v_mov_b32 v16, v10; $far; v_mov_b32 v17, v10")},

	"offset": {always("0", "0", "4", "8", "16", "32", "256", "1024")},
	"read": {always(
		"ds_read_b32 $v, $lds offset:$offset", "ds_read_b64 $pair, $lds offset:$offset",
		"ds_read_b128 v[4:7], $lds offset:$offset", "ds_read_u16 $v, $lds offset:$offset", "ds_read_i8 $v, $lds",
		"ds_read2_b32 $pair, $lds offset1:1", "ds_read2_b32 $pair, v14 offset1:1; ds_read_b32 $v, v14 offset:8",
		"ds_read_b32 $v, v15; $write; ds_read_b32 $v, v15 offset:4",
		"v_add_u32 v10, 0x1ff0, $lds; ds_read_b32 $v, v10", "v_lshlrev_b32 v10, 31, s37; ds_read_b64 $pair, v10")},
	"write": {always(
		"ds_write_b32 $lds, $v offset:$offset", "ds_write_b64 $lds, $pair offset:$offset",
		"ds_write_b128 $lds, v[4:7] offset:$offset", "ds_write_b16 $lds, $v offset:$offset")},
	"transfer": {always(
		"buffer_load_dword $v, $global, s[32:35], s36 offen", "buffer_load_dwordx2 $pair, $global, s[32:35], s36 offen",
		"buffer_load_dwordx4 v[4:7], $global, s[32:35], s36 offen offset:$offset",
		"buffer_store_dwordx2 $pair, $global, s[32:35], s36 offen", "global_load_ushort $v, $global, s[6:7]",
		"global_load_dwordx2 $pair, $global, s[6:7] offset:2", "global_load_dwordx3 v[2:4], $global, s[6:7]",
		"global_load_dword $v, $global, s[6:7]", "global_store_dword $global, $v, s[8:9]")},
	"product":  assemblyGrammar["product"],
	"step":     {always("v_xor_b32 v10, $distance, v13; v_lshlrev_b32 v10, 2, v10; ds_bpermute_b32 v11, v10, v1; WAIT")},
	"distance": {always("1", "4", "8", "16")},
	"simple": {always(
		"$read; WAIT", "$read; $read; WAIT", "$write", "$write; $write", "$transfer; WAIT", "$transfer; WAIT", "$product",
		"SINGLES", "v_fmac_f32 $v, $v, $v", "v_xor_b32 $v, $v, $v", "$step; v_add_u32 v1, v1, v11")},
	"condition": {always(
		"v_cmp_gt_u32 VCC, s16, v13", "v_cmp_lt_i32 VCC, s17, v13", "v_cmp_gt_u32 VCC, s13, v0", "v_cmp_eq_u32 VCC, 0, v0",
		"v_xor_b32 v10, v0, v13; v_or_b32 v10, v10, v13; v_cmp_eq_u32 VCC, 1, v10",
		"s_cmp_lt_u32 s20, s13; s_cselect_bLANES VCC, 2, 0")},
	// Chance would seldom put these steps together, or keep their result.
	"hazard": {always("$trap; WAIT; v_add_u32 v8, v8, v2; v_xor_b32 v8, v8, v3")},
	"trap": {always(
		"v_mul_u32_u24 v10, 36, v13; ds_read_b32 v2, v10; ds_read_b32 v3, v10 offset:4",
		"v_mul_u32_u24 v10, 36, v13; ds_read_b32 v2, v10; ds_write_b32 v10, v8 offset:4; ds_read_b32 v3, v10 offset:4",
		"v_mul_u32_u24 v10, 4, v13; ds_read_b32 v2, v10; ds_write_b32 v10, v8; ds_read_b32 v3, v10; WAIT; "+
			"v_sub_u32 v2, v2, v3",
		"v_lshrrev_b32 v10, 3, v13; v_and_b32 v11, 7, v13; v_mad_u32_u24 v10, v11, 2, v10; v_lshlrev_b32 v10, 2, v10; "+
			"ds_write_b32 v10, v13; ds_read_b64 v[2:3], v10",
		"v_lshlrev_b32 v10, 31, s37; ds_read_b64 v[2:3], v10")},
	"statement": {always(
		"$simple", "$simple", "$simple", "$simple", "$simple", "BARRIER", "v_xor_b32 v14, 0x800, v14",
		"v_xor_b32 v15, 0x100, v15", "s_add_u32 s32, s32, 64; s_addc_u32 s33, s33, 0; s_sub_u32 s34, s34, 64",
		"s_cmp_eq_u32 s37, 1; s_cselect_b32 s34, 0, s34", "s_bitcmp1_b32 s17, $flag; s_cbranch_scc1 1f; $simple; 1:",
		"$condition; s_and_saveexec_bLANES MASK0, VCC; s_cbranch_execz 1f; $simple; 1: s_or_bLANES EXEC, EXEC, MASK0")},
}

// newTiledAssembly returns a loop, with some statements before it and after it.
func newTiledAssembly(d dice, gpu *target.GPU) string {
	var expand func(symbol string) string
	expand = func(symbol string) string { return substitute(tiledGrammar.choose(d, symbol, 0), expand) }
	var b strings.Builder
	statements := func(most int) {
		for range d.between(1, most) {
			fmt.Fprintf(&b, "\t%s\n", expand("statement"))
		}
	}
	fmt.Fprintf(&b, "%s%s\t%s\n", assemblyPrologue, tiledPrologue, expand("addresses"))
	statements(6)
	b.WriteString("again:\n")
	statements(16)
	fmt.Fprintf(&b, "\t%s\n", expand("hazard"))
	b.WriteString("\ts_sub_u32 s37, s37, 1; s_cbranch_scc0 again\n")
	statements(6)
	for i, register := range assemblyResults[:8] {
		if !d.oneIn(3) {
			fmt.Fprintf(&b, "\tglobal_store_dword v12, %s, s[10:11] offset:%d\n", register, 4*i)
		}
	}

	rawBuffer, singles := "0x31004000", "v_fmac_f32 v1, v2, v3"
	if gpu.Generation == target.GFX9 {
		rawBuffer, singles = "0x20000", "v_mfma_f32_16x16x4f32 v[4:7], v1, v2, v[4:7]"
	}
	return strings.NewReplacer("RAW_BUFFER", rawBuffer, "SINGLES", singles).Replace(b.String())
}

// newTiledKernels returns random kernels whose lanes lie in tiles.
func newTiledKernels(t *testing.T, seed uint64, gpu *target.GPU) []*fuzzKernel {
	return assembleRandomly(t, seed, gpu, 8192, func(d dice) string { return newTiledAssembly(d, gpu) })
}
