package interp

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Fold returns the result of a lanewise node for one lane's arguments.
// Booleans are 0 or 1.
func Fold(n ir.Node, x, y, z uint64) uint64 {
	var words [len(value{}) + 3]uint64 // one lane takes one word, so the four may overlap
	result, first, second, third := (*value)(words[0:]), (*value)(words[1:]), (*value)(words[2:]), (*value)(words[3:])
	types := [3]ir.Type{n.Operand, n.Operand, n.Operand}
	switch n.Op {
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		types[1] = ir.B32
	case ir.OpSelect:
		types[2] = ir.B1
	}
	first.set(types[0], x)
	second.set(types[1], y)
	third.set(types[2], z)
	apply(&n, operands{1, result, first, second, third})
	return result.get(n.Type, 0)
}

// operands are the first count lanes of a lanewise operation.
type operands struct {
	count           int
	result, x, y, z *value
}

// The loops below are small enough that the compiler inlines them, and then f.

func unary[T, R number](result []R, x *[ir.MaxLanes]T, f func(T) R) {
	for i := range result {
		result[i] = f(x[i])
	}
}

func binary[T, U, R number](result []R, x *[ir.MaxLanes]T, y *[ir.MaxLanes]U, f func(T, U) R) {
	for i := range result {
		result[i] = f(x[i], y[i])
	}
}

func compare[T number](x []T, y *[ir.MaxLanes]T, f func(T, T) bool) (mask uint64) {
	for i, x := range x {
		var bit uint64
		if f(x, y[i]) {
			bit = 1
		}
		mask |= bit << (i & 63)
	}
	return mask
}

func apply(n *ir.Node, o operands) {
	switch wide := n.Operand == ir.B64; {
	case n.Operand == ir.B1:
		o.result[0] = logic(n.Op, o.x[0], o.y[0], o.z[0])
		return
	case n.Op == ir.OpLookUp:
		lookUp(n.Imm, o)
	case n.Op.Packed():
		packed(n, o)
	case n.Op >= ir.OpIntToFloat:
		convert(n, o)
	case n.Op.Float() && wide:
		float[float64, uint64](n, o)
	case n.Op.Float():
		float[float32, uint32](n, o)
	case wide:
		integer[uint64, int64](n.Op, 64, o)
	default:
		integer[uint32, int32](n.Op, 32, o)
	}
	if n.Imm != uint64(ir.NearestEven) && n.Op.Arithmetic() {
		redirect(n, o)
	}
	if n.Type == ir.B1 && o.count == 1 {
		o.result[0] = -o.result[0]
	}
}

func lookUp(imm uint64, o operands) {
	rom, column := ir.LookedUp(imm)
	rows := rom.Rows()
	entry := func(i uint32) uint32 { return rows[int(i)&(len(rows)-1)][column] }
	unary(as[uint32](o.result)[:o.count], as[uint32](o.x), entry)
}

func logic(op ir.Op, x, y, z uint64) uint64 {
	switch op {
	case ir.OpAnd:
		return x & y
	case ir.OpOr:
		return x | y
	case ir.OpXor:
		return x ^ y
	case ir.OpSelect:
		return x&z | y&^z
	}
	panic("interp: not an operation on Booleans")
}

func integer[U uint32 | uint64, S int32 | int64](op ir.Op, width uint32, o operands) {
	result, x, y := as[U](o.result)[:o.count], as[U](o.x), as[U](o.y)
	dword, count := as[uint32](o.result)[:o.count], as[uint32](o.y)
	switch op {
	case ir.OpAdd:
		binary(result, x, y, func(x, y U) U { return x + y })
	case ir.OpSub:
		binary(result, x, y, func(x, y U) U { return x - y })
	case ir.OpMul:
		binary(result, x, y, func(x, y U) U { return x * y })
	case ir.OpMulHighU:
		binary(result, x, y, func(x, y U) U { return U(uint64(x) * uint64(y) >> 32) })
	case ir.OpMulHighS:
		binary(result, x, y, func(x, y U) U { return U(int64(S(x)) * int64(S(y)) >> 32) })
	case ir.OpAnd:
		binary(result, x, y, func(x, y U) U { return x & y })
	case ir.OpOr:
		binary(result, x, y, func(x, y U) U { return x | y })
	case ir.OpXor:
		binary(result, x, y, func(x, y U) U { return x ^ y })
	case ir.OpShl:
		binary(result, x, count, func(x U, n uint32) U { return x << (n & (width - 1)) })
	case ir.OpShrU:
		binary(result, x, count, func(x U, n uint32) U { return x >> (n & (width - 1)) })
	case ir.OpShrS:
		binary(result, x, count, func(x U, n uint32) U { return U(S(x) >> (n & (width - 1))) })
	case ir.OpMinU:
		binary(result, x, y, func(x, y U) U { return min(x, y) })
	case ir.OpMinS:
		binary(result, x, y, func(x, y U) U { return U(min(S(x), S(y))) })
	case ir.OpMaxU:
		binary(result, x, y, func(x, y U) U { return max(x, y) })
	case ir.OpMaxS:
		binary(result, x, y, func(x, y U) U { return U(max(S(x), S(y))) })
	case ir.OpEqual:
		o.result[0] = compare(x[:o.count], y, func(x, y U) bool { return x == y })
	case ir.OpLessU:
		o.result[0] = compare(x[:o.count], y, func(x, y U) bool { return x < y })
	case ir.OpLessS:
		o.result[0] = compare(x[:o.count], y, func(x, y U) bool { return S(x) < S(y) })
	case ir.OpSelect:
		for i, mask := 0, o.z[0]; i < len(result); i, mask = i+1, mask>>1 {
			result[i] = y[i] ^ (x[i]^y[i])&-U(mask&1)
		}
	case ir.OpOnesCount:
		unary(dword, x, func(x U) uint32 { return uint32(bits.OnesCount64(uint64(x))) })
	case ir.OpLeadingZeros:
		unary(dword, x, func(x U) uint32 { return width - uint32(bits.Len64(uint64(x))) })
	case ir.OpTrailingZeros:
		unary(dword, x, func(x U) uint32 { return min(width, uint32(bits.TrailingZeros64(uint64(x)))) })
	case ir.OpPack:
		binary(o.result[:o.count], x, y, func(low, high U) uint64 { return uint64(low) | uint64(high)<<32 })
	case ir.OpLow:
		unary(dword, x, func(x U) uint32 { return uint32(x) })
	case ir.OpHigh:
		unary(dword, x, func(x U) uint32 { return uint32(uint64(x) >> 32) })
	default:
		panic("interp: not an operation on integers")
	}
}
