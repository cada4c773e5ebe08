package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// How Instinct's matrix cores round sums of narrow floats. docs/matrix.md says it in words, with sources.

// pairwiseSums is CDNA2's rounding. The products of each lane's items are
// summed as a tree and then added to C. Every step rounds, and flushes denormals.
func pairwiseSums(s shape, t elementType, products terms[float32]) func(n int, c F32) F32 {
	flush := flush[float32]
	if !t.wide() { // the products are exact, and no sum of them is denormal
		flush = identity[F32]
	}
	var tree func(n, first, size int) F32
	tree = func(n, first, size int) F32 {
		if size > 2 || size == 2 && t.wide() {
			return flush(tree(n, first, size/2).Add(tree(n, first+size/2, size/2)))
		}
		a, b := products(n, first)
		switch {
		case t.wide():
			return flush(b.FMA(a, a.Const(0)))
		case size == 1:
			return b.Mul(a)
		}
		return b.FMA(a, tree(n, first+1, 1))
	}
	return func(n int, c F32) F32 {
		c = flushToPlusZero(layoutOf(c), c)
		for first := 0; first < s.depth; first += s.inputItems() {
			c = flush(c.Add(tree(n, first, s.inputItems())))
		}
		return c
	}
}

// flushToPlusZero is [flushAs], but forgets the sign.
func flushToPlusZero(f layout, x F32) F32 {
	return ir.Select(x.Abs().Less(power(x, 1-f.bias)), x.Const(0), x)
}

// alignedSums is CDNA3's rounding, for elements of a number of bits. It takes
// 16 bytes of a row at a time, and rounds to an F32 once for each such step.
func alignedSums(s shape, bits int, route router) func(n int, c F32) F32 {
	step, values, products := min(s.depth, 128/bits), route.values(), route.split(elementType.significand)
	return func(n int, c F32) F32 {
		for first := 0; first < s.depth; first += step {
			var result F32
			if bits == 8 {
				even, odd := sumProducts(products.some(n, first, step/2, 2)), sumProducts(products.some(n, first+1, step/2, 2))
				sum := even.add(odd)
				tooSmall := unbiasedExponent(c, -126).Less(plus(sum.exponent, -keptBits-1))
				result = sum.addTo(ir.Select(tooSmall, c.Const(0), c))
			} else {
				result = sumProducts(products.some(n, first, step, 1)).addTo(c)
			}

			// Scaled down, the plain sum is finite unless C or a product by itself is not.
			down := power(c, -8)
			plain := c.Mul(down)
			for k := first; k < first+step; k++ {
				a, b := values(n, k)
				plain = b.Mul(a).FMA(down, plain)
			}
			c = ir.Select(isFinite(plain), result, ir.Select(isNaN(plain), invalid(plain), plain))
		}
		return c
	}
}

// sumProducts aligns some terms to the largest exponent among them, and cuts each toward zero.
func sumProducts(products []splitProduct) alignedSum {
	e := largestExponent(products)
	units := e.Const(0)
	for _, p := range products {
		units = units.Add(p.b.Mul(p.a).Mul(alignment[float32](p.exponent.Sub(e))).Truncate())
	}
	return alignedSum{units, e}
}

// add rounds the one with the lower exponent down.
func (x alignedSum) add(y alignedSum) alignedSum {
	e := x.exponent.Max(y.exponent)
	return alignedSum{x.at(e).Add(y.at(e)), e}
}

// addTo returns x + c. Below the larger exponent, x keeps 32 bits and c keeps
// 24; their total keeps 31 below its own. All three are rounded down, and only
// then to nearest. An F64 holds each of them exactly.
func (x alignedSum) addTo(c F32) F32 {
	e := x.exponent.Max(unbiasedExponent(c, -126))
	sum := ir.FloatOf[float64](x.units).Mul(alignment[float64](x.exponent.Sub(e)))
	sum = sum.Mul(twoToThe[float64](plus(e, -keptBits)))
	total := roundDownAt(sum, plus(e, -32)).Add(roundDownAt(ir.Widen(c), plus(e, -keptBits)))
	return ir.Narrow(roundDownAt(total, plus(unbiasedExponent(total, -126), -31)))
}

// roundDownAt rounds x down to a multiple of 2ⁿ.
func roundDownAt(x F64, n I32) F64 {
	return x.Mul(twoToThe[float64](negate(n))).Round(ir.Down).Mul(twoToThe[float64](n))
}

// alignment returns 2ⁿ, except that it stops shrinking where all that is left of a term is its sign.
func alignment[T ir.Real](n I32) ir.Float[T] { return twoToThe[T](n.Max(n.Const(-64))) }
