package lift

import (
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/wave"
)

// A division is a reciprocal refined by FMAs. v_div_scale first moves the
// operands to where no step overflows or underflows, v_div_fmas takes the last
// step and undoes the scaling, and v_div_fixup supplies the special cases.
var divisionDefs = []def{
	divisionScale[float32]("v_div_scale_f32", 64),
	divisionScale[float64]("v_div_scale_f64", 128),
	divisionFMA[float32]("v_div_fmas_f32", 64).with(readsDenormals),
	divisionFMA[float64]("v_div_fmas_f64", 128).with(readsDenormals),
	ternary("v_div_fixup_f16", fixQuotient[float32]).with(narrow | keepsHigh | roundsToNearest),
	ternary("v_div_fixup_legacy_f16", fixQuotient[float32]).with(narrow | roundsToNearest),
	ternary("v_div_fixup_f32", fixQuotient[float32]).with(roundsToNearest),
	ternary("v_div_fixup_f64", fixQuotient[float64]).with(roundsToNearest),
}

// divisionScale scales its first source, which is the denominator or the
// numerator that follow it, by 2^±places. The mask marks the lanes in which
// only one of the two is scaled, and so the quotient is.
func divisionScale[T ir.Real](mnemonic string, places int) def {
	return define(mnemonic, func(l *lifter) {
		x, d, n := source[ir.Float[T]](l, 0), source[ir.Float[T]](l, 1), source[ir.Float[T]](l, 2)
		f, zero := layoutOf(x), x.Const(0)
		isDenominator := x.Equal(d)

		hugeQuotient := greater(exponent(n).Sub(exponent(d)), I32(count(x.Value, (f.bias+1)*3/4-1)))
		tinyQuotient := n.Abs().Mul(power(x, f.bias-1)).Less(d.Abs())
		tinyReciprocal := power(x, f.bias-1).Less(d.Abs())
		tinyOperand := isTiny(d).Or(n.Abs().Less(power(x, f.fraction+2-f.bias)))

		up := ir.Select(hugeQuotient, isDenominator,
			ir.Select(tinyQuotient, isDenominator.Or(tinyReciprocal).Not(), tinyOperand))
		down := tinyReciprocal.And(isDenominator.Or(tinyQuotient.Not()))
		factor := ir.Select(up, power(x, places), ir.Select(down, power(x, -places), x.Const(1)))

		anyZero := d.Equal(zero).Or(n.Equal(zero))
		yield(l, ir.Select(anyZero, invalid(x), x.Mul(factor)))
		l.yieldMask(hugeQuotient.Or(tinyQuotient).And(anyZero.Not()))
	})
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

// fixQuotient gives the estimate q the sign of n/d, unless n/d is a zero, an
// infinity or a NaN. An estimate that is no longer a number has overflowed.
func fixQuotient[T ir.Real](q, d, n ir.Float[T]) ir.Float[T] {
	exact := n.Div(d)
	size := ir.Select(isNaN(q), infinity(q), q.Abs())
	return ir.Select(isOrdinary(exact), orBits(size, signOf(exact)), exact)
}
