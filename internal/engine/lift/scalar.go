package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

var scalarDefs = []def{
	scalar1("s_mov_b32", identity[U32]),
	scalar1("s_mov_b64", identity[U64]),
	scalar1("s_movk_i32", identity[I32]).signedK(),
	define("s_cmov_b32", moveIfSCC[U32]),
	define("s_cmov_b64", moveIfSCC[U64]),
	define("s_cmovk_i32", moveIfSCC[I32]).signedK(),
	define("s_cselect_b32", selectBySCC[U32]),
	define("s_cselect_b64", selectBySCC[U64]),

	flagged("s_add_u32", addCarry).also("s_add_co_u32"),
	flagged("s_sub_u32", subBorrow).also("s_sub_co_u32"),
	flagged("s_add_i32", addOverflow[int32]).also("s_add_co_i32"),
	flagged("s_sub_i32", subOverflow).also("s_sub_co_i32"),
	flagged("s_addk_i32", addOverflow[int32]).inPlace().signedK().also("s_addk_co_i32"),
	throughSCC("s_addc_u32", chained(addCarry)).also("s_add_co_ci_u32"),
	throughSCC("s_subb_u32", chained(subBorrow)).also("s_sub_co_ci_u32"),
	flagged("s_lshl1_add_u32", shiftAddCarry(1)),
	flagged("s_lshl2_add_u32", shiftAddCarry(2)),
	flagged("s_lshl3_add_u32", shiftAddCarry(3)),
	flagged("s_lshl4_add_u32", shiftAddCarry(4)),
	scalar2("s_mul_i32", I32.Mul),
	scalar2("s_add_nc_u64", U64.Add), scalar2("s_sub_nc_u64", U64.Sub), scalar2("s_mul_u64", U64.Mul),
	scalar2("s_mulk_i32", I32.Mul).inPlace().signedK(),
	scalar2("s_mul_hi_u32", U32.MulHigh),
	scalar2("s_mul_hi_i32", I32.MulHigh),
	tested1("s_abs_i32", magnitude),
	tested2("s_absdiff_i32", func(a, b I32) I32 { return magnitude(a.Sub(b)) }),
	// On a tie, SCC is clear for the minimum and set for the maximum.
	flagged("s_min_i32", func(a, b I32) (I32, Bool) { return a.Min(b), a.Less(b) }),
	flagged("s_min_u32", func(a, b U32) (U32, Bool) { return a.Min(b), a.Less(b) }),
	flagged("s_max_i32", func(a, b I32) (I32, Bool) { return a.Max(b), atLeast(a, b) }),
	flagged("s_max_u32", func(a, b U32) (U32, Bool) { return a.Max(b), atLeast(a, b) }),

	tested1("s_not_b32", U32.Not), tested1("s_not_b64", U64.Not),
	tested2("s_and_b32", U32.And), tested2("s_and_b64", U64.And),
	tested2("s_or_b32", U32.Or), tested2("s_or_b64", U64.Or),
	tested2("s_xor_b32", U32.Xor), tested2("s_xor_b64", U64.Xor),
	tested2("s_andn2_b32", andNot[uint32]).also("s_and_not1_b32"),
	tested2("s_andn2_b64", andNot[uint64]).also("s_and_not1_b64"),
	tested2("s_orn2_b32", orNot[uint32]).also("s_or_not1_b32"),
	tested2("s_orn2_b64", orNot[uint64]).also("s_or_not1_b64"),
	tested2("s_nand_b32", nand[uint32]), tested2("s_nand_b64", nand[uint64]),
	tested2("s_nor_b32", nor[uint32]), tested2("s_nor_b64", nor[uint64]),
	tested2("s_xnor_b32", xnor[uint32]), tested2("s_xnor_b64", xnor[uint64]),
	tested2("s_lshl_b32", U32.Shl), tested2("s_lshl_b64", U64.Shl),
	tested2("s_lshr_b32", U32.Shr), tested2("s_lshr_b64", U64.Shr),
	tested2("s_ashr_i32", I32.Shr), tested2("s_ashr_i64", I64.Shr),
	tested2("s_bfe_u32", extractPacked[uint32]), tested2("s_bfe_u64", extractPacked[uint64]),
	tested2("s_bfe_i32", extractPacked[int32]), tested2("s_bfe_i64", extractPacked[int64]),
	scalar2("s_bfm_b32", fieldMask[uint32]), scalar2("s_bfm_b64", fieldMask[uint64]),
	scalar2("s_bitset0_b32", clearBit[uint32]).inPlace(), scalar2("s_bitset0_b64", clearBit[uint64]).inPlace(),
	scalar2("s_bitset1_b32", setBit[uint32]).inPlace(), scalar2("s_bitset1_b64", setBit[uint64]).inPlace(),

	tested1("s_bcnt0_i32_b32", inverted(U32.OnesCount)), tested1("s_bcnt0_i32_b64", inverted(U64.OnesCount)),
	tested1("s_bcnt1_i32_b32", U32.OnesCount), tested1("s_bcnt1_i32_b64", U64.OnesCount),
	scalar1("s_ff0_i32_b32", inverted(firstOneFromBelow[uint32])),
	scalar1("s_ff0_i32_b64", inverted(firstOneFromBelow[uint64])),
	scalar1("s_ff1_i32_b32", firstOneFromBelow[uint32]).also("s_ctz_i32_b32"),
	scalar1("s_ff1_i32_b64", firstOneFromBelow[uint64]).also("s_ctz_i32_b64"),
	scalar1("s_flbit_i32_b32", firstOneFromAbove[uint32]).also("s_clz_i32_u32"),
	scalar1("s_flbit_i32_b64", firstOneFromAbove[uint64]).also("s_clz_i32_u64"),
	scalar1("s_flbit_i32", firstUnlikeSign[int32]).also("s_cls_i32"),
	scalar1("s_flbit_i32_i64", firstUnlikeSign[int64]).also("s_cls_i32_i64"),
	scalar1("s_brev_b32", reverse32),
	scalar1("s_brev_b64", func(x U64) U64 { return ir.Pack(reverse32(x.Hi()), reverse32(x.Lo())) }),
	scalar1("s_sext_i32_i8", func(x I32) I32 { return field(x, 0, 8) }),
	scalar1("s_sext_i32_i16", func(x I32) I32 { return field(x, 0, 16) }),
	scalar2("s_pack_ll_b32_b16", func(a, b U32) U32 { return joinHalves(field(a, 0, 16), b) }),
	scalar2("s_pack_lh_b32_b16", func(a, b U32) U32 { return insert(b, a, 0, 16) }),
	scalar2("s_pack_hl_b32_b16", func(a, b U32) U32 { return joinHalves(shr(a, 16), b) }),
	scalar2("s_pack_hh_b32_b16", func(a, b U32) U32 { return insert(b, shr(a, 16), 0, 16) }),
	tested1("s_wqm_b32", wholeQuads[uint32]), tested1("s_wqm_b64", wholeQuads[uint64]),
	tested1("s_quadmask_b32", quadMask[uint32]), tested1("s_quadmask_b64", quadMask[uint64]),
	scalar1("s_bitreplicate_b64_b32", doubleBits),

	saveExec("s_and_saveexec_b32", U32.And), saveExec("s_and_saveexec_b64", U64.And),
	saveExec("s_or_saveexec_b32", U32.Or), saveExec("s_or_saveexec_b64", U64.Or),
	saveExec("s_xor_saveexec_b32", U32.Xor), saveExec("s_xor_saveexec_b64", U64.Xor),
	saveExec("s_nand_saveexec_b32", nand[uint32]), saveExec("s_nand_saveexec_b64", nand[uint64]),
	saveExec("s_nor_saveexec_b32", nor[uint32]), saveExec("s_nor_saveexec_b64", nor[uint64]),
	saveExec("s_xnor_saveexec_b32", xnor[uint32]), saveExec("s_xnor_saveexec_b64", xnor[uint64]),
	saveExec("s_and_not0_saveexec_b32", reversed(andNot[uint32])),
	saveExec("s_and_not0_saveexec_b64", reversed(andNot[uint64])).also("s_andn1_saveexec_b64"),
	saveExec("s_and_not1_saveexec_b32", andNot[uint32]),
	saveExec("s_and_not1_saveexec_b64", andNot[uint64]).also("s_andn2_saveexec_b64"),
	saveExec("s_or_not0_saveexec_b32", reversed(orNot[uint32])),
	saveExec("s_or_not0_saveexec_b64", reversed(orNot[uint64])).also("s_orn1_saveexec_b64"),
	saveExec("s_or_not1_saveexec_b32", orNot[uint32]),
	saveExec("s_or_not1_saveexec_b64", orNot[uint64]).also("s_orn2_saveexec_b64"),
	copyExec("s_and_not0_wrexec_b32", reversed(andNot[uint32])),
	copyExec("s_and_not0_wrexec_b64", reversed(andNot[uint64])).also("s_andn1_wrexec_b64"),
	copyExec("s_and_not1_wrexec_b32", andNot[uint32]),
	copyExec("s_and_not1_wrexec_b64", andNot[uint64]).also("s_andn2_wrexec_b64"),

	condition("s_cmp_eq_i32", I32.Equal), condition("s_cmpk_eq_i32", I32.Equal).signedK(),
	condition("s_cmp_lg_i32", notEqual[int32]), condition("s_cmpk_lg_i32", notEqual[int32]).signedK(),
	condition("s_cmp_lt_i32", I32.Less), condition("s_cmpk_lt_i32", I32.Less).signedK(),
	condition("s_cmp_le_i32", atMost[int32]), condition("s_cmpk_le_i32", atMost[int32]).signedK(),
	condition("s_cmp_gt_i32", greater[int32]), condition("s_cmpk_gt_i32", greater[int32]).signedK(),
	condition("s_cmp_ge_i32", atLeast[int32]), condition("s_cmpk_ge_i32", atLeast[int32]).signedK(),
	condition("s_cmp_eq_u32", U32.Equal), condition("s_cmpk_eq_u32", U32.Equal).unsignedK(),
	condition("s_cmp_lg_u32", notEqual[uint32]), condition("s_cmpk_lg_u32", notEqual[uint32]).unsignedK(),
	condition("s_cmp_lt_u32", U32.Less), condition("s_cmpk_lt_u32", U32.Less).unsignedK(),
	condition("s_cmp_le_u32", atMost[uint32]), condition("s_cmpk_le_u32", atMost[uint32]).unsignedK(),
	condition("s_cmp_gt_u32", greater[uint32]), condition("s_cmpk_gt_u32", greater[uint32]).unsignedK(),
	condition("s_cmp_ge_u32", atLeast[uint32]), condition("s_cmpk_ge_u32", atLeast[uint32]).unsignedK(),
	condition("s_cmp_eq_u64", U64.Equal), condition("s_cmp_lg_u64", notEqual[uint64]),
	condition("s_bitcmp0_b32", bitIs[uint32](0)), condition("s_bitcmp0_b64", bitIs[uint64](0)),
	condition("s_bitcmp1_b32", bitIs[uint32](1)), condition("s_bitcmp1_b64", bitIs[uint64](1)),
}

func scalarSource[T ir.Typed](l *lifter, i int) T { return uniform[T](l, l.in.Src[i]) }

// scalar1 and scalar2 leave SCC alone.
func scalar1[A, R ir.Typed](mnemonic string, f func(A) R) def {
	return define(mnemonic, func(l *lifter) { setUniform(l, l.in.Dst, f(scalarSource[A](l, 0))) })
}

func scalar2[A, B, R ir.Typed](mnemonic string, f func(A, B) R) def {
	return define(mnemonic, func(l *lifter) {
		setUniform(l, l.in.Dst, f(scalarSource[A](l, 0), scalarSource[B](l, 1)))
	})
}

// tested1 and tested2 set SCC if the result is not zero.
func tested1[A ir.Typed, R ir.Integer](mnemonic string, f func(A) ir.Int[R]) def {
	return define(mnemonic, func(l *lifter) {
		x := f(scalarSource[A](l, 0))
		setUniform(l, l.in.Dst, x)
		l.setSCC(nonZero(x))
	})
}

func tested2[A, B ir.Typed, R ir.Integer](mnemonic string, f func(A, B) ir.Int[R]) def {
	return flagged(mnemonic, func(a A, b B) (ir.Int[R], Bool) {
		x := f(a, b)
		return x, nonZero(x)
	})
}

// flagged sets SCC to the function's second result.
func flagged[A, B, R ir.Typed](mnemonic string, f func(A, B) (R, Bool)) def {
	return define(mnemonic, func(l *lifter) {
		x, flag := f(scalarSource[A](l, 0), scalarSource[B](l, 1))
		setUniform(l, l.in.Dst, x)
		l.setSCC(flag)
	})
}

func throughSCC(mnemonic string, f func(a, b U32, in Bool) (U32, Bool)) def {
	return define(mnemonic, func(l *lifter) {
		x, carry := f(scalarSource[U32](l, 0), scalarSource[U32](l, 1), l.scc())
		setUniform(l, l.in.Dst, x)
		l.setSCC(carry)
	})
}

// condition only sets SCC.
func condition[A, B ir.Typed](mnemonic string, f func(A, B) Bool) def {
	return define(mnemonic, func(l *lifter) { l.setSCC(f(scalarSource[A](l, 0), scalarSource[B](l, 1))) })
}

// saveExec replaces EXEC with f of the source and EXEC, and yields the old EXEC.
func saveExec[T ir.Integer](mnemonic string, f func(source, exec ir.Int[T]) ir.Int[T]) def {
	return define(mnemonic, func(l *lifter) {
		l.write(l.in.Dst, l.allLanes(), l.dwords(execOperand(l.in.Dst.Dwords), l.allLanes())...)
		updateExec(l, f)
	})
}

// copyExec is like saveExec, but yields the new EXEC.
func copyExec[T ir.Integer](mnemonic string, f func(source, exec ir.Int[T]) ir.Int[T]) def {
	return define(mnemonic, func(l *lifter) { setUniform(l, l.in.Dst, updateExec(l, f)) })
}

func execOperand(dwords uint8) isa.Operand {
	return isa.Operand{Kind: isa.SGPR, Reg: isa.Exec, Dwords: dwords}
}

func updateExec[T ir.Integer](l *lifter, f func(source, exec ir.Int[T]) ir.Int[T]) ir.Int[T] {
	o := execOperand(l.in.Dst.Dwords)
	exec := f(scalarSource[ir.Int[T]](l, 0), uniform[ir.Int[T]](l, o))
	setUniform(l, o, exec)
	l.setSCC(nonZero(exec))
	return exec
}

// inPlace makes the destination the first source, ahead of the others.
func (d def) inPlace() def {
	return d.after(func(l *lifter) { l.in.Src = [3]isa.Operand{l.in.Dst, l.in.Src[0], l.in.Src[1]} })
}

// signedK and unsignedK make the 16-bit immediate the last source.
func (d def) signedK() def {
	return d.after(func(l *lifter) { appendLiteral(&l.in, uint32(int16(l.in.Imm))) })
}

func (d def) unsignedK() def {
	return d.after(func(l *lifter) { appendLiteral(&l.in, uint32(l.in.Imm)) })
}

func appendLiteral(in *isa.Inst, value uint32) {
	i := 0
	for present(in.Src[i]) {
		i++
	}
	in.Src[i] = isa.Operand{Kind: isa.Literal, Dwords: 1, Value: value}
}

func moveIfSCC[T ir.Typed](l *lifter) {
	setUniform(l, l.in.Dst, ir.Select(l.scc(), scalarSource[T](l, 0), uniform[T](l, l.in.Dst)))
}

func selectBySCC[T ir.Typed](l *lifter) {
	setUniform(l, l.in.Dst, ir.Select(l.scc(), scalarSource[T](l, 0), scalarSource[T](l, 1)))
}

func shiftAddCarry(n int) func(a, b U32) (U32, Bool) {
	return func(a, b U32) (U32, Bool) {
		sum, carry := addCarry(shl(a, n), b)
		return sum, carry.Or(nonZero(shr(a, 32-n)))
	}
}

func magnitude(x I32) I32 { return x.Max(negate(x)) }

func inverted[T ir.Integer](f func(ir.Int[T]) U32) func(ir.Int[T]) U32 {
	return func(x ir.Int[T]) U32 { return f(x.Not()) }
}

// extractPacked takes the offset from the low half of where, and the width
// from seven bits of the high half. Unlike v_bfe's, that width does not wrap.
func extractPacked[T ir.Integer](x ir.Int[T], where U32) ir.Int[T] {
	width := field(where, 16, 7)
	return ir.Select(width.Less(count(x.Value, widthOf(x))), extract(x, where, width), x.Shr(where))
}

func fieldMask[T ir.Integer](width, offset U32) ir.Int[T] {
	return ones(ir.Int[T](width), width).Shl(offset)
}

func setBit[T ir.Integer](x ir.Int[T], n U32) ir.Int[T]   { return x.Or(x.Const(1).Shl(n)) }
func clearBit[T ir.Integer](x ir.Int[T], n U32) ir.Int[T] { return andNot(x, x.Const(1).Shl(n)) }

func bitIs[T ir.Integer](value T) func(ir.Int[T], U32) Bool {
	return func(x ir.Int[T], n U32) Bool { return x.Shr(n).And(x.Const(1)).Equal(x.Const(value)) }
}

// quadLeaders keeps the lowest bit of each group of four, set if any of the four is.
func quadLeaders[T uint32 | uint64](x ir.Int[T]) ir.Int[T] {
	x = x.Or(shr(x, 2))
	return x.Or(shr(x, 1)).And(x.Const(^T(0) / 0xf))
}

func wholeQuads[T uint32 | uint64](x ir.Int[T]) ir.Int[T] { return quadLeaders(x).Mul(x.Const(0xf)) }

func quadMask[T uint32 | uint64](x ir.Int[T]) ir.Int[T] {
	leaders, mask := quadLeaders(x), x.Const(0)
	for i := range widthOf(x) / 4 {
		mask = mask.Or(shr(leaders, 3*i).And(x.Const(1 << i)))
	}
	return mask
}

// doubleBits repeats each bit of x.
func doubleBits(x U32) U64 {
	spread := x.Extend()
	for n := 16; n > 0; n /= 2 {
		spread = spread.Or(shl(spread, n)).And(spread.Const(^uint64(0) / (1<<n + 1)))
	}
	return spread.Or(shl(spread, 1))
}
