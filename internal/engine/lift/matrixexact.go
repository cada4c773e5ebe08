package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// How Instinct's matrix cores round sums of narrow floats. docs/matrix.md says it in words, with sources.

// pairwiseSums is CDNA2's rounding. The products of each lane's items are
// summed as a tree and then added to C. Every step rounds, and flushes denormals.
func pairwiseSums(s shape, a, b fragment, c F32) F32 {
	products := termsOf(a.factor, b.factor)
	var tree func(first, size int, flushes bool) F32
	tree = func(first, size int, flushes bool) F32 {
		x, y := products(first)
		switch {
		case flushes && size == 1:
			return flush(y.FMA(x, x.Const(0)))
		case flushes:
			return flush(tree(first, size/2, flushes).Add(tree(first+size/2, size/2, flushes)))
		case size == 1:
			return y.Mul(x)
		case size == 2:
			return y.FMA(x, tree(first+1, 1, flushes))
		}
		return tree(first, size/2, flushes).Add(tree(first+size/2, size/2, flushes))
	}
	sum := func(flushes bool) F32 {
		c := flushToPlusZero(layoutOf(c), c)
		for first := 0; first < s.depth; first += s.inputItems() {
			c = c.Add(tree(first, s.inputItems(), flushes))
			if flushes {
				c = flush(c)
			}
		}
		return c
	}
	if !a.elements.wide() { // the products are exact, and no sum of them is denormal
		return sum(false)
	}
	moderate := ir.Usually(isZero(a.immoderate().Or(b.immoderate())), c.Builder().Bool(true))
	return ir.Select(moderate, sum(false), sum(true))
}

// immoderate gives a sum a term that is zero if the fragment has only moderate elements.
func (m fragment) immoderate() U32 {
	moderate := combineAll(len(m.items), func(i int) Bool { return m.elements.isModerate(m.items[i]) }, Bool.And)
	return ir.TermOf(m.matrix, oneIf(nonZero(moderate.Not().Ballot())), 0)
}

// flushToPlusZero is [flushAs], but forgets the sign.
func flushToPlusZero(f layout, x F32) F32 {
	return ir.Select(x.Abs().Less(power(x, 1-f.bias)), x.Const(0), x)
}

// flushPairToPlusZero does that to both halves of a dword, in the steps that one would take.
func flushPairToPlusZero(f minifloat, x U32) U32 {
	const both = 0x00010001
	type halves = ir.Pair[uint16]
	exponents := x.And(x.Const(uint32(1<<(f.bits-1)-1<<f.fraction) * both))
	return U32(halves(x).Mul(halves(exponents).Min(halves(x.Const(both)))))
}

// alignedSums is CDNA3's rounding, which gives an F32 after each step.
func alignedSums(s shape, a, b fragment, c F32) F32 {
	usual, alignment := moderateAlignedSums(s, a, b, c)
	moderate := ir.Usually(wasModerate(c, alignment), c.Builder().Bool(true))

	step, values := alignedStep(s, a), termsOf(a.factor, b.factor)
	products := values.split(a.elements, b.elements, elementType.significand)
	for first := 0; first < s.depth; first += step {
		var result F32
		if a.elements.bits == 8 {
			sum := sumProducts(products.some(first, step/2, 2)).add(sumProducts(products.some(first+1, step/2, 2)))
			result = sum.addTo(sum.unlessTooSmall(c))
		} else {
			result = sumProducts(products.some(first, step, 1)).addTo(c)
		}

		// Scaled down, the plain sum is finite unless C or a product by itself is not.
		down := power(c, -8)
		plain := c.Mul(down)
		for k := first; k < first+step; k++ {
			x, y := values(k)
			plain = y.Mul(x).FMA(down, plain)
		}
		c = ir.Select(isFinite(plain), result, ir.Select(isNaN(plain), invalid(plain), plain))
	}
	return ir.Select(moderate, usual, c)
}

// alignedStep returns how many terms a step takes, which is 16 bytes of a row.
func alignedStep(s shape, a fragment) int { return min(s.depth, 128/a.elements.bits) }

// unlessTooSmall drops a C that lies too far below a sum of 8-bit products.
func (x alignedSum) unlessTooSmall(c F32) F32 {
	return ir.Select(unbiasedExponent(c, -126).Less(plus(x.exponent, -keptBits-1)), c.Const(0), c)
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
