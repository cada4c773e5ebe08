package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/ir"
)

// The hardware only approximates these, to 1 ULP in single precision. Ours are
// inside that bound, though not the same bits. In single precision all but the
// sine and cosine flush denormals, whatever MODE says.
var transcendentalDefs = []def{
	estimate("v_rcp_f16", reciprocal[float32]).with(narrow).also("v_s_rcp_f16"),
	estimate("v_rcp_f32", reciprocal[float32]).with(flushes).also("v_rcp_iflag_f32", "v_s_rcp_f32"),
	estimate("v_rcp_f64", reciprocal[float64]),
	estimate("v_sqrt_f16", F32.Sqrt).with(narrow).also("v_s_sqrt_f16"),
	estimate("v_sqrt_f32", func(x F32) F32 { return flush(x).Sqrt() }).also("v_s_sqrt_f32"),
	estimate("v_sqrt_f64", F64.Sqrt),
	estimate("v_rsq_f16", func(x F32) F32 { return reciprocal(x.Sqrt()) }).with(narrow).also("v_s_rsq_f16"),
	estimate("v_rsq_f32", reciprocalRoot).also("v_s_rsq_f32"),
	estimate("v_rsq_f64", func(x F64) F64 { return reciprocal(x.Sqrt()) }),
	estimate("v_exp_f16", exp2OfHalf).with(narrow).also("v_s_exp_f16"),
	estimate("v_exp_f32", exp2).also("v_exp_legacy_f32", "v_s_exp_f32"),
	estimate("v_log_f16", log2).with(narrow).also("v_s_log_f16"),
	estimate("v_log_f32", log2).also("v_log_legacy_f32", "v_s_log_f32"),
	estimate("v_sin_f16", sine).with(narrow), estimate("v_sin_f32", sine),
	estimate("v_cos_f16", cosine).with(narrow), estimate("v_cos_f32", cosine),
	operation("v_trig_preop_f64", twoOverPiSegment).with(roundsToNearest),
}

func estimate[T ir.Real](mnemonic string, f func(ir.Float[T]) ir.Float[T]) def {
	how := approximation("within 1 ULP of the true value; the hardware's estimate has other bits")
	if _, double := any(T(0)).(float64); double {
		how = "good to the last bits, where the hardware's estimate has about 23 good ones"
	}
	return unary(mnemonic, f).with(roundsToNearest).approximately(how)
}

func reciprocal[T ir.Real](x ir.Float[T]) ir.Float[T] { return x.Const(1).Div(x) }

// reciprocalRoot divides first, because the root then halves that error. The
// numerator keeps the quotient normal; it overflows only for the least normal x.
func reciprocalRoot(x F32) F32 {
	root := x.Const(4).Div(x).Sqrt().Mul(x.Const(0.5))
	root = F32(U32(root).Min(U32(power(x, 63))))
	special := ir.Select(isTiny(x), orBits(signOf(x), infinity(x)), invalid(x))
	return ir.Select(power(x, -126).LessEqual(x), root, special)
}

// polynomial takes its coefficients from the constant term up. Those below are
// minimax fits of the relative error, each refitted as the lower ones were rounded.
func polynomial(x F32, coefficients ...float32) F32 {
	if len(coefficients) == 1 {
		return x.Const(coefficients[0])
	}
	return polynomial(x, coefficients[1:]...).FMA(x, x.Const(coefficients[0]))
}

// roundingBias rounds a small number that is added to it, and leaves that integer in the sum's low bits.
const roundingBias = 0x1.8p23

func exp2(x F32) F32 {
	biased := x.Add(x.Const(roundingBias))
	rest := x.Sub(biased.Sub(x.Const(roundingBias)))
	y := polynomial(rest, 1, 0.693147182, 0.240226477, 0.0555035956, 0.00961850025, 0.00133909716, 0.000153289249)
	y = F32(U32(y).Add(shl(U32(biased), 23)))
	y = ir.Select(x.Less(x.Const(128)), y, x.Mul(infinity(x)))
	return ir.Select(x.Less(x.Const(-126)), x.Const(0), y)
}

func exp2OfHalf(x F32) F32 {
	return exp2(ir.Select(isFinite(x).And(x.Const(pastHalves).Less(x)), x.Const(pastHalves), x))
}

func log2(x F32) F32 {
	const log2eHigh, log2eLow = 1.44269502, 1.92596299e-08
	// x = 2ⁿ(1+f), with 1+f between √½ and √2.
	n := shr(I32(x).Sub(I32(x.Const(math.Sqrt2/2))), 23)
	f := F32(I32(x).Sub(shl(n, 23))).Sub(x.Const(1))
	tail := polynomial(f, log2eLow, -0.721347332, 0.480898172, -0.360698223, 0.288573325,
		-0.239585996, 0.204457864, -0.191166341, 0.187187165, -0.111010306)
	y := f.FMA(x.Const(log2eHigh), f.Mul(tail)).Add(ir.FloatOf[float32](n))

	y = ir.Select(x.Less(infinity(x)), y, x)
	special := ir.Select(isTiny(x), x.Const(float32(math.Inf(-1))), invalid(x))
	return ir.Select(power(x, -126).LessEqual(x), y, special)
}

// sine and cosine take turns, not radians.
func sine(x F32) F32 { return ir.Select(x.Equal(x.Const(0)), x, sineAhead(x, 0)) }

func cosine(x F32) F32 { return sineAhead(x, 1) }

// sineAhead returns the sine of x turns and a number of quarter turns.
func sineAhead(x F32, quarters int) F32 {
	const twoPiHigh, twoPiLow = 6.28318548, -1.7484556e-07
	x = x.Sub(x.Round(ir.NearestEven))
	biased := x.FMA(x.Const(4), x.Const(roundingBias))
	r := biased.Sub(x.Const(roundingBias)).FMA(x.Const(-0.25), x) // exact, and within an eighth
	square := r.Mul(r)
	sin := r.FMA(x.Const(twoPiHigh), r.Mul(polynomial(square, twoPiLow, -41.3416748, 81.5942307, -75.465744)))
	cos := polynomial(square, 1, -19.7392082, 64.9391403, -85.4229202, 58.5449142)

	quadrant := plus(U32(biased), quarters)
	y := ir.Select(hasBit(quadrant, 0), cos, sin)
	return ir.Select(hasBit(quadrant, 1), x.Const(0).Sub(y), y)
}

// twoOverPi holds the 1201 bits after the point that the hardware has.
var twoOverPi = []uint32{
	0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561,
	0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
	0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f,
	0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b,
	0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b0000, 0, 0, 0,
}

// twoOverPiSegment returns one 53-bit piece of 2/π. It skips the bits whose
// product with x is whole turns, and is scaled up where x is close to overflow.
func twoOverPiSegment(l *lifter) F64 {
	x, segment := source[F64](l, 0), source[U32](l, 1)
	const segmentBits, firstSkipped, firstScaled = 53, 1077, 1968
	k, e := segment.Const, U32(exponent(x))
	skipped := field(segment, 0, 5).Mul(k(segmentBits)).Add(subSat(e, k(firstSkipped)))

	first := shr(skipped, 5).Min(k(uint32(len(twoOverPi) - 3)))
	words := tabulate(3, func(i int) U32 { return l.lookUp(twoOverPi, plus(first, i)) })
	at := func(i int) U32 { return words[i].Shl(skipped).Or(shr(words[i+1], 1).Shr(skipped.Not())) }

	bits := unsignedToDouble(at(0)).FMA(power(x, segmentBits-32), unsignedToDouble(shr(at(1), 64-segmentBits)))
	scale := orZero(atLeast(e, k(firstScaled)), k(128)).Sub(plus(skipped, segmentBits))
	return ldexp(bits, I32(scale))
}
