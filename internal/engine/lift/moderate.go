package lift

import (
	"cmp"
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Most of the work of rounding as the hardware does is for operands that are huge, tiny or not finite. The others are
// called moderate. Their products are exact singles, and no sum of them overflows or is denormal, so the same bits
// can be had in a third of the steps. Each rounding takes that way where it can.

const (
	// A moderate factor is zero, or lies from 2^-moderateRange up to 2^moderateRange.
	moderateRange = 32
	// A moderate C is zero, or at least 2^leastModerateSum. A step must align below greatestAlignment.
	leastModerateSum, greatestAlignment = -60, 2 * moderateRange
	// exponentOfImmoderate is so high that even a product with zero aligns above that.
	exponentOfImmoderate = -2 * exponentOfZero
)

func (t elementType) isModerate(x F32) Bool {
	if !t.wide() {
		return isFinite(x)
	}
	return isZeroOrAtLeast(x, -moderateRange).And(x.Abs().Less(power(x, moderateRange)))
}

// isZeroOrAtLeast compares |x| with 2ⁿ. A NaN counts as greater.
func isZeroOrAtLeast(x F32, n int) Bool {
	size := U32(x.Abs())
	return atLeast(plus(size, -1), size.Const(math.Float32bits(float32(math.Ldexp(1, n)))-1))
}

// markedExponent is [elementType.exponent] for a moderate element. It has the type of the element only to be routed.
func (t elementType) markedExponent(x F32) F32 {
	e := t.exponent(x)
	return F32(ir.Select(t.isModerate(x), e, e.Const(exponentOfImmoderate)))
}

// wasModerate reports whether a sum was, given its first C and the greatest alignment of its steps.
func wasModerate(c F32, alignment I32) Bool {
	return isZeroOrAtLeast(c, leastModerateSum).And(alignment.Less(alignment.Const(greatestAlignment)))
}

// unitsPerOne returns the factor that counts a number in the units of an [alignedSum].
func unitsPerOne(exponent I32) F32 {
	return F32(shl(exponent.Const(keptBits+127).Sub(exponent), singleFraction))
}

// unitOf is the reciprocal of that. It is zero for an exponent of -103.
func unitOf(exponent I32) F32 { return F32(shl(plus(exponent, 127-keptBits), singleFraction)) }

// moderateAlignedSums is [alignedSums] for moderate operands. It also returns the greatest alignment.
func moderateAlignedSums(s shape, a, b fragment, c F32) (sum F32, greatest I32) {
	const leastAlignment = -70 // below that of any product but zero
	step, values := alignedStep(s, a), termsOf(a.factor, b.factor)
	ofA, ofB := pairs(a.converted(elementType.markedExponent)), pairs(b.converted(elementType.markedExponent))
	sumOf := func(first, number, stride int, e I32) alignedSum {
		e = e.Max(e.Const(leastAlignment))
		term := func(i int) I32 {
			x, y := values(first + i*stride)
			return y.Mul(x).Mul(unitsPerOne(e)).Truncate()
		}
		return alignedSum{combineAll(number, term, I32.Add), e}
	}

	for first := 0; first < s.depth; first += step {
		// This has the greatest exponent of the even terms, and that of the odd ones.
		both := combineAll(step/2, func(i int) pair { return ofB.at(first/2 + i).Add(ofA.at(first/2 + i)) }, pair.Max)
		var products alignedSum
		if a.elements.bits == 8 {
			products = sumOf(first, step/2, 2, field(I32(both), 0, 16)).add(sumOf(first+1, step/2, 2, shr(I32(both), 16)))
			c = products.unlessTooSmall(c)
		} else {
			products = sumOf(first, step, 1, shr(I32(both.Max(pair(shl(I32(both), 16)))), 16))
		}
		var alignment I32
		c, alignment = products.addToModerate(c)
		greatest = cmp.Or(greatest, alignment).Max(alignment)
	}
	return c, greatest
}

// addToModerate is [alignedSum.addTo] in a dword, with c's leading one at most in bit 29. Where x then loses bits,
// the total has more than a single holds, so it only matters whether those that the hardware keeps are all zero.
func (x alignedSum) addToModerate(c F32) (sum F32, alignment I32) {
	const leadingBit = 29
	e := x.exponent.Max(plus(unbiased(c), keptBits-leadingBit))
	places := U32(e.Sub(x.exponent)).Min(count(c.Value, 31))
	total := c.Mul(unitsPerOne(e)).Round(ir.Down).Truncate().Add(x.units.Shr(places))

	// It keeps three more bits of a total below 2²⁹, two of one below 2³⁰, and otherwise one.
	lost, size := U32(shl(x.units, 1)).Shl(places.Not()), U32(total.Xor(shr(total, 31)))
	kept := lost.Shr(plus(shr(size, leadingBit), 32-3))
	return ir.FloatOf[float32](total.Or(I32(kept.Min(kept.Const(1))))).Mul(unitOf(e)), e
}

// exponentOfStep returns the greater of the [elementType.markedExponent]s of two products.
func (u dotUnit) exponentOfStep(route router, depth, first int) I32 {
	if depth > 2 || u.elements.wide() {
		exponents := route(elementType.markedExponent)
		return combineAll(2, func(i int) I32 {
			a, b := exponents(first + i)
			return I32(b).Add(I32(a))
		}, I32.Max)
	}

	// No other sum shares these elements, so it costs less to look at the products. One that is not finite
	// has a factor whose exponent is immoderate as it is.
	inPlace := func(x F32) U32 {
		return U32(x).And(u.U32(0xff << singleFraction)).Max(U32(power(x, 1-u.elements.bias)))
	}
	both := combineAll(2, func(i int) U32 {
		a, b := route.values()(first + i)
		return orZero(b.Mul(a).Equal(a.Const(0)).Not(), inPlace(a).Add(inPlace(b)))
	}, U32.Max)
	return plus(I32(shr(both, singleFraction)), -2*127)
}

// moderateSumAsRDNA3 is a run of [dotUnit.addAsRDNA3] for moderate operands. It also returns the greatest alignment.
func (u dotUnit) moderateSumAsRDNA3(route router, depth int, c F32) (sum F32, greatest I32) {
	values := route.values()
	least := int32(keptBits - 127) // at which a sum of zeros becomes zero, as the hardware flushes it
	if u.result == halves {
		least = u.leastExponent() - guardBits
	}
	for first := 0; first < depth; first += 2 {
		e := u.exponentOfStep(route, depth, first).Max(I32(u.U32(uint32(least)))).Max(plus(unbiased(c), -guardBits))
		greatest = cmp.Or(greatest, e).Max(e)

		// With c's sign in the scale, the products that oppose c are the negative ones.
		scale := orBits(unitsPerOne(e), signOf(c))
		units := c.Mul(scale).Truncate()
		for k := first; k < first+2; k++ {
			a, b := values(k)
			product := b.Mul(a).Mul(scale)
			units = units.Add(product.Truncate().Add(shr(I32(product), 31)))
		}
		if u.result == halves {
			c = u.roundToHalf(alignedSum{withSignOf(c, units), e})
		} else {
			c = u.cutToResult(ir.FloatOf[float32](units).FMA(orBits(unitOf(e), signOf(c)), c.Const(0)))
		}
	}
	return c, greatest
}
