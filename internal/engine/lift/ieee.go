package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Operations on the representation of floats, which several topics share.

// layout describes a binary floating-point format.
type layout struct {
	fraction int // bits
	bias     int
}

// layoutFor takes 16, 32 or 64.
func layoutFor(bits int) layout {
	return [...]layout{{10, 15}, {23, 127}, {52, 1023}}[bits/32]
}

func layoutOf[T ir.Real](x ir.Float[T]) layout { return layoutFor(int(x.Type().Bits())) }

// exponentAt is the position of the exponent in the top dword.
func (f layout) exponentAt() int { return f.fraction % 32 }

// power returns the constant 2ⁿ in x's type.
func power[T ir.Real](x ir.Float[T], n int) ir.Float[T] { return x.Const(T(math.Ldexp(1, n))) }

func infinity[T ir.Real](x ir.Float[T]) ir.Float[T] { return x.Const(T(math.Inf(1))) }

// invalid returns the NaN that an invalid operation gives.
func invalid[T ir.Real](x ir.Float[T]) ir.Float[T] {
	return fromTop(x, count(x.Value, -1<<(layoutOf(x).exponentAt()-1)))
}

// top returns the dword that holds the sign and the exponent.
func top[T ir.Real](x ir.Float[T]) U32 {
	dwords := ir.Dwords(x)
	return dwords[len(dwords)-1]
}

// fromTop returns the float of like's type whose other dword, if it has one, is zero.
func fromTop[T ir.Real](like ir.Float[T], top U32) ir.Float[T] {
	if like.Type() == ir.B64 {
		return ir.FromDwords[ir.Float[T]](top.Const(0), top)
	}
	return ir.Float[T](top)
}

// exponent returns x's biased exponent.
func exponent[T ir.Real](x ir.Float[T]) I32 {
	at := layoutOf(x).exponentAt()
	return I32(field(top(x), at, 31-at))
}

func andBits[T ir.Real](x, y ir.Float[T]) ir.Float[T] {
	if x.Type() == ir.B64 {
		return ir.Float[T](U64(x).And(U64(y)))
	}
	return ir.Float[T](U32(x).And(U32(y)))
}

func orBits[T ir.Real](x, y ir.Float[T]) ir.Float[T] {
	if x.Type() == ir.B64 {
		return ir.Float[T](U64(x).Or(U64(y)))
	}
	return ir.Float[T](U32(x).Or(U32(y)))
}

// signOf returns the zero that has x's sign.
func signOf[T ir.Real](x ir.Float[T]) ir.Float[T] {
	return andBits(x, x.Const(T(math.Copysign(0, -1))))
}

func isNaN[T ir.Real](x ir.Float[T]) Bool { return x.Unordered(x) }

func isFinite[T ir.Real](x ir.Float[T]) Bool { return x.Abs().Less(infinity(x)) }

func isQuietNaN[T ir.Real](x ir.Float[T]) Bool {
	if x.Type() == ir.B64 {
		return greater(U64(x.Abs()), x.Builder().U64(0x7ff8<<48-1))
	}
	return greater(U32(x.Abs()), x.Builder().U32(0x7fc0<<16-1))
}

// isTiny reports whether x is zero or denormal.
func isTiny[T ir.Real](x ir.Float[T]) Bool { return x.Abs().Less(power(x, 1-layoutOf(x).bias)) }

// quiet changes only a signalling NaN.
func quiet[T ir.Real](x ir.Float[T]) ir.Float[T] { return x.Mul(x.Const(1)) }

// fromSignallingHalf is [ir.FromHalf], but leaves a signalling NaN one.
func fromSignallingHalf(half U32) F32 {
	const quietBit = 1 << 22
	x := ir.FromHalf(half)
	nan := U32(x).And(shl(half, 23-10).Or(half.Const(^uint32(quietBit))))
	return ir.Select(isNaN(x), F32(nan), x)
}

// flush turns a denormal into the zero of its sign.
func flush[T ir.Real](x ir.Float[T]) ir.Float[T] { return flushAs(layoutOf(x), x) }

// flushAs is flush for an x that may have been widened from another format.
func flushAs[T ir.Real](f layout, x ir.Float[T]) ir.Float[T] {
	return ir.Select(x.Abs().Less(power(x, 1-f.bias)), signOf(x), x)
}

// flushHalf is flush for the bits of a half.
func flushHalf(x U32) U32 {
	return ir.Select(isZero(x.And(x.Const(0x7c00))), x.And(x.Const(0x8000)), x)
}

// twoToThe returns 2ⁿ, which must be a normal number.
func twoToThe[T ir.Real](n I32) ir.Float[T] {
	one := ir.FloatOf[T](n.Const(1))
	f := layoutOf(one)
	return fromTop(one, U32(shl(plus(n, f.bias), f.exponentAt())))
}
