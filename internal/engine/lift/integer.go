package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

var integerDefs = []def{
	saturating("v_add_u32", U32.Add, addSat).also("v_add_nc_u32", "v_dual_add_nc_u32"),
	saturating("v_sub_u32", U32.Sub, subSat).also("v_sub_nc_u32"),
	saturating("v_subrev_u32", reversed(U32.Sub), reversed(subSat)).also("v_subrev_nc_u32"),
	saturating("v_add_i32", I32.Add, signedSat(addOverflow)).also("v_add_nc_i32"),
	saturating("v_sub_i32", I32.Sub, signedSat(subOverflow)).also("v_sub_nc_i32"),
	saturating("v_add_u16", U32.Add, U32.Add).with(narrow).also("v_add_nc_u16"),
	saturating("v_sub_u16", U32.Sub, subSat).with(narrow).also("v_sub_nc_u16"),
	saturating("v_subrev_u16", reversed(U32.Sub), reversed(subSat)).with(narrow),
	saturating("v_add_i16", I32.Add, I32.Add).with(narrow | keepsHigh).also("v_add_nc_i16"),
	saturating("v_sub_i16", I32.Sub, I32.Sub).with(narrow | keepsHigh).also("v_sub_nc_i16"),

	carrying("v_add_co_u32", addCarry, math.MaxUint32),
	carrying("v_sub_co_u32", subBorrow, 0),
	carrying("v_subrev_co_u32", subBorrowReversed, 0),
	carryingThrough("v_addc_co_u32", chained(addCarry), math.MaxUint32).also("v_add_co_ci_u32"),
	carryingThrough("v_subb_co_u32", chained(subBorrow), 0).also("v_sub_co_ci_u32"),
	carryingThrough("v_subbrev_co_u32", subBorrowChainedReversed, 0).also("v_subrev_co_ci_u32"),

	ternary("v_add3_u32", twice(U32.Add)),
	ternary("v_xad_u32", func(a, b, c U32) U32 { return a.Xor(b).Add(c) }),
	ternary("v_add_lshl_u32", func(a, b, n U32) U32 { return a.Add(b).Shl(n) }),
	ternary("v_lshl_add_u32", func(a, n, b U32) U32 { return a.Shl(n).Add(b) }),
	ternary("v_lshl_add_u64", func(a U64, n U32, b U64) U64 { return a.Shl(field(n, 0, 3)).Add(b) }),

	binary("v_mul_lo_u32", U32.Mul),
	saturating("v_mul_lo_u16", U32.Mul, U32.Mul).with(narrow),
	binary("v_mul_hi_u32", U32.MulHigh),
	binary("v_mul_hi_i32", I32.MulHigh),
	saturating("v_mul_u32_u24", on24Bits(U32.Mul), on24Bits(mulSat[uint32])),
	saturating("v_mul_i32_i24", on24Bits(I32.Mul), on24Bits(mulSat[int32])),
	binary("v_mul_hi_u32_u24", on24Bits(U32.MulHigh)),
	binary("v_mul_hi_i32_i24", on24Bits(I32.MulHigh)),
	sumOfProducts("v_mad_u32_u24", low24[uint32]),
	sumOfProducts("v_mad_i32_i24", low24[int32]),
	sumOfProducts("v_mad_u32_u16", whole[uint32]).with(narrow0 | narrow1),
	sumOfProducts("v_mad_i32_i16", whole[int32]).with(narrow0 | narrow1),
	sumOfProducts("v_mad_u16", whole[uint32]).with(narrow | keepsHigh),
	sumOfProducts("v_mad_i16", whole[int32]).with(narrow | keepsHigh),
	sumOfProducts("v_mad_legacy_u16", whole[uint32]).with(narrow),
	sumOfProducts("v_mad_legacy_i16", whole[int32]).with(narrow),
	define("v_mad_u64_u32", func(l *lifter) {
		product := wideProduct(source[U32](l, 0), source[U32](l, 1))
		sum := product.Add(source[U64](l, 2))
		yieldWithCarry(l, sum, sum.Less(product), math.MaxUint64)
	}).also("v_mad_co_u64_u32"),
	define("v_mad_i64_i32", func(l *lifter) {
		product := I64(wideProduct(source[I32](l, 0), source[I32](l, 1)))
		sum, overflow := addOverflow(product, source[I64](l, 2))
		l.yieldMask(negative(sum.Hi()).Xor(overflow)) // bit 64 of the exact sum
		clamps := take(&l.in.Clamp)
		if clamps {
			sum = ir.Select(overflow, shr(product, 63).Xor(sum.Const(math.MaxInt64)), sum)
		}
		yield(l, sum)
	}).also("v_mad_co_i64_i32"),

	binary("v_min_u32", U32.Min), binary("v_min_u16", U32.Min).with(narrow),
	binary("v_min_i32", I32.Min), binary("v_min_i16", I32.Min).with(narrow),
	binary("v_max_u32", U32.Max), binary("v_max_u16", U32.Max).with(narrow),
	binary("v_max_i32", I32.Max), binary("v_max_i16", I32.Max).with(narrow),
	ternary("v_min3_u32", twice(U32.Min)), ternary("v_min3_u16", twice(U32.Min)).with(narrow | keepsHigh),
	ternary("v_min3_i32", twice(I32.Min)), ternary("v_min3_i16", twice(I32.Min)).with(narrow | keepsHigh),
	ternary("v_max3_u32", twice(U32.Max)), ternary("v_max3_u16", twice(U32.Max)).with(narrow | keepsHigh),
	ternary("v_max3_i32", twice(I32.Max)), ternary("v_max3_i16", twice(I32.Max)).with(narrow | keepsHigh),
	ternary("v_med3_u32", median[uint32]), ternary("v_med3_u16", median[uint32]).with(narrow | keepsHigh),
	ternary("v_med3_i32", median[int32]), ternary("v_med3_i16", median[int32]).with(narrow | keepsHigh),
	ternary("v_minmax_u32", inTurn(U32.Min, U32.Max)), ternary("v_maxmin_u32", inTurn(U32.Max, U32.Min)),
	ternary("v_minmax_i32", inTurn(I32.Min, I32.Max)), ternary("v_maxmin_i32", inTurn(I32.Max, I32.Min)),

	ternary("v_lerp_u8", averageBytes),
	ternary("v_ashr_pk_i8_i32", shiftToBytes(math.MinInt8, math.MaxInt8)).with(narrowResult | keepsHigh),
	ternary("v_ashr_pk_u8_i32", shiftToBytes(0, math.MaxUint8)).with(narrowResult | keepsHigh),
}

// saturating uses its second function under clamp. That of a narrow operation
// has 32 bits to work in, and the shape brings its result into range.
func saturating[T dword](mnemonic string, wrap, saturate func(a, b ir.Int[T]) ir.Int[T]) def {
	return define(mnemonic, func(l *lifter) {
		a, b := source[ir.Int[T]](l, 0), source[ir.Int[T]](l, 1)
		clamps := take(&l.in.Clamp)
		if clamps {
			yieldSaturated(l, saturate(a, b))
		} else {
			yield(l, wrap(a, b))
		}
	})
}

func yieldSaturated[T dword](l *lifter, x ir.Int[T]) {
	if l.traits.has(narrowResult) {
		x = saturateTo(16, x)
	}
	yield(l, x)
}

// saturateTo limits x to what an integer of fewer bits, signed as x is, can hold.
func saturateTo[T ir.Integer](bits int, x ir.Int[T]) ir.Int[T] {
	if isSigned[T]() {
		return clampTo(x, -(1 << (bits - 1)), 1<<(bits-1)-1)
	}
	return x.Min(x.Const(1<<bits - 1))
}

func addSat(a, b U32) U32 { return a.Min(b.Not()).Add(b) }
func subSat(a, b U32) U32 { return a.Max(b).Sub(b) }

// signedSat saturates a sum or difference, which can only overflow in the direction of a's sign.
func signedSat(f func(a, b I32) (I32, Bool)) func(a, b I32) I32 {
	return func(a, b I32) I32 {
		x, overflow := f(a, b)
		return ir.Select(overflow, shr(a, 31).Xor(a.Const(math.MaxInt32)), x)
	}
}

// carrying also yields a lane mask. Under clamp, a lane that carries gets limit.
func carrying(mnemonic string, f func(a, b U32) (U32, Bool), limit uint32) def {
	return define(mnemonic, func(l *lifter) {
		x, carry := f(source[U32](l, 0), source[U32](l, 1))
		yieldWithCarry(l, x, carry, limit)
	})
}

func carryingThrough(mnemonic string, f func(a, b U32, in Bool) (U32, Bool), limit uint32) def {
	return define(mnemonic, func(l *lifter) {
		x, carry := f(source[U32](l, 0), source[U32](l, 1), source[Bool](l, 2))
		yieldWithCarry(l, x, carry, limit)
	})
}

func yieldWithCarry[T ir.Integer](l *lifter, x ir.Int[T], carry Bool, limit T) {
	clamps := take(&l.in.Clamp)
	if clamps {
		x = ir.Select(carry, x.Const(limit), x)
	}
	yield(l, x)
	l.yieldMask(carry)
}

func subBorrowReversed(a, b U32) (U32, Bool) { return subBorrow(b, a) }

func subBorrowChainedReversed(a, b U32, in Bool) (U32, Bool) { return chained(subBorrow)(b, a, in) }

func on24Bits[T dword](f func(a, b ir.Int[T]) ir.Int[T]) func(a, b ir.Int[T]) ir.Int[T] {
	return func(a, b ir.Int[T]) ir.Int[T] { return f(field(a, 0, 24), field(b, 0, 24)) }
}

func wideProduct[T dword](a, b ir.Int[T]) U64 { return ir.Pack(U32(a.Mul(b)), U32(a.MulHigh(b))) }

// sumOfProducts adds to the third source the products of the factors that it
// finds in the first two.
func sumOfProducts[T dword](mnemonic string, factors func(ir.Int[T]) []ir.Int[T]) def {
	return define(mnemonic, func(l *lifter) {
		a, b := factors(source[ir.Int[T]](l, 0)), factors(source[ir.Int[T]](l, 1))
		yieldSumOfProducts(l, a, b, source[ir.Int[T]](l, 2))
	})
}

func yieldSumOfProducts[T dword](l *lifter, a, b []ir.Int[T], sum ir.Int[T]) {
	clamps := take(&l.in.Clamp)
	if !clamps {
		for i := range a {
			sum = a[i].Mul(b[i]).Add(sum)
		}
		yield(l, sum)
		return
	}
	exact := sum.Extend()
	for i := range a {
		exact = wideProduct(a[i], b[i]).Add(exact)
	}
	yieldSaturated(l, saturateToDword[T](exact))
}

func mulSat[T dword](a, b ir.Int[T]) ir.Int[T] { return saturateToDword[T](wideProduct(a, b)) }

// saturateToDword narrows an integer that is signed if T is.
func saturateToDword[T dword](exact U64) ir.Int[T] {
	if isSigned[T]() {
		return ir.Int[T](saturateTo(32, I64(exact)).Lo())
	}
	return ir.Int[T](saturateTo(32, exact).Lo())
}

func whole[T dword](x ir.Int[T]) []ir.Int[T] { return []ir.Int[T]{x} }
func low24[T dword](x ir.Int[T]) []ir.Int[T] { return whole(field(x, 0, 24)) }

func median[T dword](a, b, c ir.Int[T]) ir.Int[T] { return a.Min(b).Max(a.Max(b).Min(c)) }

func shiftToBytes(least, greatest int32) func(low, high I32, n U32) I32 {
	return func(low, high I32, n U32) I32 {
		toByte := func(x I32) I32 { return clampTo(x.Shr(n), least, greatest).And(x.Const(0xff)) }
		return toByte(low).Or(shl(toByte(high), 8))
	}
}

// averageBytes rounds each average up if the low bit of that byte of up is set.
func averageBytes(a, b, up U32) U32 {
	differ := a.Xor(b)
	floor := a.And(b).Add(shr(differ, 1).And(a.Const(0x7f7f7f7f)))
	return floor.Add(differ.And(up).And(a.Const(0x01010101)))
}
