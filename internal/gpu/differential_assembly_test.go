package gpu

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// assemblyPrologue writes all that the rest may read, in every lane, since that can enable any.
//
//	s[4:11]   the pointers a, b, c and out
//	s12, s13  the offset and n
//	s14       the stride
//	s15       how many more times the wave may branch backward
//	s[16:23]  variables, as are v1 to v8, VCC and the masks in s24 and s26
//	s28       the first EXEC
//	v9        the work-item's id in the grid
//	v10, v11  an address
//	v12       the offset of the lane's results, whether or not it began with a work-item
const assemblyPrologue = `
	s_load_dwordx8 s[4:11], s[0:1], 0
	s_load_dwordx4 s[12:15], s[0:1], 48
	s_load_dwordx4 s[16:19], s[0:1], 68
	s_mov_bLANES FIRST_EXEC, EXEC
	v_readfirstlane_b32 s21, v0
	s_mov_bLANES EXEC, -1
	v_mbcnt_lo_u32_b32 v1, -1, 0
	v_mbcnt_hi_u32_b32 v1, -1, v1
	WAIT
	s_lshl_b32 s15, s16, 2
	s_mul_i32 s20, GROUP, s19
	s_add_u32 s22, s19, 63
	s_and_b32 s22, s22, -64
	s_mul_i32 s22, s22, GROUP
	s_add_u32 s22, s22, s21
	s_add_u32 s23, s20, s21
	v_add_u32 v9, s23, v1
	v_add_u32 v12, s22, v1
	v_lshlrev_b32 v12, 6, v12
	v_lshlrev_b32 v10, 2, v1
	ds_write_b32 v10, v9
	ds_write_b32 v10, v12 offset:128
	v_add_u32 v2, s12, v9
	v_mul_lo_u32 v3, v9, s17
	v_add_u32 v4, s21, v1
	v_mov_b32 v5, s17
	v_mov_b32 v6, v9
	v_mov_b32 v7, 0
	v_mov_b32 v8, v1
	v_mov_b32 v11, 0
	s_mov_b64 vcc, 0
	s_mov_b64 s[26:27], -1
	s_mov_bLANES MASK0, FIRST_EXEC
	s_mov_bLANES EXEC, FIRST_EXEC
`

// assemblyResults are what a wave may store before it ends. It leaves out some, so that those are dead.
var assemblyResults = []string{
	"v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "s16", "s17", "s18", "s19", "s20", "s21", "s22", "s23",
}

// In assemblyGrammar a semicolon separates instructions. All its kernels race.
var assemblyGrammar = grammar{
	"v":       {always("v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8")},
	"pair":    {always("v[2:3]", "v[4:5]", "v[6:7]")},
	"s":       {always("s16", "s17", "s18", "s19", "s20", "s21", "s22", "s23")},
	"small":   {always("0", "1", "2", "3", "5", "16", "31", "63", "-1", "-16")},
	"vector":  {always("$v", "$v", "v9")},
	"scalar":  {always("$s", "$s", "s12", "s13", "s14", "$small")},
	"any":     {always("$vector", "$scalar")},
	"mask":    {always("MASK0", "MASK1", "VCC")},
	"pointer": {always("s[4:5]", "s[6:7]", "s[8:9]")},
	"compare": {always("lt_u32", "lt_i32", "gt_u32", "ge_i32", "le_u32")},
	"logic":   {always("and", "or", "xor", "andn2", "orn2")},
	"offset": {always(
		"v_and_b32 v10, 0xff0, $vector",
		"v_mov_b32 v10, v9",
		"v_mul_u32_u24 v10, 3, v9",
		"v_lshlrev_b32 v10, 2, v9",
		"v_lshlrev_b32 v10, 4, v9",
		"v_add_lshl_u32 v10, v9, s12, 2",
		"v_add_lshl_u32 v10, v9, s15, 3",
		"v_mul_lo_u32 v10, v9, s14; v_add_lshl_u32 v10, v10, s12, 2")},
	"access": {always(
		"global_load_dword $v, v10, $pointer", "global_load_dwordx2 $pair, v10, $pointer",
		"global_load_dwordx4 v[4:7], v10, $pointer", "global_load_sbyte $v, v10, $pointer",
		"global_load_short_d16_hi $v, v10, $pointer", "global_store_byte v10, $vector, $pointer",
		"global_store_dword v10, $vector, $pointer", "global_store_dwordx2 v10, $pair, $pointer",
		"global_store_short v10, $vector, $pointer", "global_atomic_add v10, $vector, $pointer")},
	"statement": {always(
		"v_mov_b32 $v, $any", "v_add_u32 $v, $any, $vector", "v_add_u32 $v, $scalar, $vector", "v_sub_u32 $v, $any, $vector",
		"v_mul_lo_u32 $v, $vector, $any", "v_mul_hi_u32 $v, $vector, $any", "v_mad_i32_i24 $v, $vector, $any, $vector",
		"v_mul_u32_u24 $v, $any, $vector", "v_and_b32 $v, $any, $vector", "v_or_b32 $v, $any, $vector",
		"v_xor_b32 $v, $any, $vector", "v_lshlrev_b32 $v, $scalar, $vector", "v_lshrrev_b32 $v, $scalar, $vector",
		"v_ashrrev_i32 $v, $scalar, $vector", "v_bfe_i32 $v, $vector, 0, 16", "v_lshlrev_b64 $pair, $scalar, $pair",
		"v_mad_u64_u32 $pair, $mask, $vector, $scalar, $pair", "v_mad_i64_i32 $pair, $mask, $vector, $scalar, $pair",
		"v_add_co_u32 $v, $mask, $any, $vector", "ADD_CARRY $v, $mask, $small, $vector, $mask",
		"v_add_co_u32 v2, VCC, $any, v2; ADD_CARRY v3, VCC, $vector, v3, VCC",
		"v_cndmask_b32 $v, $vector, $vector, $mask", "v_cmp_$compare $mask, $any, $vector",
		"v_cmp_lt_u64 $mask, $pair, $pair", "v_fma_f32 $v, $vector, $any, $vector",
		"v_readlane_b32 $s, $vector, $s", "v_readfirstlane_b32 $s, $vector", "v_writelane_b32 $v, $s, 5",
		"v_mov_b32 $v, $vector row_shr:1", "ds_bpermute_b32 $v, $vector, $vector; WAIT",

		"s_add_u32 $s, $s, $scalar", "s_addc_u32 $s, $s, $scalar", "s_mul_i32 $s, $s, $scalar", "s_xor_b32 $s, $s, $scalar",
		"s_cselect_b32 $s, $scalar, $scalar", "s_bcnt1_i32_bLANES $s, $mask", "s_$logic_bLANES $mask, $mask, EXEC",

		"s_mov_bLANES EXEC, $mask", "s_mov_bLANES EXEC, FIRST_EXEC", "s_mov_bLANES EXEC, FIRST_EXEC", "s_mov_bLANES EXEC, -1",
		"s_mov_b32 exec_lo, $scalar", "s_not_bLANES EXEC, EXEC", "s_$logic_saveexec_bLANES MASK1, $mask",
		"v_cmp_$compare VCC, $any, $vector; s_and_saveexec_bLANES MASK0, VCC", "s_or_bLANES EXEC, EXEC, MASK0",

		"$offset; $access; WAIT", "$offset; $access; WAIT", "$offset; $access; WAIT", "$offset; $access; WAIT",
		"$offset; $access; WAIT", "$offset; $access; WAIT", "$offset; $access; WAIT", "$offset; $access; WAIT",
		"v_add_u32 v10, s12, v9; v_mad_i64_i32 v[10:11], VCC, v10, 4, $pointer; global_load_dword $v, v[10:11], off; WAIT",
		"s_and_b32 s30, $s, 0xfc; s_load_dword $s, $pointer, s30; WAIT",
		"v_and_b32 v10, 0xfc, $vector; ds_read_b32 $v, v10; WAIT", "v_and_b32 v10, 0xfc, $vector; ds_write_b32 v10, $v",
		"$product", "$product", "$product; $product", "$product; v_readlane_b32 $s, v5, 9",
		// A pipelined GEMM has a product between the loads of one tile and the stores of the next.
		"$tile; ds_read_b32 v2, v10; $offset; global_load_dwordx2 v[6:7], v10, $pointer; WAIT; $product; $tile; $keep",
		"BARRIER", "BARRIER")},
	"product": {always("PRODUCT SUMS, $pair, $pair, SUMS", "PRODUCT SUMS, $pair, $pair, 0")},
	"tile": {always(
		"v_and_b32 v10, 0xf8, $vector",
		"v_mbcnt_lo_u32_b32 v10, -1, 0; v_and_b32 v10, 15, v10; v_lshlrev_b32 v10, 4, v10")},
	"keep": {always("ds_write_b32 v10, v9", "ds_write_b64 v10, $pair")},
	"branch": {always(
		"s_cmp_$compare $s, $scalar; s_cbranch_scc1", "s_bitcmp1_b32 $s, $small; s_cbranch_scc0",
		"s_bitcmp1_b32 s15, 0; s_cbranch_scc1", "s_cbranch_scc1", "s_cbranch_execz", "s_cbranch_execnz",
		"v_cmp_$compare VCC, $any, $vector; s_cbranch_vccnz", "s_cbranch_vccz", "s_branch")},
}

// assemblyDialect spells the words in capitals for one GPU.
func assemblyDialect(gpu *target.GPU) *strings.Replacer {
	byLanes := func(narrow, wide string) string { return map[int]string{32: narrow, 64: wide}[gpu.Lanes] }
	group, barrier, addCarry, wait := "s2", "s_barrier", "v_add_co_ci_u32", "s_waitcnt vmcnt(0) lgkmcnt(0)"
	product := "v_wmma_i32_16x16x16_iu4"
	if gpu.Generation == target.GFX9 {
		addCarry, product = "v_addc_co_u32", "v_mfma_f32_16x16x16f16"
	}
	if gpu.Matrix == target.RDNA4 {
		product = byLanes("v_wmma_i32_16x16x16_iu8", "v_wmma_f32_16x16x16_f16")
	}
	if gpu.Has(target.ArchitectedIDs) {
		group = "ttmp9"
	}
	if gpu.Has(target.SplitBarrier) {
		barrier, wait = "s_barrier_signal -1\n\ts_barrier_wait -1", "s_wait_loadcnt_dscnt 0\n\ts_wait_kmcnt 0"
	}
	return strings.NewReplacer("; ", "\n\t", "LANES", fmt.Sprint(gpu.Lanes),
		"GROUP", group, "BARRIER", barrier, "ADD_CARRY", addCarry, "WAIT", wait,
		"PRODUCT", product, "SUMS", byLanes("v[1:8]", "v[4:7]"),
		"EXEC", byLanes("exec_lo", "exec"), "VCC", byLanes("vcc_lo", "vcc"), "FIRST_EXEC", byLanes("s28", "s[28:29]"),
		"MASK0", byLanes("s24", "s[24:25]"), "MASK1", byLanes("s26", "s[26:27]"))
}

// newAssembly returns blocks that branch to each other at random, and so form loops with several entries.
func newAssembly(d dice) string {
	var expand func(symbol string) string
	expand = func(symbol string) string { return substitute(assemblyGrammar.choose(d, symbol, 0), expand) }
	var b strings.Builder
	b.WriteString(assemblyPrologue)
	blocks := d.between(2, 9)
	for block := range blocks {
		fmt.Fprintf(&b, "block%d:\n", block)
		for range d.between(1, 8) {
			fmt.Fprintf(&b, "\t%s\n", expand("statement"))
		}
		switch to := d.IntN(blocks + 1); {
		case d.oneIn(12):
			fmt.Fprintf(&b, "\t%s block%d; s_endpgm\n", expand("branch"), block+1)
		case to > block:
			fmt.Fprintf(&b, "\t%s block%d\n", expand("branch"), to)
		default:
			fmt.Fprintf(&b, "\ts_sub_u32 s15, s15, 1; s_cbranch_scc1 block%d; %s block%d\n", blocks, expand("branch"), to)
		}
	}
	fmt.Fprintf(&b, "block%d:\n", blocks)
	if !d.oneIn(3) {
		b.WriteString("\ts_mov_bLANES EXEC, -1\n")
	}
	for i, register := range assemblyResults {
		if !d.oneIn(5) {
			fmt.Fprintf(&b, "\tv_mov_b32 v10, %s; global_store_dword v12, v10, s[10:11] offset:%d\n", register, 4*i)
		}
	}
	return b.String()
}

// newAssemblyKernels returns random kernels with control flow that no compiler would make.
func newAssemblyKernels(t *testing.T, seed uint64, gpu *target.GPU) []*fuzzKernel {
	return assembleRandomly(t, seed, gpu, 512, newAssembly)
}

func assembleRandomly(
	t *testing.T, seed uint64, gpu *target.GPU, ldsBytes int, generate func(dice) string,
) (kernels []*fuzzKernel) {
	t.Cleanup(assembled.Clear) // or a long run would keep them all
	d := newDice(seed, 0)
	for range kernelsPerSeed {
		k := kernel{
			body:       assemblyDialect(gpu).Replace(generate(d)),
			directives: fmt.Sprint(".amdhsa_group_segment_fixed_size ", ldsBytes),
			vgprs:      24,
		}
		if !d.oneIn(4) { // or else no argument is an invariant
			k.directives += fmt.Sprint("\n.amdhsa_kernarg_size ", binary.Size(fuzzArguments{}))
		}
		object := k.assemble(t, gpu)
		kernels = append(kernels, &fuzzKernel{
			source: k.body, object: object, descriptor: object.Kernels[0].Offset, dimensions: 1, races: true,
		})
	}
	return kernels
}
