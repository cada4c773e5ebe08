package blas

import "fmt"

// Type is that of a matrix's elements.
type Type uint32

// The types. FP8 and BF8 are the GPU's own: FNUZ on gfx942, and OCP on gfx950 and RDNA4.
// A result is rounded to the nearest; FP8, BF8 and I8 saturate.
const (
	F64 Type = iota + 1
	F32
	F16
	BF16
	FP8
	BF8
	I8
	I32
)

var typeNames = [...]string{
	F64: "f64", F32: "f32", F16: "f16", BF16: "bf16", FP8: "fp8", BF8: "bf8", I8: "i8", I32: "i32",
}

func (t Type) String() string {
	if t.Size() == 0 {
		return fmt.Sprintf("Type(%d)", uint32(t))
	}
	return typeNames[t]
}

// Size returns the bytes of an element, or 0 if t is no type.
func (t Type) Size() int {
	switch t {
	case F64:
		return 8
	case F32, I32:
		return 4
	case F16, BF16:
		return 2
	case FP8, BF8, I8:
		return 1
	}
	return 0
}

// Sum returns the type in which elements of t are summed: F64, F32 or I32.
func (t Type) Sum() Type {
	switch t {
	case F64:
		return F64
	case I8, I32:
		return I32
	}
	return F32
}

// Activation is a function of each element of the result.
type Activation uint32

// The activations. GELU is the form with tanh, and is not for integers.
const (
	Identity Activation = iota
	ReLU
	GELU
)

// Memory is what a kernel can reach: a wavetank.Buffer or a wavetank.Pinned, of any element type.
type Memory interface {
	Addr() uint64
	Size() int
}

// Matrix is a batch of column-major matrices. Without Data, it is not there.
type Matrix struct {
	Data    Memory
	Type    Type
	Leading int // elements from one column to the next; 0 for no gap
	Stride  int // elements from one matrix to the next; 0 for one that serves the whole batch

	// These are for A and B. One that is swizzled lies as [Swizzle] leaves it, and needs neither Transposed nor Leading.
	Transposed, Swizzled bool
}

// Scale holds factors of the type of the sums. Without Data, the factor is 1.
type Scale struct {
	Data Memory
	// Vector gives each row of D a factor of its own; for ScaleB, each column.
	Vector bool
}

// Problem describes, for each matrix of a batch,
//
//	X   = Alpha*ScaleAlpha*ScaleA*ScaleB * op(A)*op(B) + Beta*ScaleC * C + Bias
//	Aux = ScaleAux * X
//	D   = ScaleD * Activation(X)
//
// op(A) is M by K, op(B) is K by N, and Bias is a column of M. Each size is below 2³¹, and may be 0.
// A and B are not read if Alpha is 0, nor C if Beta is. C may be D; otherwise no output may overlap another matrix,
// though only a common start is detected.
//
// A and B have one type other than I32, or are FP8 and BF8. The others may have any type with the same [Type.Sum].
type Problem struct {
	M, N, K     int
	Batch       int // 0 counts as 1
	Alpha, Beta float64
	Activation  Activation

	A, B, C, D, Aux, Bias                                Matrix
	ScaleA, ScaleB, ScaleC, ScaleD, ScaleAux, ScaleAlpha Scale
}
