package interp

import (
	"math"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// float applies an operation on numbers of type F, whose bits are a U.
func float[F ir.Real, U uint32 | uint64](n *ir.Node, o operands) {
	result, x, y := as[F](o.result)[:o.count], as[F](o.x), as[F](o.y)
	sign := ^(^U(0) >> 1)
	switch n.Op {
	case ir.OpFAdd:
		binary(result, x, y, func(x, y F) F { return x + y })
	case ir.OpFSub:
		binary(result, x, y, func(x, y F) F { return x - y })
	case ir.OpFMul:
		binary(result, x, y, func(x, y F) F { return x * y })
	case ir.OpFDiv:
		binary(result, x, y, func(x, y F) F { return x / y })
	case ir.OpFMA:
		fma(n.Type, o)
	case ir.OpFSqrt:
		// A double has enough bits that rounding twice does no harm here.
		unary(result, x, func(x F) F { return F(math.Sqrt(float64(x))) })
	case ir.OpFRound:
		round := rounders[n.Imm]
		unary(result, x, func(x F) F { return F(round(float64(x))) })

	case ir.OpFNeg:
		unary(as[U](o.result)[:o.count], as[U](o.x), func(x U) U { return x ^ sign })
		return
	case ir.OpFAbs:
		unary(as[U](o.result)[:o.count], as[U](o.x), func(x U) U { return x &^ sign })
		return
	default:
		o.result[0] = compareFloats(n.Op, x[:o.count], y)
		return
	}
	for lane, r := range result {
		if isNaN(r) {
			as[U](o.result)[lane] = chooseNaN[F, U](n.Op, o, lane)
		}
	}
}

var rounders = [...]func(float64) float64{
	ir.NearestEven: math.RoundToEven, ir.Down: math.Floor, ir.Up: math.Ceil, ir.TowardZero: math.Trunc,
}

func isNaN[F ir.Real](x F) bool { return x != x } //nolint:gocritic // Only a NaN differs from itself.

func compareFloats[F ir.Real](op ir.Op, x []F, y *[ir.MaxLanes]F) uint64 {
	switch op {
	case ir.OpFEqual:
		return compare(x, y, func(x, y F) bool { return x == y })
	case ir.OpFLess:
		return compare(x, y, func(x, y F) bool { return x < y })
	case ir.OpFLessEqual:
		return compare(x, y, func(x, y F) bool { return x <= y })
	default:
		return compare(x, y, func(x, y F) bool { return isNaN(x) || isNaN(y) })
	}
}

// chooseNaN spells out the IR's rule, since hosts differ and Go may swap
// operands: the first NaN operand, quieted, or else the negative quiet NaN.
func chooseNaN[F ir.Real, U uint32 | uint64](op ir.Op, o operands, lane int) U {
	quiet := U(1) << 22
	if unsafe.Sizeof(quiet) == 8 {
		quiet <<= 29
	}
	arity := 2
	switch op {
	case ir.OpFMA:
		arity = 3
	case ir.OpFSqrt, ir.OpFRound:
		arity = 1
	}
	for _, v := range []*value{o.x, o.y, o.z}[:arity] {
		if isNaN(as[F](v)[lane]) {
			return as[U](v)[lane] | quiet
		}
	}
	return -quiet
}

func fma(t ir.Type, o operands) {
	if t == ir.B64 {
		result, x, y, z := as[float64](o.result), as[float64](o.x), as[float64](o.y), as[float64](o.z)
		for i := range result[:o.count] {
			result[i] = math.FMA(x[i], y[i], z[i])
		}
		return
	}
	result, x, y, z := as[float32](o.result), as[float32](o.x), as[float32](o.y), as[float32](o.z)
	for i := range result[:o.count] {
		product, addend := float64(x[i])*float64(y[i]), float64(z[i]) // exact, so fusing changes nothing
		sum := product + addend
		// Rounding twice can only go wrong from a sum that looks like a tie,
		// and such a sum ends in at least 28 zeros.
		if math.Float64bits(sum)&(1<<28-1) == 0 {
			sum = roundToOdd(sum, product, addend)
		}
		result[i] = float32(sum)
	}
}

// roundToOdd moves sum, which is even, one step toward the exact a+b.
func roundToOdd(sum, a, b float64) float64 {
	fromB := sum - a
	switch lost := (a - (sum - fromB)) + (b - fromB); {
	case lost > 0:
		return math.Nextafter(sum, math.Inf(1))
	case lost < 0:
		return math.Nextafter(sum, math.Inf(-1))
	}
	return sum
}
