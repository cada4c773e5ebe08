package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// CDNA3 and Radeon add products of narrow floats in fixed point, aligned to the largest sum of two exponents.

// keptBits is how many bits of a product survive below the exponent to which it is aligned.
const keptBits = 24

// exponentOfZero is so low that a product with zero never decides an alignment.
const exponentOfZero = -1000

// ownExponent is the exponent in an element's own format, in which a denormal has the least. An infinity or a NaN has
// that of the greatest single.
func (t elementType) ownExponent(x F32) I32 { return clampTo(unbiased(x), int32(1-t.bias), 127) }

// exponent is what an element contributes to the alignment.
func (t elementType) exponent(x F32) I32 {
	e := t.ownExponent(x)
	return ir.Select(x.Equal(x.Const(0)), e.Const(exponentOfZero), e)
}

// significand is scaled so that the product of two counts the units of an [alignedSum].
func (t elementType) significand(x F32) F32 {
	return x.Mul(twoToThe[float32](plus(negate(t.ownExponent(x)), 1))).Mul(power(x, keptBits/2-1))
}

// A splitProduct is a·b × 2^(exponent-keptBits).
type splitProduct struct {
	a, b     F32
	exponent I32
}

// splitTerms gives term k of a sum.
type splitTerms func(k int) splitProduct

// A router gives each lane the terms that it needs, once a function has been applied to each element of A and of B.
// That happens where the elements lie, and so only once for each.
type router func(f func(t elementType, x F32) F32) terms[float32]

func (route router) values() terms[float32] {
	return route(func(_ elementType, x F32) F32 { return x })
}

func (route router) split(significand func(elementType, F32) F32) splitTerms {
	significands := route(significand)
	exponents := route(func(t elementType, x F32) F32 { return F32(t.exponent(x)) }) // routing only moves the bits
	return func(k int) splitProduct {
		a, b := significands(k)
		ofA, ofB := exponents(k)
		return splitProduct{a, b, I32(ofB).Add(I32(ofA))}
	}
}

// split is like [router.split], but leaves that work to each sum. It suits a sum that is seldom needed.
func (t terms[T]) split(ofA, ofB elementType, significand func(elementType, F32) F32) splitTerms {
	return router(func(f func(elementType, F32) F32) terms[float32] {
		return func(k int) (_, _ F32) {
			a, b := t(k)
			return f(ofA, F32(a)), f(ofB, F32(b))
		}
	}).split(significand)
}

// some returns a number of terms, a stride apart.
func (t splitTerms) some(first, number, stride int) []splitProduct {
	return tabulate(number, func(i int) splitProduct { return t(first + i*stride) })
}

// An alignedSum is a number in fixed point: units × 2^(exponent-keptBits). A unit is the value of its last place.
type alignedSum struct{ units, exponent I32 }

func (p splitProduct) exact() alignedSum { return alignedSum{p.b.Mul(p.a).Truncate(), p.exponent} }

func largestExponent(products []splitProduct) I32 {
	e := products[0].exponent
	for _, p := range products[1:] {
		e = e.Max(p.exponent)
	}
	return e
}

// at returns the units of x at an exponent that is no less than its own, rounded down.
func (x alignedSum) at(exponent I32) I32 {
	places := U32(exponent.Sub(x.exponent))
	return x.units.Shr(places.Min(places.Const(31)))
}

func unbiased[T ir.Real](x ir.Float[T]) I32 { return plus(exponent(x), -layoutOf(x).bias) }

// unbiasedExponent returns x's exponent, or least if that is more.
func unbiasedExponent[T ir.Real](x ir.Float[T], least int32) I32 {
	e := unbiased(x)
	return e.Max(e.Const(least))
}
