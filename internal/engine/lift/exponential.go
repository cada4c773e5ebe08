package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

var exponentialROM = scales{1, -23, -23, -36}.rom(exponentialCubics[:])

func exp2(x F32) F32 { return exponential(x, cubicSum.single) }

func exp2ForHalf(x F32) F32 { return exponential(x, cubicSum.oddSingle) }

func exponential(x F32, round func(cubicSum) F32) F32 {
	const fractionBits = 5 + offsetBits
	// A negative x is cut to fixed point and then complemented. Too small an x counts as +0.
	cut := ir.Select(x.Abs().Less(power(x, -24)), x.Const(0), x)
	size, sign := cut.Abs(), shr(I32(cut), 31)
	whole := size.Round(ir.Down)
	fraction := U32(size.Sub(whole).Mul(power(x, fractionBits)).Truncate().Xor(sign))
	offset := field(fraction, 0, offsetBits)

	c := lookUpCubic(exponentialROM, shr(fraction, offsetBits))
	line := c.constant.Add(multiply(c.linear, single(offset)))
	// Here it is the sum that is rounded, not the product. The bias puts every segment's between 1 and 2.
	bias := power(x, -4)
	curvature := c.cubic.FMA(single(andNot(offset, offset.Const(63))), c.quadratic.Add(bias)).Sub(bias)
	curve := multiply(curvature, square(offset, 18))
	y := timesTwoToThe(round(cubicSum{shr(line, 1), I32(curve), 8}), plus(whole.Truncate().Xor(sign), -29))

	y = ir.Select(x.Less(x.Const(128)), y, x.Mul(infinity(x)))
	return ir.Select(x.Less(x.Const(-126)), x.Const(0), y)
}

// The logarithm's ROM has a row for each half of a segment, and then those for arguments near 1.
const (
	aboveOneRows = 2 * len(logarithmCubics)
	belowOneRows = aboveOneRows + len(aboveOneCubics)
)

var logarithmROM = ir.NewROM(128, func(i int) ir.Row {
	var c coefficients
	switch {
	case i >= belowOneRows:
		c = belowOneCubics[min((i-belowOneRows)/2, 1)]
	case i >= aboveOneRows:
		c = aboveOneCubics[i-aboveOneRows]
	case i == 3:
		c = logarithmRefinement
	default:
		c = logarithmCubics[i/2]
	}
	row := scales{0, 0, -23, -45}.row(c)
	row[1] = c[1] << 8 // this product is cut and not rounded, which integers do better
	return row
})

// log2 has offsets of 18 bits. Near 1, where the result is small, the offset is the distance from 1, and the terms
// are scaled up with it to keep their precision.
func log2(x F32) F32 {
	const bits = 18
	k, fromOne := U32(x).Const, plus(U32(x), -bitsOfOne)
	above, below := fromOne.Less(k(1<<bits)), fromOne.Not().Less(k(1<<bits))
	near := above.Or(below)
	offset := ir.Select(below, negate(fromOne), field(U32(x), 0, bits))
	nearRow := shr(offset, bits-2).Add(ir.Select(below, k(uint32(belowOneRows)), k(uint32(aboveOneRows))))
	c := lookUpCubic(logarithmROM, ir.Select(near, nearRow, field(U32(x), bits-1, 6)))

	places := orZero(near, spareNibbles(offset, bits))
	scaled := offset.Shl(places)
	line := U32(c.linear).MulHigh(shl(scaled, 11))
	curvature := c.curvature(single(ir.Select(below, plus(offset, -1), shl(offset, 1).Not())))
	squared := single(shl(scaled, 10).MulHigh(shl(offset, 10)))
	curve := multiply(curvature, squared)

	// The fraction is in units of 2^-point.
	fraction := c.constant.Add(shr(line, 3)).Add(U32(shr(negate(I32(curve)), 5)))
	fraction = ir.Select(above, c.constant.Add(shl(line, 2)).Sub(curve), fraction)
	fraction = ir.Select(below, c.constant.Sub(line).Sub(productRoundedUp(curvature, squared.Mul(power(x, -3)))), fraction)
	point := ir.Select(above, k(35), ir.Select(below, k(34), k(30))).Add(places)
	// Below 1 the fraction is made negative, so that it cancels nothing of the whole part.
	whole := shr(I32(fromOne), singleFraction)
	borrows := oneIf(negative(fromOne))
	fraction = fraction.Sub(orZero(near.Not(), shl(borrows, 30)))

	y := sumRoundedDown(whole.Add(I32(borrows)), I32(fraction), I32(point))
	y = F32(U32(y).Add(oneIf(above.And(nonZero(offset)))))
	special := ir.Select(isTiny(x), x.Const(float32(math.Inf(-1))), x.Sqrt())
	return ir.Select(isPositiveNormal(x), y, special)
}

// spareNibbles returns by how many places, a multiple of four, x can be shifted up and still fit in a number of bits.
func spareNibbles(x U32, bits int) U32 {
	spare := plus(negate(exponent(single(x))), bits+126)
	return andNot(U32(clampTo(spare, 0, int32(bits))), x.Const(3))
}

// productRoundedUp takes a product of at most 22 bits.
func productRoundedUp(a, b F32) U32 {
	nearest := roundedProduct(a, b, a.Const(roundingBias))
	return U32(nearest.Truncate()).Add(oneIf(a.Const(0).Less(a.FMA(b, nearest.Neg()))))
}

// sumRoundedDown returns whole + fraction/2^point, rounded down. The two have the same sign.
func sumRoundedDown(whole, fraction, point I32) F32 {
	w := ir.FloatOf[float32](whole)
	nearest := ir.FloatOf[float32](fraction).FMA(twoToThe[float32](negate(point)), w)
	tooHigh := fraction.Less(nearest.Sub(w).Mul(twoToThe[float32](point)).Truncate())
	next := I32(nearest).Sub(shr(I32(nearest), 31).Or(whole.Const(1)))
	return ir.Select(tooHigh, F32(next), nearest)
}
