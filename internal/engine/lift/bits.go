package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

var bitDefs = []def{
	unary("v_mov_b32", identity[U32]).
		also("v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32", "v_dual_mov_b32"),
	unary("v_mov_b16", identity[U32]).with(narrow),
	unary("v_mov_b64", identity[U64]),
	define("v_swap_b32", swapRegisters),
	define("v_swap_b16", swapHalves),
	ternary("v_cndmask_b32", secondIf).with(floatBits),
	ternary("v_cndmask_b16", secondIf).with(floatBits | narrow),
	ternary("v_dual_cndmask_b32", secondIf).after(spellOutVCC),

	unary("v_not_b32", U32.Not),
	binary("v_and_b32", U32.And).also("v_dual_and_b32"),
	binary("v_or_b32", U32.Or),
	binary("v_xor_b32", U32.Xor),
	binary("v_xnor_b32", xnor[uint32]),
	unary("v_not_b16", U32.Not).with(narrow),
	binary("v_and_b16", U32.And).with(narrow),
	binary("v_or_b16", U32.Or).with(narrow),
	binary("v_xor_b16", U32.Xor).with(narrow),
	ternary("v_xor3_b32", twice(U32.Xor)),
	ternary("v_or3_b32", twice(U32.Or)),
	ternary("v_and_or_b32", func(a, b, c U32) U32 { return a.And(b).Or(c) }),
	operation("v_bitop3_b32", byTruthTable),
	operation("v_bitop3_b16", byTruthTable).with(narrow | keepsHigh),
	ternary("v_lshl_or_b32", func(a, n, b U32) U32 { return a.Shl(n).Or(b) }),

	binary("v_lshlrev_b32", reversed(U32.Shl)).also("v_dual_lshlrev_b32"),
	binary("v_lshrrev_b32", reversed(U32.Shr)),
	binary("v_ashrrev_i32", reversed(I32.Shr)),
	binary("v_lshlrev_b64", reversed(U64.Shl)),
	binary("v_lshrrev_b64", reversed(U64.Shr)),
	binary("v_ashrrev_i64", reversed(I64.Shr)),
	binary("v_lshlrev_b16", shift16(U32.Shl)).with(narrow),
	binary("v_lshrrev_b16", shift16(U32.Shr)).with(narrow),
	binary("v_ashrrev_i16", shift16(I32.Shr)).with(narrow),
	ternary("v_alignbit_b32", funnelShift).with(narrow2),
	ternary("v_alignbyte_b32", func(high, low, n U32) U32 { return funnelShift(high, low, shl(n, 3)) }).with(narrow2),

	ternary("v_bfe_u32", extract[uint32]),
	ternary("v_bfe_i32", extract[int32]),
	binary("v_bfm_b32", fieldMask[uint32]),
	ternary("v_bfi_b32", func(mask, a, b U32) U32 { return a.Xor(b).And(mask).Xor(b) }),
	ternary("v_perm_b32", permuteBytes),
	unary("v_bfrev_b32", reverse32),
	unary("v_prng_b32", nextRandom),

	binary("v_bcnt_u32_b32", func(x, sum U32) U32 { return x.OnesCount().Add(sum) }),
	unary("v_ffbl_b32", firstOneFromBelow[uint32]).also("v_ctz_i32_b32"),
	unary("v_ffbh_u32", firstOneFromAbove[uint32]).also("v_clz_i32_u32"),
	unary("v_ffbh_i32", firstUnlikeSign[int32]).also("v_cls_i32"),
}

func swapRegisters(l *lifter) {
	a, b := l.in.Dst, l.in.Src[0]
	plain := isVector(b)
	if plain {
		plain = !l.indexed(a, dstSlot)
	}
	if !plain {
		l.refuse("an operand that is not a plain VGPR")
	}
	l.write(a, l.exec(), read[U32](l, b, l.exec()))
	l.write(b, l.exec(), read[U32](l, a, l.exec()))
}

func swapHalves(l *lifter) {
	a, b := l.in.Dst, l.in.Src[0]
	inA, inB := 16*takePart(16, &l.in.Dst, nil), 16*takePart(16, &l.in.Src[0], nil)
	x, y := read[U32](l, a, l.exec()), read[U32](l, b, l.exec())
	newA, rest := insert(x, shr(y, inB), inA, 16), y
	if a.Reg == b.Reg {
		rest = newA
	}
	l.write(a, l.exec(), newA)
	l.write(b, l.exec(), insert(rest, shr(x, inA), inB, 16))
}

func secondIf(a, b U32, c Bool) U32 { return ir.Select(c, b, a) }

// spellOutVCC supplies the mask that half of a dual instruction only implies.
func spellOutVCC(l *lifter) { l.in.Src[2] = isa.Operand{Kind: isa.SGPR, Reg: isa.VCC} }

func byTruthTable(l *lifter) U32 {
	return truthFunction(l.in.TruthTable, source[U32](l, 0), source[U32](l, 1), source[U32](l, 2))
}

// truthFunction splits the table on its first input: f = f₀ ^ x&(f₀^f₁), unless that is simpler.
func truthFunction(table uint8, inputs ...U32) U32 {
	x, rest := inputs[0], inputs[1:]
	half := 1 << len(rest)
	all := uint8(1)<<half - 1
	ifClear, ifSet := table&all, table>>half&all
	of := func(table uint8) U32 {
		if table == 0 || table == all {
			return x.Const(-uint32(table & 1))
		}
		return truthFunction(table, rest...)
	}
	switch {
	case ifClear == ifSet:
		return of(ifClear)
	case ifClear == 0 && ifSet == all:
		return x
	case ifClear^ifSet == all:
		return x.Xor(of(ifClear))
	case ifClear == 0:
		return x.And(of(ifSet))
	case ifSet == all:
		return x.Or(of(ifClear))
	}
	return x.And(of(ifClear ^ ifSet)).Xor(of(ifClear))
}

// nextRandom is a step of a linear-feedback shift register.
func nextRandom(x U32) U32 { return shl(x, 1).Xor(orZero(negative(x), x.Const(197))) }

// shift16 takes the count first, and only four bits of it.
func shift16[T dword](shift func(ir.Int[T], U32) ir.Int[T]) func(U32, ir.Int[T]) ir.Int[T] {
	return func(n U32, x ir.Int[T]) ir.Int[T] { return shift(x, field(n, 0, 4)) }
}

// funnelShift returns the low dword of high:low >> n. The left shift is in two
// steps because its count, 32-n, would wrap when n is 0.
func funnelShift(high, low, n U32) U32 { return low.Shr(n).Or(shl(high, 1).Shl(n.Not())) }

// permuteBytes builds each byte as its selector says: 0 to 7 pick a byte of
// high:low, 8 to 11 the sign of one of its four halves, 12 zeros, and the rest ones.
func permuteBytes(high, low, selectors U32) U32 {
	const everyByte = 0x01010101
	k := selectors.Const
	tops := k(ir.NoByte * everyByte)
	// These have the top bit of each byte whose selector is at least n, or is not.
	from := func(n uint32) U32 {
		return andNot(selectors, tops).Add(k((0x80 - n) * everyByte)).Or(selectors).And(tops)
	}
	below := func(n uint32) U32 { return from(n).Xor(tops) }

	within := selectors.And(k(3 * everyByte))
	bytes := ir.PickBytes(low, within.Or(from(4))).Or(ir.PickBytes(high, within.Or(below(4)).Or(from(8))))
	signs := ir.PickBytes(low, k(0x80800301)).Or(ir.PickBytes(high, k(0x03018080)))
	filled := ir.PickBytes(signs, within.Or(below(8)).Or(from(12))).And(tops).Or(from(13))
	return bytes.Or(filled.Sub(shr(filled, 7)).Or(filled))
}
