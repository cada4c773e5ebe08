package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// sine and cosine take turns, not radians.
func sine(x F32) F32 {
	const linearBelow, twoPi = 0x1.8p-12, 0x1.921faap2 // the factor is a little short of 2π
	y := sineAhead(x, 0, signOf(x))
	return ir.Select(x.Abs().Less(x.Const(linearBelow)), x.Mul(x.Const(twoPi)), y)
}

func cosine(x F32) F32 { return sineAhead(x, 1, x.Const(0)) }

var sineROM = scales{3, -21, -16, -40}.rom(sineCubics[:])

// An octant is an eighth of a turn, in which the transcendental unit evaluates the sine or the cosine of the angle
// to the nearest axis.
type octant struct {
	cubic
	isCosine, reflected Bool
	angle               U32 // if reflected, it is one unit short
	offset              U32
}

// A phase is a fraction of a turn.
const phaseBits, quarterBits, octantBits = 31, 29, 28

// sineAhead returns the sine of |x| turns and a number of quarter turns, negated if the zero sign is negative.
func sineAhead(x F32, quarters int, sign F32) F32 {
	turns := x.Abs().Sub(x.Abs().Round(ir.Down))
	phase := plus(U32(turns.Mul(power(x, phaseBits)).Truncate()), quarters<<quarterBits)
	backward := U32(field(I32(phase), octantBits, 1))
	folded := phase.Xor(backward)
	o := octant{isCosine: hasBit(folded, quarterBits), reflected: negative(backward), angle: field(folded, 0, octantBits)}
	segment := insert(shr(folded, offsetBits), shr(folded, quarterBits), 4, 1)
	o.cubic = lookUpCubic(sineROM, segment)
	o.offset = field(folded, 0, offsetBits)

	size := o.size()
	sign = F32(U32(sign).Xor(shl(shr(phase, quarterBits+1), 31)))
	y := ir.Select(size.Equal(x.Const(0)), size, orBits(size, sign))
	return ir.Select(isFinite(x), y, x.Sub(x))
}

// size returns the magnitude of the result. The sine's first two segments keep more bits than the others, and its first
// is scaled up with the offset.
func (o octant) size() F32 {
	const flatBelow = 46592 // the angle at which the cosine starts to differ from 1
	k, isSine := o.angle.Const, o.isCosine.Not()
	first, firstTwo := isSine.And(o.angle.Less(k(1<<offsetBits))), isSine.And(o.angle.Less(k(2<<offsetBits)))
	whole := o.offset.Add(oneIf(o.reflected))
	places := orZero(first, spareNibbles(whole, offsetBits))

	top18, top17 := andNot(o.offset, k(63)), andNot(o.offset, k(127))
	curvature := o.curvature(single(ir.Select(o.isCosine, plus(top18.Not(), -63), top18)))
	curve := multiply(curvature, single(shl(top17.Shl(places), 4).MulHigh(shl(top17, 4))))

	line := multiply(o.linear, single(roundWithoutCarry(o.offset, 4)))
	coarse := o.constant.Add(ir.Select(o.isCosine, negate(line), line)).Sub(shl(shr(plus(curve, 63), 6), 1))

	wide := ir.Select(first, o.firstOffset(whole.Shl(places)), shl(roundWithoutCarry(o.offset, 2), 4))
	wideLine := U32(o.linear.Mul(power(o.linear, 30)).Truncate()).MulHigh(shl(wide, 1))
	fine := shl(o.constant, 5).Add(shl(ir.Select(first, wideLine, andNot(wideLine, k(3))), 2)).Sub(curve)

	point := ir.Select(firstTwo, plus(places, 34), k(29))
	size := sumRoundedDown(I32(k(0)), I32(ir.Select(firstTwo, fine, coarse)), I32(point))
	return ir.Select(o.isCosine.And(o.angle.Less(k(flatBelow))), size.Const(1), size)
}

// roundWithoutCarry rounds off some bits of an offset, half up, unless that would carry out of the 20 bits above them.
func roundWithoutCarry(offset U32, bits int) U32 {
	rounded := plus(offset, 1<<(bits-1)).Min(offset.Or(offset.Const(1<<(20+bits) - 1)))
	return andNot(rounded, offset.Const(1<<bits-1))
}

// firstOffset gives four more bits to a scaled offset of the first segment. Completing the complement of a reflected
// one cannot carry out of its low 20 bits, so it then stays one unit in the last place short. That unit is smaller if
// the offset has room.
func (o octant) firstOffset(scaled U32) U32 {
	k := scaled.Const
	hasRoom := spareNibbles(scaled, offsetBits+1).Equal(k(4))
	short := o.reflected.And(isZero(field(scaled, 0, 20)))
	return shl(scaled, 4).Sub(orZero(short, ir.Select(hasRoom, k(1), k(16))))
}

// twoOverPi holds the 1201 bits after the point that the hardware has.
var twoOverPi = [...]uint32{
	0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561,
	0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
	0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f,
	0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b,
	0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b0000,
}

// twoOverPiROM has the words of 2/π from each one on.
var twoOverPiROM = ir.NewROM(64, func(i int) (row ir.Row) {
	copy(row[:], twoOverPi[min(i, len(twoOverPi)):])
	return row
})

// twoOverPiSegment returns one 53-bit piece of 2/π. It skips the bits whose
// product with x is whole turns, and is scaled up where x is close to overflow.
func twoOverPiSegment(l *lifter) F64 {
	x, segment := source[F64](l, 0), source[U32](l, 1)
	const segmentBits, firstSkipped, firstScaled = 53, 1077, 1968
	k, e := segment.Const, U32(exponent(x))
	skipped := field(segment, 0, 5).Mul(k(segmentBits)).Add(subSat(e, k(firstSkipped)))

	words := twoOverPiROM.LookUp(shr(skipped, 5).Min(k(uint32(len(twoOverPi)))))
	at := func(i int) U32 { return words[i].Shl(skipped).Or(shr(words[i+1], 1).Shr(skipped.Not())) }

	bits := unsignedToDouble(at(0)).FMA(power(x, segmentBits-32), unsignedToDouble(shr(at(1), 64-segmentBits)))
	scale := orZero(atLeast(e, k(firstScaled)), k(128)).Sub(plus(skipped, segmentBits))
	return ldexp(bits, I32(scale))
}
