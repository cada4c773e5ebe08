package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A minifloat is a format of at most 16 bits: a sign, an exponent and a fraction. All have denormals.
type minifloat struct {
	bits int
	layout
	specials specials
}

// specials says which codes of a format stand for no number.
type specials uint8

const (
	noSpecials   specials = iota
	topExponent           // infinities and NaNs, as in IEEE 754
	allOnes               // a NaN of each sign
	negativeZero          // the one NaN
)

var (
	binary16 = minifloat{16, layout{10, 15}, topExponent}
	bfloat16 = minifloat{16, layout{7, 127}, topExponent}
	e4m3     = minifloat{8, layout{3, 7}, allOnes}
	e5m2     = minifloat{8, layout{2, 15}, topExponent}
	e4m3FNUZ = minifloat{8, layout{3, 8}, negativeZero}
	e5m2FNUZ = minifloat{8, layout{2, 16}, negativeZero}
	e2m3     = minifloat{6, layout{3, 1}, noSpecials} // fp6
	e3m2     = minifloat{6, layout{2, 3}, noSpecials} // bf6
	e2m1     = minifloat{4, layout{1, 1}, noSpecials} // fp4
)

// fp8 and bf8 return what a processor means by those names.
func (l *lifter) fp8() minifloat { return l.flavour(e4m3, e4m3FNUZ) }
func (l *lifter) bf8() minifloat { return l.flavour(e5m2, e5m2FNUZ) }

func (l *lifter) flavour(ocp, fnuz minifloat) minifloat {
	if l.gpu.Has(target.OCPFloat8) {
		return ocp
	}
	return fnuz
}

func (f minifloat) signBit() uint32   { return 1 << (f.bits - 1) }
func (f minifloat) exponentBits() int { return f.bits - 1 - f.fraction }

// decode returns the number that starts at bit offset of x, exactly.
func (f minifloat) decode(x U32, offset int) F32 {
	k, atTop := x.Const, shl(x, 32-f.bits-offset)
	magnitude, sign := (f.signBit()-1)<<(32-f.bits), uint32(1<<31)

	var value F32
	switch {
	case f == bfloat16:
		return F32(atTop.And(k(sign | magnitude)))
	case f == binary16:
		return ir.FromHalf(shr(x, offset))
	case f == e5m2:
		return ir.FromHalf(shr(atTop, 16).And(k(0xff00)))
	case f.exponentBits() < 5:
		// Laid out as a half, it is only off by the bias, and a denormal costs the host nothing.
		by := 16 + 5 - f.exponentBits()
		value = ir.FromHalf(U32(shr(I32(atTop), by)).And(k(sign>>16 | magnitude>>by)))
		value = value.Mul(power(value, binary16.bias-f.bias))
	default:
		// Read as if it were normal, a denormal is halfway from the truth to the least normal number.
		normal := F32(plus(shr(atTop.And(k(magnitude)), 8-f.exponentBits()), (127-f.bias)<<23))
		denormal := normal.FMA(normal.Const(2), power(normal, 1-f.bias).Neg())
		value = F32(U32(normal).Min(U32(denormal)).Or(atTop.And(k(sign))))
	}

	switch f.specials {
	case allOnes:
		return ir.Select(atTop.And(k(magnitude)).Equal(k(magnitude)), invalid(value), value)
	case negativeZero:
		return ir.Select(U32(value).Equal(k(sign)), invalid(value), value)
	default:
		return value
	}
}

// element decodes number i of those that are packed, lowest first and with no gaps, into dwords.
func (f minifloat) element(dwords []U32, i int) F32 {
	if offset := i * f.bits % 32; offset+f.bits <= 32 {
		return f.decode(dwords[i*f.bits/32], offset)
	}
	return f.decode(unpackField(dwords, f.bits, i), 0)
}

// decodeScale returns the e8m0 number at bit offset of x: a bare exponent, from 2⁻¹²⁷ up, or all ones for a NaN.
func decodeScale(x U32, offset int) F32 {
	e := field(x, offset, 8)
	scale := F32(shl(e, 23).Max(x.Const(math.Float32bits(0x1p-127))))
	return ir.Select(e.Equal(x.Const(0xff)), invalid(scale), scale)
}

// greatest returns the code of the greatest finite number.
func (f minifloat) greatest() uint32 {
	switch all := f.signBit() - 1; f.specials {
	case topExponent:
		return all - 1<<f.fraction
	case allOnes:
		return all - 1
	default:
		return all
	}
}

// encode rounds x to nearest even, or stochastically if there is a seed.
// What overflows saturates if the format has nothing else, or if MODE says so.
func (l *lifter) encode(f minifloat, x F32, seed *U32) U32 {
	k := l.U32
	size, sign := f.round(x, seed), shr(U32(x), 32-f.bits).And(k(f.signBit()))
	limit := k(f.greatest())
	overflows := limit.Less(size)
	if f.bits == 16 { // a true infinity stays one
		overflows = overflows.And(isFinite(x))
	}

	var nan U32
	switch {
	case f.specials == noSpecials:
		return size.Min(limit).Or(sign)
	case f.specials == negativeZero:
		nan = k(f.signBit())
		sign = orZero(nonZero(size), sign)
	case f.specials == allOnes:
		nan = k(0xff)
	case f == e5m2:
		nan = k(0xfe)
	default:
		payload := field(U32(x), singleFraction-f.fraction, f.fraction).Or(k(1 << (f.fraction - 1)))
		nan = payload.Or(k(f.greatest() + 1)).Or(sign)
	}

	code := size.Min(k(f.greatest() + 1)).Or(sign)
	if l.mode.has(halfOverflow) {
		code = ir.Select(overflows, limit.Or(sign), code)
	} else if f.specials != topExponent {
		code = ir.Select(overflows, nan, code)
	}
	return ir.Select(isNaN(x), nan, code)
}

const singleFraction = 23

// round returns the code of |x|, as if the format's exponent had no upper limit.
func (f minifloat) round(x F32, seed *U32) U32 {
	k, dropped := U32(x).Const, singleFraction-f.fraction

	// First make it a number with f's exponent, and a single's fraction.
	size := U32(x.Abs())
	if rebias := layoutOf(x).bias - f.bias; rebias > 0 {
		significand := field(size, 0, singleFraction).Or(k(1 << singleFraction))
		below := U32(clampTo(plus(negate(exponent(x)), rebias+1), 0, 31))
		denormal := significand.Shr(below)
		if seed == nil {
			denormal = denormal.Or(significand.And(ones(size, below)).Min(k(1)))
		}
		size = ir.Select(isZero(below), plus(size, -rebias<<singleFraction), denormal)
	}
	if seed != nil {
		return shr(size.Add(shr(*seed, 32-dropped)), dropped)
	}
	return shr(plus(size, 1<<(dropped-1)-1).Add(field(size, dropped, 1)), dropped)
}
