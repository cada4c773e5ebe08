package ir

import "unsafe"

// Integer is a Go type that an [Int] can stand for.
type Integer interface {
	uint32 | int32 | uint64 | int64
}

// Int is an integer that behaves as T does in Go, except that shift counts wrap.
type Int[T Integer] struct{ Value }

//nolint:revive // The names say it all.
type (
	U32 = Int[uint32]
	I32 = Int[int32]
	U64 = Int[uint64]
	I64 = Int[int64]
)

func widthOf[T Integer | Real]() Type {
	if unsafe.Sizeof(T(0)) == 8 {
		return B64
	}
	return B32
}

// bySign picks the variant of an operation that suits T.
func bySign[T Integer](unsigned, signed Op) Op {
	if ^T(0) < 0 {
		return signed
	}
	return unsigned
}

func (x Int[T]) checked() Value {
	must(x.Type() == widthOf[T](), "a value was converted to a type of another width")
	return x.Value
}

func (x Int[T]) binary(op Op, y Int[T]) Int[T] { return Int[T]{x.checked().same(op, y.Value)} }

func (x Int[T]) shift(op Op, n U32) Int[T] {
	return Int[T]{x.b.emit(op, x.Type(), 0, x.checked(), n.checked())}
}

// Const returns c as a value of x's type.
func (x Int[T]) Const(c T) Int[T] { return Int[T]{x.b.constant(widthOf[T](), uint64(c))} }

// Add returns x + y.
func (x Int[T]) Add(y Int[T]) Int[T] { return x.binary(OpAdd, y) }

// Sub returns x - y.
func (x Int[T]) Sub(y Int[T]) Int[T] { return x.binary(OpSub, y) }

// Mul returns x * y.
func (x Int[T]) Mul(y Int[T]) Int[T] { return x.binary(OpMul, y) }

// MulHigh returns the upper half of the product of two 32-bit integers.
func (x Int[T]) MulHigh(y Int[T]) Int[T] {
	must(x.Type() == B32, "MulHigh takes 32-bit operands")
	return x.binary(bySign[T](OpMulHighU, OpMulHighS), y)
}

// And returns x & y.
func (x Int[T]) And(y Int[T]) Int[T] { return x.binary(OpAnd, y) }

// Or returns x | y.
func (x Int[T]) Or(y Int[T]) Int[T] { return x.binary(OpOr, y) }

// Xor returns x ^ y.
func (x Int[T]) Xor(y Int[T]) Int[T] { return x.binary(OpXor, y) }

// Not returns ^x.
func (x Int[T]) Not() Int[T] { return x.Xor(x.Const(^T(0))) }

// Shl returns x << n, with n taken modulo x's width.
func (x Int[T]) Shl(n U32) Int[T] { return x.shift(OpShl, n) }

// Shr returns x >> n, with n taken modulo x's width.
func (x Int[T]) Shr(n U32) Int[T] { return x.shift(bySign[T](OpShrU, OpShrS), n) }

// Min returns the lesser of x and y.
func (x Int[T]) Min(y Int[T]) Int[T] { return x.binary(bySign[T](OpMinU, OpMinS), y) }

// Max returns the greater of x and y.
func (x Int[T]) Max(y Int[T]) Int[T] { return x.binary(bySign[T](OpMaxU, OpMaxS), y) }

// Equal returns x == y.
func (x Int[T]) Equal(y Int[T]) Bool { return Bool{x.checked().apply(OpEqual, B1, y.Value)} }

// Less returns x < y.
func (x Int[T]) Less(y Int[T]) Bool {
	return Bool{x.checked().apply(bySign[T](OpLessU, OpLessS), B1, y.Value)}
}

// OnesCount returns the number of bits that are set.
func (x Int[T]) OnesCount() U32 { return U32{x.checked().apply(OpOnesCount, B32)} }

// LeadingZeros counts the zeros above the highest set bit: all of them if x is 0.
func (x Int[T]) LeadingZeros() U32 { return U32{x.checked().apply(OpLeadingZeros, B32)} }

// TrailingZeros counts the zeros below the lowest set bit: all of them if x is 0.
func (x Int[T]) TrailingZeros() U32 { return U32{x.checked().apply(OpTrailingZeros, B32)} }

// Lo returns the low dword of x.
func (x Int[T]) Lo() U32 { return Dwords(x)[0] }

// Hi returns the high dword of a 64-bit x.
func (x Int[T]) Hi() U32 { return Dwords(x)[1] }

// Extend widens a 32-bit x to 64 bits, by its sign if it has one.
func (x Int[T]) Extend() U64 {
	if ^T(0) < 0 {
		return Pack(U32(x), U32(x.Shr(x.b.U32(31))))
	}
	return Pack(U32(x), x.b.U32(0))
}
