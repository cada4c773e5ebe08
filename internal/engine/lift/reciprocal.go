package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// Reciprocals and square roots. Singles and doubles share the cubics, and a double gets their sum unrounded.

// A reduced argument is m·2ⁿ, where m lies in a table's range.
type reduced struct {
	segment, offset U32 // of m
	exponent        I32 // n
}

// reduce takes a positive normal x, and a table with 2^bits segments for each of 2^span binades. The bits above the
// segment's are left in it.
func reduce[T ir.Real](x ir.Float[T], bits, span int) reduced {
	f := layoutOf(x)
	unbiased, offsetAt := plus(top(x), -f.bias<<f.exponentAt()), f.exponentAt()-bits-offsetBits
	offset := shl(top(x), -offsetAt)
	if x.Type() == ir.B64 {
		offset = offset.Or(shr(U64(x).Lo(), 32+offsetAt))
	}
	return reduced{
		segment:  shr(unbiased, f.exponentAt()-bits),
		offset:   field(offset, 0, offsetBits),
		exponent: shr(I32(unbiased), f.exponentAt()+span),
	}
}

var (
	reciprocalROM     = scales{4, -20, -15, -39}.rom(reciprocalCubics[:])
	reciprocalRootROM = scales{5, -19, -14, -38}.rom(reciprocalRootCubics[:])
	rootROM           = scales{4, -21, -15, -38}.rom(rootCubics[:])
)

// convexTerm is the term in offset² of these three, whose curvature lessens along each segment.
func (c cubic) convexTerm(offset U32) I32 {
	at := single(andNot(offset.Const(^uint32(15)), offset)) // the complement of the top 20 bits
	return I32(multiply(c.curvature(at), square(offset, 17)))
}

// reciprocalSum is 2²⁹/m.
func reciprocalSum(m reduced) cubicSum {
	c := lookUpCubic(reciprocalROM, m.segment)
	line := c.constant.Sub(multiply(c.linear, single(m.offset)))
	return cubicSum{shr(line, 1), c.convexTerm(m.offset), 6}
}

// reciprocalRootSum is 2²⁹/√m. The linear term has an offset of its own.
func reciprocalRootSum(m reduced, linearOffset U32) cubicSum {
	c := lookUpCubic(reciprocalRootROM, m.segment)
	line := c.constant.Sub(multiply(c.linear, single(linearOffset)))
	return cubicSum{shr(line, 2), c.convexTerm(m.offset), 7}
}

// rootSum is 2²⁸·√m.
func rootSum(m reduced) cubicSum {
	c := lookUpCubic(rootROM, m.segment)
	line := c.constant.Add(multiply(c.linear, single(m.offset)))
	return cubicSum{shr(line, 1), negate(c.convexTerm(m.offset)), 7}
}

// binade returns x without its fraction: a power of two, a zero or an infinity.
func binade[T ir.Real](x ir.Float[T]) ir.Float[T] { return andBits(x, infinity(x).Neg()) }

func reciprocal(x F32) F32 {
	y := reciprocalSum(reduce(x, 5, 0)).single().Mul(power(x, -30)).Div(binade(x))
	return ir.Select(isNaN(x), quiet(x), y)
}

func reciprocalRoot(x F32) F32 {
	m := reduce(x, 5, 1)
	y := timesTwoToThe(reciprocalRootSum(m, m.offset).single(), m.exponent.Const(-30).Sub(m.exponent))
	return ir.Select(isPositiveNormal(x), y, dividedReciprocal(roundedRoot(x)))
}

func root(x F32) F32 {
	m := reduce(x, 4, 1)
	y := timesTwoToThe(rootSum(m).single(), plus(m.exponent, -29))
	return ir.Select(isPositiveNormal(x), y, roundedRoot(x))
}

func dividedReciprocal(x F32) F32 { return x.Const(1).Div(x) }

func roundedRoot(x F32) F32 { return flush(x).Sqrt() }

// dividedReciprocalRoot divides first, because the root then halves that error. The numerator keeps the quotient
// normal; it overflows only for the least normal x.
func dividedReciprocalRoot(x F32) F32 {
	y := x.Const(4).Div(x).Sqrt().Mul(x.Const(0.5))
	y = F32(U32(y).Min(U32(power(x, 63))))
	special := ir.Select(isTiny(x), orBits(signOf(x), infinity(x)), invalid(x))
	return ir.Select(power(x, -126).LessEqual(x), y, special)
}

// centred returns a sum as a double. Its constant then has one more bit, which is set unless the segment is exempt.
func (s cubicSum) centred(exempt Bool) F64 {
	s.coarse = ir.Select(exempt, s.coarse, plus(s.coarse, 4))
	return s.double()
}

func fractionOf(x F64) U64 { return U64(x).And(U64(x).Const(1<<layoutOf(x).fraction - 1)) }

// offPowerOfTwo steps y down if m was cut to 1 from a little more, so that only a power of two gives a power of two.
func offPowerOfTwo(y, x F64, segment, offset U32) F64 {
	cut := isZero(segment.Or(offset)).And(nonZero(fractionOf(x))).And(isFinite(y))
	return ir.Select(cut, F64(plus(U64(y), -1)), y)
}

func doubleReciprocal(x F64) F64 {
	normal, places := normalize(x)
	m := reduce(normal, 5, 0)
	segment := field(m.segment, 0, 5)
	scaled := func(y F64) F64 { return y.Div(binade(normal)).Mul(twoToThe[float64](places)) }

	y := scaled(reciprocalSum(m).centred(isZero(segment)).Mul(power(x, -30)))
	y = offPowerOfTwo(y, normal, segment, m.offset)
	belowPower := isZero(fractionOf(F64(plus(U64(normal), 1))))
	y = ir.Select(belowPower, F64(plus(U64(scaled(x.Const(0.5))), 1)), y)
	return ir.Select(isNaN(x), quiet(x), y)
}

func isPositiveFinite(x F64) Bool { return x.Const(0).Less(x).And(x.Less(infinity(x))) }

func doubleReciprocalRoot(x F64) F64 {
	normal, places := normalize(x)
	m := reduce(normal, 5, 1)
	segment := field(m.segment, 0, 5)
	// In the last segment of a binade, two bits of the offset do not reach the multiplier.
	linearOffset := ir.Select(segment.Equal(segment.Const(31)), andNot(m.offset, segment.Const(0x30)), m.offset)

	y := reciprocalRootSum(m, linearOffset).centred(isZero(segment))
	y = y.Mul(twoToThe[float64](plus(shr(places, 1).Sub(m.exponent), -30)))
	y = offPowerOfTwo(y, normal, field(m.segment, 0, 6), m.offset)
	special := ir.Select(x.Less(x.Const(0)), invalid(x), x.Const(1).Div(x))
	return ir.Select(isPositiveFinite(x), y, special)
}

func doubleRoot(x F64) F64 {
	normal, places := normalize(x)
	m := reduce(normal, 4, 1)
	y := rootSum(m).centred(field(m.segment, 0, 4).Equal(m.segment.Const(15)))
	y = y.Mul(twoToThe[float64](plus(m.exponent.Sub(shr(places, 1)), -29)))
	return ir.Select(isPositiveFinite(x), y, ir.Select(x.Less(x.Const(0)), invalid(x), quiet(x)))
}
