package lift

import "github.com/wavetank/wavetank/internal/engine/ir"

// Operations on integers that several topics share. Those that take Go
// integers record nothing when the constant leaves nothing to do.

// dword is an integer of 32 bits.
type dword interface{ uint32 | int32 }

func isSigned[T ir.Integer]() bool { return ^T(0) < 0 }

func widthOf[T ir.Integer](x ir.Int[T]) int { return int(x.Type().Bits()) }

func count(x ir.Value, n int) U32 { return x.Builder().U32(uint32(n)) }

func isZero[T ir.Integer](x ir.Int[T]) Bool { return x.Equal(x.Const(0)) }

func nonZero[T ir.Integer](x ir.Int[T]) Bool { return isZero(x).Not() }

func negative(x U32) Bool { return I32(x).Less(I32(x.Const(0))) }

func hasBit(x U32, n int) Bool { return nonZero(x.And(x.Const(1 << n))) }

func oneIf(c Bool) U32 { return ir.Select(c, count(c.Value, 1), count(c.Value, 0)) }

func orZero(c Bool, x U32) U32 { return ir.Select(c, x, x.Const(0)) }

func negate[T ir.Integer](x ir.Int[T]) ir.Int[T] { return x.Const(0).Sub(x) }

func clampTo[T ir.Integer](x ir.Int[T], low, high T) ir.Int[T] {
	return x.Max(x.Const(low)).Min(x.Const(high))
}

func plus[T ir.Integer](x ir.Int[T], n int) ir.Int[T] {
	if n == 0 {
		return x
	}
	return x.Add(x.Const(T(n)))
}

func shl[T ir.Integer](x ir.Int[T], n int) ir.Int[T] {
	if n == 0 {
		return x
	}
	return x.Shl(count(x.Value, n))
}

func shr[T ir.Integer](x ir.Int[T], n int) ir.Int[T] {
	if n == 0 {
		return x
	}
	return x.Shr(count(x.Value, n))
}

// field returns width bits of x from offset on, extended as T is.
func field[T dword](x ir.Int[T], offset, width int) ir.Int[T] {
	switch {
	case offset+width >= 32:
		return shr(x, offset)
	case isSigned[T]():
		return shr(shl(x, 32-offset-width), 32-width)
	default:
		return shr(x, offset).And(x.Const(1<<width - 1))
	}
}

// insert replaces a field of old with the low bits of x.
func insert(old, x U32, offset, width int) U32 {
	mask := uint32((uint64(1)<<width - 1) << offset)
	return old.And(old.Const(^mask)).Or(shl(x, offset).And(x.Const(mask)))
}

// joinHalves packs two values, of which the low one has no bits above its 16.
func joinHalves(low, high U32) U32 { return low.Or(shl(high, 16)) }

type pair = ir.Pair[int16]

// packPair packs the low halves of two values.
func packPair(low, high U32) pair { return pair(joinHalves(field(low, 0, 16), high)) }

// packFields lays values side by side, lowest first and with no gaps. They have no bits above their width.
func packFields(width int, values []U32) []U32 {
	dwords := make([]U32, (len(values)*width+31)/32)
	for i, x := range values {
		at, offset := i*width/32, i*width%32
		if offset == 0 {
			dwords[at] = x
		} else {
			dwords[at] = dwords[at].Or(shl(x, offset))
		}
		if offset+width > 32 {
			dwords[at+1] = shr(x, 32-offset)
		}
	}
	return dwords
}

// unpackField returns value i of those that [packFields] has packed.
func unpackField(dwords []U32, width, i int) U32 {
	at, offset := i*width/32, i*width%32
	if offset+width > 32 {
		return field(shr(dwords[at], offset).Or(shl(dwords[at+1], 32-offset)), 0, width)
	}
	return field(dwords[at], offset, width)
}

// ones returns a word whose n lowest bits are set. The count wraps as a shift's does.
func ones[T ir.Integer](like ir.Int[T], n U32) ir.Int[T] { return plus(like.Const(1).Shl(n), -1) }

// extract returns width bits of x from offset on, extended as T is. Both counts wrap.
func extract[T ir.Integer](x ir.Int[T], offset, width U32) ir.Int[T] {
	if !isSigned[T]() {
		return x.Shr(offset).And(ones(x, width))
	}
	empty, above := isZero(width.And(count(x.Value, widthOf(x)-1))), negate(width)
	return ir.Select(empty, x.Const(0), x.Shr(offset).Shl(above).Shr(above))
}

func andNot[T ir.Integer](a, b ir.Int[T]) ir.Int[T] { return a.And(b.Not()) }
func orNot[T ir.Integer](a, b ir.Int[T]) ir.Int[T]  { return a.Or(b.Not()) }
func nand[T ir.Integer](a, b ir.Int[T]) ir.Int[T]   { return a.And(b).Not() }
func nor[T ir.Integer](a, b ir.Int[T]) ir.Int[T]    { return a.Or(b).Not() }
func xnor[T ir.Integer](a, b ir.Int[T]) ir.Int[T]   { return a.Xor(b).Not() }

func reverse32(x U32) U32 {
	for i, mask := range []uint32{0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff} {
		x = shr(x, 1<<i).And(x.Const(mask)).Or(shl(x.And(x.Const(mask)), 1<<i))
	}
	return joinHalves(shr(x, 16), x)
}

// The searches give -1 when they find nothing.

func found[T ir.Integer](x ir.Int[T], position U32) U32 {
	return ir.Select(isZero(x), position.Const(^uint32(0)), position)
}

func firstOneFromBelow[T ir.Integer](x ir.Int[T]) U32 { return found(x, x.TrailingZeros()) }
func firstOneFromAbove[T ir.Integer](x ir.Int[T]) U32 { return found(x, x.LeadingZeros()) }

// firstUnlikeSign counts the sign bit and its copies in a signed x.
func firstUnlikeSign[T ir.Integer](x ir.Int[T]) U32 {
	return firstOneFromAbove(x.Xor(shr(x, widthOf(x)-1)))
}

func addCarry(a, b U32) (sum U32, carry Bool) {
	sum = a.Add(b)
	return sum, sum.Less(a)
}

func subBorrow(a, b U32) (difference U32, borrow Bool) { return a.Sub(b), a.Less(b) }

// chained extends addCarry or subBorrow with a carry in.
func chained(f func(a, b U32) (U32, Bool)) func(a, b U32, in Bool) (U32, Bool) {
	return func(a, b U32, in Bool) (U32, Bool) {
		partial, first := f(a, b)
		total, second := f(partial, oneIf(in))
		return total, first.Or(second)
	}
}

func addOverflow[T int32 | int64](a, b ir.Int[T]) (sum ir.Int[T], overflow Bool) {
	sum = a.Add(b)
	return sum, sum.Xor(a).And(sum.Xor(b)).Less(a.Const(0))
}

func subOverflow(a, b I32) (difference I32, overflow Bool) {
	difference = a.Sub(b)
	return difference, a.Xor(b).And(a.Xor(difference)).Less(a.Const(0))
}

// The comparisons that ir leaves out.

func notEqual[T ir.Integer](a, b ir.Int[T]) Bool { return a.Equal(b).Not() }
func greater[T ir.Integer](a, b ir.Int[T]) Bool  { return b.Less(a) }
func atMost[T ir.Integer](a, b ir.Int[T]) Bool   { return b.Less(a).Not() }
func atLeast[T ir.Integer](a, b ir.Int[T]) Bool  { return a.Less(b).Not() }
