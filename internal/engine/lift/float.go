package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Halves are computed as F32. That has more than twice their precision, so
// rounding a sum, product, quotient or root a second time does no harm.
var floatDefs = []def{
	binary("v_add_f16", F32.Add).with(narrow).also("s_add_f16"),
	binary("v_add_f32", F32.Add).also("v_dual_add_f32", "s_add_f32"),
	binary("v_add_f64", F64.Add),
	binary("v_sub_f16", F32.Sub).with(narrow).also("s_sub_f16"),
	binary("v_sub_f32", F32.Sub).also("v_dual_sub_f32", "s_sub_f32"),
	binary("v_subrev_f16", reversed(F32.Sub)).with(narrow),
	binary("v_subrev_f32", reversed(F32.Sub)).also("v_dual_subrev_f32"),
	binary("v_mul_f16", F32.Mul).with(narrow).also("s_mul_f16"),
	binary("v_mul_f32", F32.Mul).with(multiplies).also("v_dual_mul_f32", "s_mul_f32"),
	binary("v_mul_f64", F64.Mul),
	binary("v_mul_legacy_f32", legacyProduct).with(multiplies).also("v_mul_dx9_zero_f32", "v_dual_mul_dx9_zero_f32"),

	ternary("v_fma_f32", F32.FMA).with(multiplies).
		also("v_fmamk_f32", "v_fmaak_f32", "v_dual_fmamk_f32", "v_dual_fmaak_f32", "s_fmamk_f32", "s_fmaak_f32"),
	ternary("v_fmac_f32", F32.FMA).with(multiplies|accumulates).also("v_dual_fmac_f32", "s_fmac_f32"),
	ternary("v_fma_f64", F64.FMA),
	ternary("v_fmac_f64", F64.FMA).with(accumulates),
	ternary("v_fma_f16", fmaForHalf).with(narrow|keepsHigh).also("v_fmamk_f16", "v_fmaak_f16"),
	ternary("v_fma_legacy_f16", fmaForHalf).with(narrow),
	ternary("v_fmac_f16", fmaForHalf).with(narrow | accumulates).also("s_fmac_f16"),
	ternary("v_fma_dx9_zero_f32", legacyFMA).with(flushes),
	ternary("v_fmac_dx9_zero_f32", legacyFMA).with(flushes | accumulates),
	ternary("v_mullit_f32", productForLighting),

	// These round the product, and know no denormals.
	ternary("v_mad_f32", multiplyAdd).with(flushes).also("v_madmk_f32", "v_madak_f32"),
	ternary("v_mac_f32", multiplyAdd).with(flushes | accumulates),
	ternary("v_mad_legacy_f32", func(a, b, c F32) F32 { return flush(legacyProduct(a, b)).Add(c) }).with(flushes),
	ternary("v_mad_f16", multiplyAddHalf).with(narrow|keepsHigh|flushes).also("v_madmk_f16", "v_madak_f16"),
	ternary("v_mac_f16", multiplyAddHalf).with(narrow | keepsHigh | flushes | accumulates),
	ternary("v_mad_legacy_f16", multiplyAddHalf).with(narrow | flushes),

	binary("v_min_f16", minimum[float32]).with(ordersNaNs|narrow).also("v_min_num_f16", "s_min_f16", "s_min_num_f16"),
	extremum("v_min_f32", 2, lesser[float32]).with(ordersNaNs).
		also("v_min_num_f32", "v_dual_min_f32", "v_dual_min_num_f32", "s_min_f32", "s_min_num_f32"),
	extremum("v_min_f64", 2, lesser[float64]).with(ordersNaNs).also("v_min_num_f64"),
	binary("v_max_f16", maximum[float32]).with(ordersNaNs|narrow).also("v_max_num_f16", "s_max_f16", "s_max_num_f16"),
	extremum("v_max_f32", 2, larger[float32]).with(ordersNaNs).
		also("v_max_num_f32", "v_dual_max_f32", "v_dual_max_num_f32", "s_max_f32", "s_max_num_f32"),
	extremum("v_max_f64", 2, larger[float64]).with(ordersNaNs).also("v_max_num_f64"),
	ternary("v_min3_f16", twice(minimum[float32])).with(ordersNaNs | narrow | keepsHigh).also("v_min3_num_f16"),
	extremum("v_min3_f32", 3, lesser[float32]).with(ordersNaNs).also("v_min3_num_f32"),
	ternary("v_max3_f16", twice(maximum[float32])).with(ordersNaNs | narrow | keepsHigh).also("v_max3_num_f16"),
	extremum("v_max3_f32", 3, larger[float32]).with(ordersNaNs).also("v_max3_num_f32"),
	ternary("v_minmax_f16", inTurn(minimum[float32], maximum[float32])).with(ordersNaNs | narrow).also("v_minmax_num_f16"),
	ternary("v_minmax_f32", inTurn(minimum[float32], maximum[float32])).with(ordersNaNs).also("v_minmax_num_f32"),
	ternary("v_maxmin_f16", inTurn(maximum[float32], minimum[float32])).with(ordersNaNs | narrow).also("v_maxmin_num_f16"),
	ternary("v_maxmin_f32", inTurn(maximum[float32], minimum[float32])).with(ordersNaNs).also("v_maxmin_num_f32"),
	ternary("v_med3_f16", floatMedian).with(ordersNaNs | narrow | keepsHigh).also("v_med3_num_f16"),
	ternary("v_med3_f32", floatMedian).with(ordersNaNs).also("v_med3_num_f32"),

	binary("v_minimum_f16", leastOrNaN).with(selects | narrow).also("s_minimum_f16"),
	binary("v_minimum_f32", leastOrNaN).with(selects).also("s_minimum_f32"),
	binary("v_minimum_f64", orNaN(lesser[float64])).with(selects),
	binary("v_maximum_f16", mostOrNaN).with(selects | narrow).also("s_maximum_f16"),
	binary("v_maximum_f32", mostOrNaN).with(selects).also("s_maximum_f32"),
	binary("v_maximum_f64", orNaN(larger[float64])).with(selects),
	ternary("v_minimum3_f16", twice(leastOrNaN)).with(selects | narrow),
	ternary("v_minimum3_f32", twice(leastOrNaN)).with(selects),
	ternary("v_maximum3_f16", twice(mostOrNaN)).with(selects | narrow),
	ternary("v_maximum3_f32", twice(mostOrNaN)).with(selects),
	ternary("v_minimummaximum_f16", inTurn(leastOrNaN, mostOrNaN)).with(selects | narrow),
	ternary("v_minimummaximum_f32", inTurn(leastOrNaN, mostOrNaN)).with(selects),
	ternary("v_maximumminimum_f16", inTurn(mostOrNaN, leastOrNaN)).with(selects | narrow),
	ternary("v_maximumminimum_f32", inTurn(mostOrNaN, leastOrNaN)).with(selects),

	unary("v_trunc_f16", rounded[float32](ir.TowardZero)).with(narrow).also("s_trunc_f16"),
	unary("v_trunc_f32", rounded[float32](ir.TowardZero)).also("s_trunc_f32"),
	unary("v_trunc_f64", rounded[float64](ir.TowardZero)),
	unary("v_floor_f16", rounded[float32](ir.Down)).with(narrow).also("s_floor_f16"),
	unary("v_floor_f32", rounded[float32](ir.Down)).also("s_floor_f32"),
	unary("v_floor_f64", rounded[float64](ir.Down)),
	unary("v_ceil_f16", rounded[float32](ir.Up)).with(narrow).also("s_ceil_f16"),
	unary("v_ceil_f32", rounded[float32](ir.Up)).also("s_ceil_f32"),
	unary("v_ceil_f64", rounded[float64](ir.Up)),
	unary("v_rndne_f16", rounded[float32](ir.NearestEven)).with(narrow).also("s_rndne_f16"),
	unary("v_rndne_f32", rounded[float32](ir.NearestEven)).also("s_rndne_f32"),
	unary("v_rndne_f64", rounded[float64](ir.NearestEven)),
	unary("v_fract_f16", fraction[float32](1-0x1p-11)).with(narrow),
	unary("v_fract_f32", fraction[float32](1-0x1p-24)),
	unary("v_fract_f64", fraction[float64](1-0x1p-53)),

	binary("v_ldexp_f16", func(x F32, n I32) F32 { return ldexp(x, clampTo(n, -pastHalves, pastHalves)) }).with(narrow),
	scaling[float32]("v_ldexp_f32"),
	scaling[float64]("v_ldexp_f64"),
	unary("v_frexp_mant_f16", frexpMantissa[float32]).with(narrow),
	unary("v_frexp_mant_f32", frexpMantissa[float32]),
	unary("v_frexp_mant_f64", frexpMantissa[float64]),
	unary("v_frexp_exp_i16_f16", frexpExponent[float32]).with(narrow),
	unary("v_frexp_exp_i32_f32", frexpExponent[float32]),
	unary("v_frexp_exp_i32_f64", frexpExponent[float64]),
}

// pastHalves is an exponent that takes any half out of its range, and to a
// finite single. MODE.FP16_OVFL must tell an overflow from an infinity.
const pastHalves = 64

// legacyProduct makes zero times anything zero, even an infinity or a NaN.
func legacyProduct(a, b F32) F32 {
	zero := a.Const(0)
	return ir.Select(a.Equal(zero).Or(b.Equal(zero)), zero, a.Mul(b))
}

// legacyFMA flushes a sum that is below the normal numbers when rounded to full precision, as twice the sum is.
func legacyFMA(a, b, c F32) F32 {
	zero := a.Const(0)
	sum, doubled := a.FMA(b, c), a.Add(a).FMA(b, c.Add(c))
	sum = ir.Select(doubled.Abs().Less(power(a, -125)), signOf(sum), sum)
	return ir.Select(a.Equal(zero).Or(b.Equal(zero)), zero.Add(c), sum)
}

// productForLighting gives the least float unless b is above that and c is positive.
func productForLighting(a, b, c F32) F32 {
	least := a.Const(-math.MaxFloat32)
	return ir.Select(least.Less(b).And(a.Const(0).Less(c)), legacyProduct(a, b), least)
}

func multiplyAdd(a, b, c F32) F32 { return flush(a.Mul(b)).Add(c) }

func multiplyAddHalf(a, b, c F32) F32 {
	return ir.FromHalf(flushHalf(ir.ToHalf(a.Mul(b), a.Builder().Rounding))).Add(c)
}

// fmaForHalf returns a*b + c for three halves, rounded to odd, so that
// rounding it to a half gives what rounding the exact value would.
func fmaForHalf(a, b, c F32) F32 {
	if a.Builder().Rounding != ir.NearestEven { // rounding twice in one direction does no harm
		return a.FMA(b, c)
	}
	product := a.Mul(b) // exact
	sum := product.Add(c)
	ofC := sum.Sub(product)
	lost := product.Sub(sum.Sub(ofC)).Add(c.Sub(ofC))
	towardZero := I32(sum).Add(shr(I32(sum).Xor(I32(lost)), 31))
	return ir.Select(a.Const(0).Less(lost.Abs()), F32(towardZero.Or(towardZero.Const(1))), sum)
}

// lesser and larger order two numbers, with -0 below +0.
func lesser[T ir.Real](a, b ir.Float[T]) ir.Float[T] {
	return orBits(ir.Select(a.Less(b), a, b), ir.Select(b.Less(a), b, a))
}

func larger[T ir.Real](a, b ir.Float[T]) ir.Float[T] {
	return andBits(ir.Select(a.Less(b), b, a), ir.Select(b.Less(a), a, b))
}

func minimum[T ir.Real](a, b ir.Float[T]) ir.Float[T] { return preferNumber(a, b, lesser) }
func maximum[T ir.Real](a, b ir.Float[T]) ir.Float[T] { return preferNumber(a, b, larger) }

// preferNumber is the rule of IEEE 754-2008's minNum and maxNum: a quiet NaN
// yields to the other operand, and a signalling one gives a quiet one.
func preferNumber[T ir.Real](a, b ir.Float[T], choose func(a, b ir.Float[T]) ir.Float[T]) ir.Float[T] {
	if a == b { // compilers canonicalise with max(x, x)
		return quiet(a)
	}
	b = ir.Select(isQuietNaN(b), a, b) // first, so that of two quiet NaNs a remains
	a = ir.Select(isQuietNaN(a), b, a)
	return orNaN(choose)(a, b)
}

// extremum applies [preferNumber] to some sources, of which usually none is a NaN.
func extremum[T ir.Real](mnemonic string, sources int, choose func(a, b ir.Float[T]) ir.Float[T]) def {
	return operation(mnemonic, func(l *lifter) ir.Float[T] {
		x := source[ir.Float[T]](l, 0)
		for i := 1; i < sources; i++ {
			y := source[ir.Float[T]](l, i)
			if x == y {
				x = quiet(x)
				continue
			}
			x = ir.Select(l.usually(x.Unordered(y).Not()), choose(x, y), preferNumber(x, y, choose))
		}
		return x
	})
}

// orNaN is the rule of IEEE 754-2019's minimum and maximum: any NaN gives a quiet one.
func orNaN[T ir.Real](choose func(a, b ir.Float[T]) ir.Float[T]) func(a, b ir.Float[T]) ir.Float[T] {
	return func(a, b ir.Float[T]) ir.Float[T] { return ir.Select(a.Unordered(b), a.Add(b), choose(a, b)) }
}

var leastOrNaN, mostOrNaN = orNaN(lesser[float32]), orNaN(larger[float32])

// floatMedian gives the minimum if any operand is a NaN.
func floatMedian(a, b, c F32) F32 {
	middle := larger(lesser(a, b), lesser(larger(a, b), c))
	return ir.Select(a.Unordered(b).Or(isNaN(c)), minimum(minimum(a, b), c), middle)
}

func rounded[T ir.Real](r ir.Rounding) func(ir.Float[T]) ir.Float[T] {
	return func(x ir.Float[T]) ir.Float[T] { return x.Round(r) }
}

// fraction stays below 1, which a small negative x would otherwise round to.
func fraction[T ir.Real](belowOne T) func(ir.Float[T]) ir.Float[T] {
	return func(x ir.Float[T]) ir.Float[T] {
		f, limit := x.Sub(x.Round(ir.Down)), x.Const(belowOne)
		return ir.Select(limit.Less(f), limit, f)
	}
}

// ldexp returns x·2ⁿ. Three normal powers of two span any n that matters. The
// largest step comes last, so an earlier one rounds only if the result is zero.
func ldexp[T ir.Real](x ir.Float[T], n I32) ir.Float[T] {
	f := layoutOf(x)
	var steps [3]I32
	for i := range steps {
		steps[i] = clampTo(n, int32(1-f.bias), int32(f.bias))
		n = n.Sub(steps[i])
	}
	for _, step := range []I32{steps[2], steps[1], steps[0]} {
		x = x.Mul(twoToThe[T](step))
	}
	return x
}

// scaling is ldexp, whose power of two is usually a normal number.
func scaling[T ir.Real](mnemonic string) def {
	return operation(mnemonic, func(l *lifter) ir.Float[T] {
		x, n := source[ir.Float[T]](l, 0), source[I32](l, 1)
		bias := layoutOf(x).bias
		usual := l.usually(plus(U32(n), bias-1).Less(l.U32(uint32(2 * bias))))
		return ir.Select(usual, x.Mul(twoToThe[T](n)), ldexp(x, n))
	})
}

// normalize scales a denormal x up, and says by how many binary places.
func normalize[T ir.Real](x ir.Float[T]) (scaled ir.Float[T], places I32) {
	const enough = 64
	tiny := isTiny(x)
	return ir.Select(tiny, x.Mul(power(x, enough)), x), I32(orZero(tiny, count(x.Value, enough)))
}

func isOrdinary[T ir.Real](x ir.Float[T]) Bool { return isFinite(x).And(x.Const(0).Less(x.Abs())) }

func frexpMantissa[T ir.Real](x ir.Float[T]) ir.Float[T] {
	scaled, _ := normalize(x)
	f, dwords := layoutOf(x), ir.Dwords(scaled)
	dwords[len(dwords)-1] = insert(top(scaled), count(x.Value, f.bias-1), f.exponentAt(), 31-f.exponentAt())
	return ir.Select(isOrdinary(x), ir.FromDwords[ir.Float[T]](dwords...), quiet(x))
}

func frexpExponent[T ir.Real](x ir.Float[T]) I32 {
	scaled, places := normalize(x)
	return ir.Select(isOrdinary(x), plus(exponent(scaled).Sub(places), 1-layoutOf(x).bias), places.Const(0))
}
