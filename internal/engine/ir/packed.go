package ir

// Short is a Go type of which a [Pair] can hold two.
type Short interface{ uint16 | int16 }

// A Pair is two integers of 16 bits in one dword. Its operations act on each of them.
type Pair[T Short] struct{ Value }

func (x Pair[T]) binary(unsigned, signed Op, y Pair[T]) Pair[T] {
	must(x.Type() == B32, "a pair is a dword")
	if ^T(0) < 0 {
		return Pair[T]{x.same(signed, y.Value)}
	}
	return Pair[T]{x.same(unsigned, y.Value)}
}

// Add returns x + y.
func (x Pair[T]) Add(y Pair[T]) Pair[T] { return x.binary(OpPairAdd, OpPairAdd, y) }

// Sub returns x - y.
func (x Pair[T]) Sub(y Pair[T]) Pair[T] { return x.binary(OpPairSub, OpPairSub, y) }

// Mul returns x * y.
func (x Pair[T]) Mul(y Pair[T]) Pair[T] { return x.binary(OpPairMul, OpPairMul, y) }

// AddSat returns x + y, or else the nearest that a T holds.
func (x Pair[T]) AddSat(y Pair[T]) Pair[T] { return x.binary(OpPairAddSatU, OpPairAddSatS, y) }

// SubSat returns x - y, or else the nearest that a T holds.
func (x Pair[T]) SubSat(y Pair[T]) Pair[T] { return x.binary(OpPairSubSatU, OpPairSubSatS, y) }

// Min returns the lesser of x and y.
func (x Pair[T]) Min(y Pair[T]) Pair[T] { return x.binary(OpPairMinU, OpPairMinS, y) }

// Max returns the greater of x and y.
func (x Pair[T]) Max(y Pair[T]) Pair[T] { return x.binary(OpPairMaxU, OpPairMaxS, y) }

// DotPairs returns the sum of the two products, which may wrap.
func DotPairs(x, y Pair[int16]) I32 { return I32(x.binary(OpDotPairs, OpDotPairs, y)) }

// Signs says which arguments of an [OpDotBytes] hold signed bytes.
type Signs uint8

// The arguments.
const (
	FirstSigned Signs = 1 << iota
	SecondSigned
)

// DotBytes returns the sum of the products of the four bytes of x and those of y.
func DotBytes(x, y U32, signs Signs) I32 {
	return I32{x.b.emit(OpDotBytes, B32, uint64(signs), x.checked(), y.checked())}
}

// WidenBytes returns the low byte of each half of x, extended by its sign.
func WidenBytes(x U32) Pair[int16] { return Pair[int16]{x.checked().same(OpWidenBytes)} }

// NoByte is a selector of [PickBytes] that gives zero.
const NoByte = 0x80

// PickBytes returns, for each byte of selectors, the byte of x that its two low bits number. Where it has the
// bit of [NoByte], that is zero instead.
func PickBytes(x, selectors U32) U32 { return x.binary(OpPickBytes, selectors) }
