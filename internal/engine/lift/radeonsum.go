package lift

import (
	"math"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// How Radeon rounds dot products and matrix products of floats. docs/matrix.md says it in words, with sources.

// A dotUnit models the hardware's dot-product unit. It adds a few products to C at a time,
// and rounds to the result's format after each such step.
type dotUnit struct {
	*lifter
	elements elementType // those of A, which have the size and the range of B's
	result   format
	lanes    Bool // whose results count
}

// sum adds some terms to c. That and the result are singles, which hold a narrow number exactly.
func (u dotUnit) sum(route router, depth int, c F32) F32 {
	if u.mfma == FastMFMA {
		u.approximation = fastSums
		return route.values().chain(0, depth, c)
	}
	step := 32 / u.elements.bits
	if u.gpu.Matrix == target.RDNA4 {
		return u.inSteps(route.split(u.significand), depth, min(2*step, depth), u.addAsRDNA4, c)
	}
	usual, alignment := u.moderateSumAsRDNA3(route, depth, c)
	products := route.values().split(u.elements, u.elements, u.significand)
	moderate := ir.Usually(wasModerate(c, alignment), u.lanes)
	return ir.Select(moderate, usual, u.inSteps(products, depth, step, u.addAsRDNA3, c))
}

func (u dotUnit) inSteps(products splitTerms, depth, step int, add func([]splitProduct, F32) F32, c F32) F32 {
	for first := 0; first < depth; first += step {
		some := products.some(first, step, 1)
		special := u.special(some, c)
		c = ir.Select(isFinite(special), add(some, c), special)
	}
	return c
}

// factorNaN is the result when a factor is a NaN. Its payload is cut from below to fit the format.
func (u dotUnit) factorNaN() F32 {
	return F32(u.U32(map[format]uint32{singles: 0xffc00a3d, halves: 0xffc7a000, brains: 0xfffd0000}[u.result]))
}

func (u dotUnit) significand(t elementType, x F32) F32 {
	return ir.Select(isNaN(x), u.factorNaN(), t.significand(x))
}

// special is the result of a step if that is not finite because an operand is not. Of several NaNs a factor's wins,
// then that of an invalid sum of products, and then C's. With 8-bit factors, any invalid operation gives a factor's.
func (u dotUnit) special(products []splitProduct, c F32) F32 {
	sum := products[0].b.Mul(products[0].a)
	for _, p := range products[1:] {
		sum = p.b.FMA(p.a, sum)
	}
	if u.elements.bits == 8 {
		invalid := isNaN(sum.Add(ir.Select(isNaN(c), c.Const(0), c)))
		sum = ir.Select(invalid, u.factorNaN(), sum)
	}
	return sum.Add(c)
}

// guardBits is how many more bits C keeps than a product.
const guardBits = 2

// sizeOfAddend returns |c|.
func sizeOfAddend(c F32) alignedSum {
	e := exponent(c).Max(I32(count(c.Value, 1)))
	significand := I32(c.Abs()).Sub(shl(plus(e, -1), singleFraction))
	return alignedSum{shl(significand, keptBits+guardBits-singleFraction), plus(e, -127-guardBits)}
}

// leastExponent is that of the least normal C.
func (u dotUnit) leastExponent() int32 {
	if u.result == halves {
		return int32(1 - binary16.bias)
	}
	return int32(1 - bfloat16.bias)
}

// alignment is the exponent at which a step adds.
func (u dotUnit) alignment(products []splitProduct, c alignedSum) I32 {
	if u.result == halves {
		c.exponent = c.exponent.Max(c.exponent.Const(u.leastExponent() - guardBits))
	}
	return largestExponent(products).Max(c.exponent)
}

// addAsRDNA3 cuts each magnitude. It negates a product whose sign is not C's by its complement, which is one unit too
// little even if the product is zero.
func (u dotUnit) addAsRDNA3(products []splitProduct, c F32) F32 {
	size := sizeOfAddend(flush(c))
	e := u.alignment(products, size)
	units := size.at(e)
	for _, p := range products {
		value := p.b.Mul(p.a)
		opposed := shr(I32(value).Xor(I32(c)), 31)
		units = units.Add(alignedSum{value.Abs().Truncate(), p.exponent}.at(e).Xor(opposed))
	}
	sum := alignedSum{withSignOf(c, units), e}
	if u.result == halves {
		return u.roundToHalf(sum)
	}
	// It flushes what is tiny after rounding to 24 bits. Doubled, that cannot round up to a normal number.
	rounded := ir.FloatOf[float32](sum.units)
	tiny := u.scale(rounded.Add(rounded), e).Abs().Less(power(c, -125))
	return u.cutToResult(ir.Select(tiny, c.Const(0), u.scale(rounded, e)))
}

// addAsRDNA4 first sums the products of each dword by themselves. Every alignment rounds down.
func (u dotUnit) addAsRDNA4(products []splitProduct, c F32) F32 {
	size := sizeOfAddend(c)
	e := u.alignment(products, size)
	// A C that is shifted out whole is dropped, unless a unit is as small as the least normal number.
	dropped := isZero(size.at(e)).And(greater(e, e.Const(u.leastExponent()+keptBits)))
	units := ir.Select(dropped, e.Const(0), alignedSum{withSignOf(c, size.units), size.exponent}.at(e))
	for group := range slices.Chunk(products, 32/u.elements.bits) {
		sum := alignedSum{e.Const(0), largestExponent(group)}
		for _, p := range group {
			sum.units = sum.units.Add(p.exact().at(sum.exponent))
		}
		units = units.Add(sum.at(e))
	}

	switch {
	case u.result == halves:
		return u.roundToHalf(alignedSum{units, e})
	case u.elements.wide(): // a denormal result must not be rounded twice
		exact := ir.FloatOf[float64](units).Mul(twoToThe[float64](plus(e, -keptBits)))
		return u.cutToResult(plusZero(ir.Narrow(exact)))
	}
	return u.scale(ir.FloatOf[float32](units), e)
}

func withSignOf(x F32, n I32) I32 {
	sign := shr(I32(x), 31)
	return n.Xor(sign).Sub(sign)
}

// plusZero changes only -0.
func plusZero(x F32) F32 { return x.Add(x.Const(0)) }

// scale returns the value of a number of units.
func (u dotUnit) scale(units F32, exponent I32) F32 {
	x, n := units.Mul(power(units, -keptBits-guardBits)), plus(exponent, guardBits)
	if u.elements.wide() {
		excess := clampTo(plus(n, -127), 0, 127)
		x, n = x.Mul(twoToThe[float32](excess)), n.Min(n.Const(127))
	}
	return x.Mul(twoToThe[float32](n))
}

func (u dotUnit) cutToResult(x F32) F32 {
	if u.result == brains {
		return F32(U32(x).And(u.U32(math.MaxUint16 << 16)))
	}
	return x
}

// roundToHalf rounds only once, since a sum that is too long for a single is first rounded to odd.
func (u dotUnit) roundToHalf(sum alignedSum) F32 {
	const excess = 7
	exact, odd := ir.FloatOf[float32](sum.units), singleToOdd(sum.units, excess)
	x := u.scale(ir.Select(exact.Abs().Less(power(exact, 24)), exact, odd), sum.exponent)
	return plusZero(ir.FromHalf(ir.ToHalf(u.clampToHalves(x), ir.NearestEven)))
}
