package lift

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A division is a reciprocal refined by FMAs. v_div_scale first moves the
// operands to where no step overflows or underflows, v_div_fmas takes the last
// step and undoes the scaling, and v_div_fixup supplies the special cases.
var divisionDefs = []def{
	divisionScale[float32]("v_div_scale_f32", 64, 24),
	divisionScale[float64]("v_div_scale_f64", 128, 53),
	divisionFMA[float32]("v_div_fmas_f32", 64).with(readsDenormals),
	divisionFMA[float64]("v_div_fmas_f64", 128).with(readsDenormals),
	ternary("v_div_fixup_f16", fixQuotient[float32]).with(narrow | keepsHigh),
	ternary("v_div_fixup_legacy_f16", fixQuotient[float32]).with(narrow),
	divisionFixup[float32]("v_div_fixup_f32"),
	divisionFixup[float64]("v_div_fixup_f64"),
}

// divisionScale scales its first source, which is the denominator or the
// numerator that follow it, by 2^±places. The mask marks the lanes in which
// only one of the two is scaled, and so the quotient is. A numerator is tiny
// if the field of its exponent is at most tinyNumerator.
func divisionScale[T ir.Real](mnemonic string, places int, tinyNumerator int32) def {
	return define(mnemonic, func(l *lifter) {
		x, d, n := source[ir.Float[T]](l, 0), source[ir.Float[T]](l, 1), source[ir.Float[T]](l, 2)
		f, below, above := layoutOf(x), exponent(d), exponent(n)
		k, isDenominator := below.Const, sameBits(x, d)
		l.Rounding = l.mode.rounding(formatOf[ir.Float[T]]().bits)

		// It goes by the exponents' fields alone, even where an operand is zero or not finite.
		far, apart := int32(f.bias+1)*3/4, above.Sub(below)
		hugeQuotient, tinyQuotient := greater(apart, k(far-1)), apart.Less(k(1-far))
		tinyReciprocal := greater(below, k(int32(2*f.bias-2)))
		tinyOperand := isZero(below).Or(atMost(above, k(tinyNumerator)))

		up := ir.Select(hugeQuotient, isDenominator, ir.Select(tinyQuotient, isDenominator.Not(), tinyOperand))
		down := isDenominator.Or(tinyQuotient.Not())
		factor := ir.Select(tinyReciprocal,
			ir.Select(down, power(x, -places), x.Const(1)), ir.Select(up, power(x, places), x.Const(1)))

		anyZero := d.Equal(x.Const(0)).Or(n.Equal(x.Const(0)))
		usual := usualDivision(l, d, n)
		yield(l, ir.Select(usual, quiet(x), ir.Select(anyZero, invalid(x), x.Mul(factor))))
		l.yieldMask(hugeQuotient.Or(tinyQuotient).And(usual.Not()))
	})
}

// usualDivision reports whether both operands are so near 1 that nothing needs scaling or fixing.
func usualDivision[T ir.Real](l *lifter, d, n ir.Float[T]) Bool {
	f := layoutOf(d)
	reach, at := (f.bias+1)*3/8-1, f.exponentAt()+1
	isNearOne := func(x ir.Float[T]) Bool {
		return plus(shl(top(x), 1), (reach-f.bias)<<at).Less(l.U32(uint32(2*reach+1) << at))
	}
	return l.usually(isNearOne(d).And(isNearOne(n)))
}

func sameBits[T ir.Real](x, y ir.Float[T]) Bool {
	if x.Type() == ir.B64 {
		return U64(x).Equal(U64(y))
	}
	return U32(x).Equal(U32(y))
}

// divisionFMA is an FMA that, in the lanes of VCC, is scaled by 2^±places
// before it is rounded: up if the addend, a quotient, is large, and else down.
func divisionFMA[T ir.Real](mnemonic string, places int) def {
	return define(mnemonic, func(l *lifter) {
		a, b, q := source[ir.Float[T]](l, 0), source[ir.Float[T]](l, 1), source[ir.Float[T]](l, 2)
		f := layoutOf(q)
		l.Rounding = l.mode.rounding(formatOf[ir.Float[T]]().bits)
		sum := a.FMA(b, q)

		// A denormal result is rounded twice. That goes wrong only if the first
		// rounding made a tie and the second went on in the same direction. The
		// product is a rounded correction, so a loss below its error is no loss.
		down := sum.Mul(power(q, -places))
		first, second := a.FMA(b, q.Sub(sum)), down.FMA(power(q, places).Neg(), sum)
		tie := second.Abs().Equal(power(q, places-f.bias-f.fraction))
		noise := q.Sub(sum).Abs().Mul(power(q, -f.fraction))
		sameWay := noise.Less(first.Mul(orBits(signOf(second), q.Const(1))))
		if l.Rounding == ir.NearestEven {
			down = ir.Select(tie.And(sameWay), sum.Add(second).Mul(power(q, -places)), down)
		}

		scaled := ir.Select(q.Abs().Less(q.Const(2)), down, sum.Mul(power(q, places)))
		yield(l, ir.Select(ir.Lanes(l.laneBits(wave.VCC)), scaled, sum))
	})
}

func divisionFixup[T ir.Real](mnemonic string) def {
	return operation(mnemonic, func(l *lifter) ir.Float[T] {
		q, d, n := source[ir.Float[T]](l, 0), source[ir.Float[T]](l, 1), source[ir.Float[T]](l, 2)
		sign := signOf(fromTop(q, top(d).Xor(top(n))))
		return ir.Select(usualDivision(l, d, n), signedEstimate(q, sign), fixQuotient(q, d, n))
	})
}

// signedEstimate gives q a sign. An estimate that is not finite has overflowed.
func signedEstimate[T ir.Real](q, sign ir.Float[T]) ir.Float[T] {
	overflow := orBits(power(q, layoutOf(q).bias), sign).Mul(q.Const(4)) // as MODE rounds it
	return ir.Select(isFinite(q), orBits(q.Abs(), sign), overflow)
}

// fixQuotient gives the estimate q the sign of n/d, unless an operand is a zero, an infinity or a NaN, or the
// exponents show that nothing is left of the quotient.
func fixQuotient[T ir.Real](q, d, n ir.Float[T]) ir.Float[T] {
	f, exact := layoutOf(q), n.Div(d)
	inRange := atLeast(exponent(n).Sub(exponent(d)), I32(count(q.Value, -f.bias-f.fraction)))
	return ir.Select(isOrdinary(n).And(isOrdinary(d)).And(inRange), signedEstimate(q, signOf(exact)), exact)
}
