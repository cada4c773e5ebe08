package isa

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

func s(r Reg, dwords uint8) Operand { return Operand{Kind: SGPR, Reg: r, Dwords: dwords} }
func v(r Reg, dwords uint8) Operand { return Operand{Kind: VGPR, Reg: r, Dwords: dwords} }
func a(r Reg, dwords uint8) Operand { return Operand{Kind: AGPR, Reg: r, Dwords: dwords} }
func lit(value uint32) Operand      { return Operand{Kind: Literal, Value: value, Dwords: 1} }
func integer(n int32) Operand       { return Operand{Kind: InlineInt, Value: uint32(n), Dwords: 1} }

func src(list ...Operand) (all [3]Operand) {
	copy(all[:], list)
	return all
}

// with returns o with the modifiers of m.
func (o Operand) with(m Operand) Operand {
	m.Kind, m.Dwords, m.Reg, m.Value = o.Kind, o.Dwords, o.Reg, o.Value
	return m
}

var (
	vcc     = s(VCC, 2)
	usualHi = Operand{OpSelHi: true}
)

// Text shows the operands of an instruction but not their roles, which these cases pin down.
var roles = map[*target.GPU]map[string]Inst{
	target.GFX90A: {
		"s_add_u32 s1, -16, 0x12345": {Dst: s(1, 1), Src: src(integer(-16), lit(0x12345))},
		"s_mov_b64 exec, src_shared_base": {
			Dst: s(Exec, 2), Src: src(Operand{Kind: Special, Reg: SrcSharedBase, Dwords: 2}),
		},
		"s_addk_i32 m0, 0xfff0":             {Dst: s(M0, 1), Imm: 0xfff0},
		"s_cmpk_eq_u32 s3, 7":               {Src: src(s(3, 1)), Imm: 7},
		"s_getreg_b32 s3, hwreg(1, 4, 2)":   {Dst: s(3, 1), Imm: 1 | 4<<6 | 1<<11},
		"s_setreg_b32 hwreg(1, 0, 1), s3":   {Src: src(s(3, 1)), Imm: 1},
		"s_setreg_imm32_b32 1, 3":           {Src: src(lit(3)), Imm: 1},
		"s_call_b64 s[30:31], 5":            {Dst: s(30, 2), Imm: 5},
		"s_setpc_b64 s[30:31]":              {Src: src(s(30, 2))},
		"s_set_gpr_idx_on s2, gpr_idx(DST)": {Src: src(s(2, 1)), Imm: 8},

		"v_cndmask_b32_e32 v1, 64, v2, vcc":           {Dst: v(1, 1), Src: src(integer(64), v(2, 1), vcc)},
		"v_addc_co_u32_e32 v1, vcc, v2, v3, vcc":      {Dst: v(1, 1), SDst: vcc, Src: src(v(2, 1), v(3, 1), vcc)},
		"v_addc_co_u32_e64 v1, vcc, v2, v3, vcc":      {Dst: v(1, 1), SDst: vcc, Src: src(v(2, 1), v(3, 1), vcc)},
		"v_cmp_lt_i32_e32 vcc, s1, v2":                {SDst: vcc, Src: src(s(1, 1), v(2, 1))},
		"v_cmpx_lt_i32_e64 s[4:5], s1, v2":            {SDst: s(4, 2), Src: src(s(1, 1), v(2, 1))},
		"v_cmp_lt_i32_sdwa vcc, s1, v2":               {SDst: vcc, Src: src(s(1, 1), v(2, 1))},
		"v_madmk_f32 v1, v2, 0x12345, v3":             {Dst: v(1, 1), Src: src(v(2, 1), lit(0x12345), v(3, 1))},
		"v_madak_f32 v1, v2, v3, 0x80":                {Dst: v(1, 1), Src: src(v(2, 1), v(3, 1), lit(0x80))},
		"v_readfirstlane_b32 s1, v2":                  {Dst: s(1, 1), Src: src(v(2, 1))},
		"v_readlane_b32 s1, v2, m0":                   {Dst: s(1, 1), Src: src(v(2, 1), s(M0, 1))},
		"v_accvgpr_read_b32 v1, a2":                   {Dst: v(1, 1), Src: src(a(2, 1))},
		"v_accvgpr_write_b32 a1, v2":                  {Dst: a(1, 1), Src: src(v(2, 1))},
		"v_mad_u64_u32 v[2:3], s[4:5], v0, 1, v[6:7]": {Dst: v(2, 2), SDst: s(4, 2), Src: src(v(0, 1), integer(1), v(6, 2))},
		"v_fmac_f32_e64 v1, -v2, |v3| clamp div:2": {
			Dst: v(1, 1), Src: src(v(2, 1).with(Operand{Neg: true}), v(3, 1).with(Operand{Abs: true})), Clamp: true, OMod: Div2,
		},
		"v_add_i16 v1, v2, v3 op_sel:[0,1,1]": {
			Dst: v(1, 1).with(Operand{OpSel: true}), Src: src(v(2, 1), v(3, 1).with(Operand{OpSel: true})),
		},
		"v_pk_add_f16 v1, v2, v3 op_sel:[1,0] op_sel_hi:[0,1] neg_lo:[1,0] neg_hi:[0,1]": {
			Dst: v(1, 1),
			Src: src(v(2, 1).with(Operand{OpSel: true, Neg: true}), v(3, 1).with(Operand{OpSelHi: true, NegHi: true})),
		},
		"v_pk_fmac_f16 v1, v2, v3": {Dst: v(1, 1), Src: src(v(2, 1).with(usualHi), v(3, 1).with(usualHi))},
		"v_fma_mix_f32 v1, |v2|, -v3, v4 op_sel_hi:[0,0,1]": {
			Dst: v(1, 1), Src: src(v(2, 1).with(Operand{Abs: true}), v(3, 1).with(Operand{Neg: true}), v(4, 1).with(usualHi)),
		},
		"v_add_u32_sdwa v1, sext(v2), s3 dst_sel:WORD_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_0 src1_sel:DWORD": {
			Dst: v(1, 1).with(Operand{Sel: Word1}), Unused: UnusedSext,
			Src: src(v(2, 1).with(Operand{Sel: Byte0, Sext: true}), s(3, 1)),
		},
		"v_mov_b32_dpp v1, v2 row_shr:3 row_mask:0xa bank_mask:0x5 bound_ctrl:1": {
			Dst: v(1, 1), Src: src(v(2, 1)), DPP: DPP{Kind: RowShr, N: 3, RowMask: 10, BankMask: 5, BoundCtrl: true},
		},
		"v_mov_b32_dpp v1, v2 quad_perm:[1,0,0,3]": {
			Dst: v(1, 1), Src: src(v(2, 1)), DPP: DPP{Kind: QuadPerm, N: 0b11_00_00_01, RowMask: 15, BankMask: 15},
		},
		"v_mfma_f32_4x4x1f32 a[4:7], v1, a2, a[8:11] cbsz:1 abid:2 blgp:3": {
			Dst: a(4, 4), Src: src(v(1, 1), a(2, 1), a(8, 4)), Matrix: Matrix{CBSZ: 1, ABID: 2, BLGP: 3},
		},

		"s_load_dwordx2 s[2:3], s[4:5], -8": {Dst: s(2, 2), Mem: Mem{Base: s(4, 2), Offset: -8}},
		"s_load_dword s2, s[4:5], m0":       {Dst: s(2, 1), Mem: Mem{Base: s(4, 2), SOffset: s(M0, 1)}},
		"s_buffer_load_dword s2, s[4:7], s9 offset:16": {
			Dst: s(2, 1), Mem: Mem{Resource: s(4, 4), SOffset: s(9, 1), Offset: 16},
		},
		"s_store_dword s2, s[4:5], 4 glc":        {Mem: Mem{Data: s(2, 1), Base: s(4, 2), Offset: 4, Cache: GLC}},
		"s_atomic_add s2, s[4:5], 0":             {Mem: Mem{Data: s(2, 1), Base: s(4, 2)}},
		"s_atomic_cmpswap s[2:3], s[4:5], 0 glc": {Dst: s(2, 1), Mem: Mem{Data: s(2, 2), Base: s(4, 2), Cache: GLC}},
		"ds_write2_b32 v1, a2, a3 offset0:4 offset1:5": {
			Mem: Mem{Addr: v(1, 1), Data: a(2, 1), Data2: a(3, 1), Offset: 4, Offset1: 5},
		},
		"ds_add_rtn_u32 v0, v1, v2 offset:65535":      {Dst: v(0, 1), Mem: Mem{Addr: v(1, 1), Data: v(2, 1), Offset: 65535}},
		"flat_atomic_add v[2:3], v4":                  {Mem: Mem{Addr: v(2, 2), Data: v(4, 1)}},
		"flat_atomic_cmpswap v1, v[2:3], v[4:5] glc":  {Dst: v(1, 1), Mem: Mem{Addr: v(2, 2), Data: v(4, 2), Cache: GLC}},
		"global_load_dword v1, v[2:3], off offset:-4": {Dst: v(1, 1), Mem: Mem{Addr: v(2, 2), Offset: -4}},
		"global_store_dword v3, v1, s[4:5] slc":       {Mem: Mem{Addr: v(3, 1), Data: v(1, 1), Base: s(4, 2), Cache: SLC}},
		"scratch_load_dword v1, v2, off":              {Dst: v(1, 1), Mem: Mem{Addr: v(2, 1)}},
		"scratch_store_dword off, v1, s3":             {Mem: Mem{Data: v(1, 1), Base: s(3, 1)}},
		"buffer_store_dword v1, off, s[0:3], 0":       {Mem: Mem{Data: v(1, 1), Resource: s(0, 4), SOffset: integer(0)}},
		"buffer_load_dword v2, s[4:7], s9 offen lds": {
			Mem: Mem{Addr: v(2, 1), Resource: s(4, 4), SOffset: s(9, 1), OffEn: true, LDS: true},
		},
		"buffer_atomic_cmpswap v[0:1], v[2:3], s[4:7], s9 idxen offen glc": {
			Dst: v(0, 1),
			Mem: Mem{Addr: v(2, 2), Data: v(0, 2), Resource: s(4, 4), SOffset: s(9, 1), IdxEn: true, OffEn: true, Cache: GLC},
		},
		"tbuffer_load_format_x v1, off, s[4:7], s9 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT]": {
			Dst: v(1, 1), Mem: Mem{Resource: s(4, 4), SOffset: s(9, 1), DataFormat: 4, NumFormat: 7},
		},
	},
	target.GFX942: {
		"scratch_load_dword v1, v2, s3 nt":             {Dst: v(1, 1), Mem: Mem{Addr: v(2, 1), Base: s(3, 1), Cache: NT}},
		"scratch_store_dword off, v1, off sc1":         {Mem: Mem{Data: v(1, 1), Cache: SC1}},
		"global_load_lds_dword v[2:3], off":            {Mem: Mem{Addr: v(2, 2), LDS: true}},
		"global_atomic_add_f32 v2, a1, s[4:5]":         {Mem: Mem{Addr: v(2, 1), Data: a(1, 1), Base: s(4, 2)}},
		"buffer_wbl2 sc0 sc1":                          {Mem: Mem{Cache: SC0 | SC1}},
		"v_cvt_sr_fp8_f32 v1, v2, v3 op_sel:[0,0,1,0]": {Dst: v(1, 1), Src: src(v(2, 1), v(3, 1), Operand{OpSel: true})},
		"v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], v[6:7] neg:[0,1,0]": {
			Dst: v(0, 2), Src: src(v(2, 2), v(4, 2).with(Operand{Neg: true}), v(6, 2)),
		},
	},
	target.GFX950: {
		"v_bitop3_b32 v0, v1, v2, v3 bitop3:0x9c": {
			Dst: v(0, 1), Src: src(v(1, 1), v(2, 1), v(3, 1)), TruthTable: 0x9c,
		},
		"v_permlane32_swap_b32 v0, v1 fi:1":                 {Dst: v(0, 1), Src: src(v(1, 1)), DPP: DPP{FetchInactive: true}},
		"v_cvt_scalef32_pk32_f32_fp6 v[0:31], v[32:37], s6": {Dst: v(0, 32), Src: src(v(32, 6), s(6, 1))},
		"ds_read_b96_tr_b6 v[1:3], v0":                      {Dst: v(1, 3), Mem: Mem{Addr: v(0, 1)}},
		"buffer_load_dwordx4 off, s[8:11], s3 lds":          {Mem: Mem{Resource: s(8, 4), SOffset: s(3, 1), LDS: true}},
		"v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:7], a[12:17], v[20:23] cbsz:4 blgp:3": {
			Dst: v(0, 4), Src: src(v(4, 4), a(12, 6), v(20, 4)), Matrix: Matrix{CBSZ: 4, BLGP: 3},
		},
		"v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:15], v[20:23], v24, v25 " +
			"op_sel:[1,0,0] op_sel_hi:[0,1,0] blgp:4": {
			Dst: v(0, 4), Src: src(v(4, 8), v(12, 4), v(20, 4)),
			Matrix: Matrix{BLGP: 4, Scale: [2]Operand{
				v(24, 1).with(Operand{OpSel: true}), v(25, 1).with(Operand{OpSelHi: true}),
			}},
		},
	},
}

func TestOperandRoles(t *testing.T) {
	ignored := cmp.Options{cmpopts.IgnoreUnexported(Inst{}), cmpopts.IgnoreFields(Inst{}, "Op")}
	forEachGPU(t, func(t *testing.T, gpu *target.GPU) {
		texts := slices.Sorted(maps.Keys(roles[gpu]))
		for i, code := range assemble(t, gpu, texts...) {
			want := roles[gpu][texts[i]]
			want.Size = len(code)
			got, err := Decode(gpu, code)
			if err != nil {
				t.Errorf("%s: %v", texts[i], err)
			} else if diff := cmp.Diff(want, got, ignored); diff != "" {
				t.Errorf("%s (-want +got):\n%s", texts[i], diff)
			}
		}
	})
}

func TestEncodingsShareAnOpcode(t *testing.T) {
	gpu := target.GFX90A
	all := Opcodes(gpu)
	byMnemonic := func(op *Opcode, name string) int { return strings.Compare(op.Mnemonic, name) }
	i, found := slices.BinarySearchFunc(all, "v_add_f32", byMnemonic)
	if !found {
		t.Fatal("Opcodes lacks v_add_f32")
	}
	codes := assemble(t, gpu,
		"v_add_f32_e32 v0, v1, v2", "v_add_f32_e64 v0, v1, v2",
		"v_add_f32_sdwa v0, v1, v2", "v_add_f32_dpp v0, v1, v2 row_mirror")
	for _, code := range codes {
		if in, err := Decode(gpu, code); in.Op != all[i] {
			t.Errorf("%x: got opcode %v, error %v", code, in.Op, err)
		}
	}
}

// The assembler picks an inline constant only for exactly its bits.
func TestInlineFloatBits(t *testing.T) {
	gpu := target.GFX950
	var texts []string
	for f := range Float(len(floats)) {
		texts = append(texts,
			fmt.Sprintf("v_rcp_f16 v0, %#x", f.F16()),
			fmt.Sprintf("v_cvt_f32_bf16 v0, %#x", f.BF16()),
			fmt.Sprintf("v_rcp_f32 v0, %#x", f.F32()),
			fmt.Sprintf("v_rcp_f64 v[0:1], %#x", f.F64()))
	}
	for i, code := range assemble(t, gpu, texts...) {
		in, err := Decode(gpu, code)
		if o := in.Src[0]; o.Kind != InlineFloat || o.Float() != Float(i/4) {
			t.Errorf("%s: got %+v, error %v", texts[i], o, err)
		}
	}
}

func TestSelField(t *testing.T) {
	for sel, want := range map[Sel][2]int{Dword: {0, 32}, Byte0: {0, 8}, Byte3: {24, 8}, Word0: {0, 16}, Word1: {16, 16}} {
		if offset, width := sel.Field(); [2]int{offset, width} != want {
			t.Errorf("%s: got %d bits at %d, want %d at %d", selNames[sel], width, offset, want[1], want[0])
		}
	}
}
