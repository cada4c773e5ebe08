package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// The transcendental unit splits its argument into a segment and an offset, looks up the segment's cubic, and evaluates
//
//	constant ± linear·offset ± (quadratic ± cubic·offset)·offset²
//
// in fixed point. Its last bits depend on where each step rounds, so these functions round in the same places. Every
// factor has at most 24 bits, which lets the host's floats do the multiplying.

// offsetBits is the size of an offset within a segment.
const offsetBits = 24

// A cubic is the coefficients that each lane has looked up.
type cubic struct {
	constant                 U32
	linear, quadratic, cubic F32
}

// scales has the power of two by which each of a table's coefficients is multiplied in its ROM.
type scales [4]int

func (s scales) row(c coefficients) ir.Row {
	single := func(i int) uint32 { return math.Float32bits(float32(math.Ldexp(float64(c[i]), s[i]))) }
	return ir.Row{c[0] << s[0], single(1), single(2), single(3)}
}

func (s scales) rom(table []coefficients) ir.ROM {
	return ir.NewROM(len(table), func(i int) ir.Row { return s.row(table[i]) })
}

func lookUpCubic(rom ir.ROM, segment U32) cubic {
	row := rom.LookUp(segment)
	return cubic{row[0], F32(row[1]), F32(row[2]), F32(row[3])}
}

// single converts an integer of at most 24 significant bits.
func single(x U32) F32 { return ir.FloatOf[float32](I32(x)) }

// multiply is the unit's multiplier. It rounds a product that is not negative to the nearest even integer, or to 24
// bits if that is coarser.
func multiply(a, b F32) U32 {
	const integral = 0x1p23 // from here up, a single has no fraction
	product, bias := a.Mul(b), a.Const(integral)
	return U32(ir.Select(product.Less(bias), roundedProduct(a, b, bias), product).Truncate())
}

// roundedProduct rounds a·b once, at the last place of a bias that is larger.
func roundedProduct(a, b, bias F32) F32 { return a.FMA(b, bias).Sub(bias) }

// square returns the top 24 bits of the square of an offset, of which it reads only the top bits.
func square(offset U32, bits int) F32 {
	x := shl(offset.And(offset.Const((1<<bits-1)<<(offsetBits-bits))), 4)
	return single(x.MulHigh(x))
}

// roundingBias rounds a number of at most 22 bits that is added to it.
const roundingBias = 0x1.8p23

// curvature returns quadratic + cubic·at, with the product rounded to an integer. It is scaled for [multiply], as the
// two coefficients are.
func (c cubic) curvature(at F32) F32 {
	return c.quadratic.Add(roundedProduct(c.cubic, at, at.Const(roundingBias/0x1p23)))
}

// A cubicSum is the value of a cubic: coarse + fine/2^places.
type cubicSum struct {
	coarse U32 // it has 28 bits or more, and is below 2³⁰
	fine   I32
	places int
}

// doubled returns twice the sum, rounded to odd.
func (s cubicSum) doubled() I32 { return I32(s.coarse.Add(s.coarse)).Add(shrToOdd(s.fine, s.places-1)) }

// single rounds twice the sum to nearest even.
func (s cubicSum) single() F32 { return ir.FloatOf[float32](s.doubled()) }

// oddSingle rounds it to odd instead, so that rounding that to a half is no second rounding.
func (s cubicSum) oddSingle() F32 { return singleToOdd(s.doubled(), 8) }

// singleToOdd converts x with its low n bits rounded to odd. At most 24 bits may be left.
func singleToOdd(x I32, n int) F32 { return ir.FloatOf[float32](shl(shrToOdd(x, n), n)) }

// shrToOdd shifts x right, and sets its lowest bit if any that it loses is set.
func shrToOdd(x I32, n int) I32 {
	lost := x.Const(1<<n - 1)
	return shr(x.And(lost).Add(lost).Or(x), n)
}

// double returns twice the sum, exactly.
func (s cubicSum) double() F64 {
	fine := ir.FloatOf[float64](s.fine)
	return fine.FMA(power(fine, 1-s.places), ir.FloatOf[float64](I32(s.coarse.Add(s.coarse))))
}
