package ir

// Real is a Go type that a [Float] can stand for.
type Real interface{ float32 | float64 }

// Float is an IEEE 754 number. [Op] states the rules for rounding and NaNs.
type Float[T Real] struct{ Value }

// F32 is a number of single precision.
type F32 = Float[float32]

// F64 is a number of double precision.
type F64 = Float[float64]

func (x Float[T]) checked() Value {
	must(x.Type() == widthOf[T](), "a value was converted to a type of another width")
	return x.Value
}

func (x Float[T]) arithmetic(op Op, others ...Value) Float[T] {
	return Float[T]{x.checked().same(op, others...)}
}

func (x Float[T]) compare(op Op, y Float[T]) Bool { return Bool{x.checked().apply(op, B1, y.Value)} }

// Const returns c as a value of x's type.
func (x Float[T]) Const(c T) Float[T] {
	if widthOf[T]() == B64 {
		return Float[T](x.b.F64(float64(c)))
	}
	return Float[T](x.b.F32(float32(c)))
}

// Add returns x + y.
func (x Float[T]) Add(y Float[T]) Float[T] { return x.arithmetic(OpFAdd, y.Value) }

// Sub returns x - y.
func (x Float[T]) Sub(y Float[T]) Float[T] { return x.arithmetic(OpFSub, y.Value) }

// Mul returns x * y.
func (x Float[T]) Mul(y Float[T]) Float[T] { return x.arithmetic(OpFMul, y.Value) }

// Div returns x / y.
func (x Float[T]) Div(y Float[T]) Float[T] { return x.arithmetic(OpFDiv, y.Value) }

// FMA returns x*y + z, rounded once.
func (x Float[T]) FMA(y, z Float[T]) Float[T] { return x.arithmetic(OpFMA, y.Value, z.Value) }

// Sqrt returns the square root of x.
func (x Float[T]) Sqrt() Float[T] { return x.arithmetic(OpFSqrt) }

// Neg flips the sign bit.
func (x Float[T]) Neg() Float[T] { return x.arithmetic(OpFNeg) }

// Abs clears the sign bit.
func (x Float[T]) Abs() Float[T] { return x.arithmetic(OpFAbs) }

// Round returns an integral value next to x.
func (x Float[T]) Round(r Rounding) Float[T] {
	return Float[T]{x.b.emit(OpFRound, x.Type(), uint64(r), x.checked())}
}

// Equal returns x == y.
func (x Float[T]) Equal(y Float[T]) Bool { return x.compare(OpFEqual, y) }

// Less returns x < y.
func (x Float[T]) Less(y Float[T]) Bool { return x.compare(OpFLess, y) }

// LessEqual returns x <= y.
func (x Float[T]) LessEqual(y Float[T]) Bool { return x.compare(OpFLessEqual, y) }

// Unordered reports whether x or y is a NaN.
func (x Float[T]) Unordered(y Float[T]) Bool { return x.compare(OpFUnordered, y) }

// Truncate converts x toward zero. A NaN, or an x out of range, gives the most negative integer.
func (x Float[T]) Truncate() I32 { return I32{x.checked().apply(OpFloatToInt, B32)} }

// FloatOf converts an integer.
func FloatOf[T Real](x I32) Float[T] {
	return Float[T]{x.checked().apply(OpIntToFloat, widthOf[T]())}
}

// Widen converts to double precision.
func Widen(x F32) F64 { return F64{x.checked().apply(OpFloatResize, B64)} }

// Narrow converts to single precision.
func Narrow(x F64) F32 { return F32{x.checked().apply(OpFloatResize, B32)} }

// FromHalf converts the half-precision number in the low 16 bits of x.
func FromHalf(x U32) F32 { return F32{x.checked().apply(OpHalfToFloat, B32)} }

// ToHalf converts to half precision, in the low 16 bits; the others are zero.
func ToHalf(x F32, r Rounding) U32 { return U32{x.b.emit(OpFloatToHalf, B32, uint64(r), x.checked())} }
