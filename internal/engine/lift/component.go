package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// A component is one number in an element of a typed buffer. No component straddles two dwords.
type component struct {
	offset, width U32 // in bits
	format        U32 // one of the number formats
}

// The number formats come in pairs, the signed one second. The last pair is floats.
const (
	normalized = iota // stands for a float from 0, or -1, to 1
	integral          // stands for the same number as a float
	plainInteger
	floatingPoint
)

func (c component) is(kind uint32) Bool { return shr(c.format, 1).Equal(c.format.Const(kind)) }
func (c component) signed() Bool        { return hasBit(c.format, 0) }
func (c component) wider(bits int) Bool { return count(c.width.Value, bits).Less(c.width) }

func (c component) isIn(dword int) Bool {
	return shr(c.offset, 5).Equal(count(c.offset.Value, dword)).And(nonZero(c.width))
}

// mask has as many ones as the component has bits.
func (c component) mask() U32 { return c.width.Const(^uint32(0)).Shr(negate(c.width)) }

// greatest returns the greatest integer that the component holds.
func (c component) greatest() U32 { return c.mask().Shr(oneIf(c.signed())) }

// shiftToHalf is how far left a float of 10 or 11 bits, which has no sign, must be shifted to become a half.
func (c component) shiftToHalf() U32 { return subSat(c.width.Const(15), c.width) }

// one returns the number 1 in a register's component of some bits.
func (c component) one(bits int) U32 {
	one := c.width.Builder().F32(1)
	if bits == 16 {
		return ir.Select(c.is(plainInteger), c.width.Const(1), ir.ToHalf(one, ir.NearestEven))
	}
	return ir.Select(c.is(plainInteger), c.width.Const(1), U32(one))
}

// decode returns what a register's component of some bits gets from an element's dwords.
func (c component) decode(data []U32, bits int) U32 {
	dword := data[0]
	for i := 1; i < len(data); i++ {
		dword = ir.Select(c.isIn(i), data[i], dword)
	}
	atTop, above := dword.Shl(negate(c.offset.Add(c.width))), negate(c.width)
	code := atTop.Shr(above)
	n := ir.Select(c.signed(), U32(I32(atTop).Shr(above)), code)

	whole := ir.Select(c.signed(), ir.FloatOf[float32](I32(n)), unsignedToSingle(n))
	fraction := larger(whole.Div(unsignedToSingle(c.greatest())), whole.Const(-1))
	float := ir.Select(c.wider(16), F32(code), ir.FromHalf(code.Shl(c.shiftToHalf())))
	x := ir.Select(c.is(floatingPoint), float, ir.Select(c.is(normalized), fraction, whole))
	if bits == 16 {
		half := ir.Select(c.is(floatingPoint), ir.ToHalf(x, ir.TowardZero), ir.ToHalf(x, ir.NearestEven))
		return ir.Select(c.is(plainInteger), field(n, 0, 16), half)
	}
	return ir.Select(c.is(plainInteger), n, U32(x))
}

// encode is the inverse of decode. What is out of range saturates.
func (c component) encode(register U32, bits int) U32 {
	x, n := F32(register), register
	if bits == 16 {
		x, n = ir.FromHalf(register), ir.Select(c.signed(), U32(field(I32(register), 0, 16)), register)
	}

	wide, greatest := ir.Widen(x), c.greatest()
	wide = ir.Select(wide.Less(wide.Const(-1)).And(c.is(normalized)), wide.Const(-1), wide)
	whole := ir.Select(c.is(normalized), wide.Mul(unsignedToDouble(greatest)).Round(ir.NearestEven), wide)
	n = ir.Select(c.is(plainInteger), n, ir.Select(c.signed(), U32(toSigned(whole)), toUnsigned(whole)))
	n = ir.Select(c.signed(), U32(I32(n).Min(I32(greatest)).Max(I32(greatest.Not()))), n.Min(greatest))

	unsignedFloat := ir.ToHalf(ir.Select(x.Less(x.Const(0)), x.Const(0), x.Abs()), ir.TowardZero).Shr(c.shiftToHalf())
	float := ir.Select(c.wider(16), U32(x), ir.Select(c.wider(11), ir.ToHalf(x, ir.TowardZero), unsignedFloat))
	return ir.Select(c.is(floatingPoint), float, n).And(c.mask())
}
