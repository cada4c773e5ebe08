package interp

import (
	"math"
	"math/big"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// redirect corrects results that were rounded to nearest, for a node that asks
// for another direction. That is rare, so it can afford exact arithmetic.
func redirect(n *ir.Node, o operands) {
	number := func(v *value, t ir.Type, lane int) float64 {
		if t == ir.B64 {
			return as[float64](v)[lane]
		}
		return float64(as[float32](v)[lane])
	}
	direction := ir.Rounding(n.Imm)
	for lane := range o.count {
		x, y, z := number(o.x, n.Operand, lane), number(o.y, n.Operand, lane), number(o.z, n.Operand, lane)
		if n.Op == ir.OpIntToFloat {
			x = float64(as[int32](o.x)[lane])
		}
		nearest := number(o.result, n.Type, lane)
		toward := math.Inf(-1)
		if direction == ir.Up || direction == ir.TowardZero && math.Signbit(nearest) {
			toward = math.Inf(1)
		}

		var result float64
		switch side, cancels := residue(n.Op, x, y, z, nearest); {
		case cancels && direction == ir.Down:
			result = math.Copysign(0, -1)
		case side == 0 || math.Inf(side) != toward:
			continue
		case n.Type == ir.B64:
			result = math.Nextafter(nearest, toward)
		default:
			result = float64(math.Nextafter32(float32(nearest), float32(toward)))
		}
		if n.Type == ir.B64 {
			as[float64](o.result)[lane] = result
		} else {
			as[float32](o.result)[lane] = float32(result)
		}
	}
}

// residue returns the sign of an operation's exact result less the rounded
// one, and whether that result is the sum of two opposites.
func residue(op ir.Op, x, y, z, rounded float64) (side int, cancels bool) {
	// Each operation is a case of (x*y + z) / divisor.
	divisor := 1.0
	switch op {
	case ir.OpFAdd:
		y, z = 1, y
	case ir.OpFSub:
		y, z = 1, -y
	case ir.OpFMul:
		z = math.Copysign(0, math.Copysign(1, x)*math.Copysign(1, y))
	case ir.OpFDiv:
		y, z, divisor = 1, math.Copysign(0, x), y
	case ir.OpFSqrt:
		y, z, divisor = 1, math.Copysign(0, x), rounded
	case ir.OpIntToFloat, ir.OpFloatResize:
		y, z = 1, math.Copysign(0, x)
	}
	if (x-x)+(y-y)+(z-z)+(divisor-divisor) != 0 || divisor == 0 || math.IsNaN(rounded) {
		return 0, false
	}
	if math.IsInf(rounded, 0) {
		return -int(math.Copysign(1, rounded)), false
	}

	const span = 4400 // bits, from the greatest product of doubles to the least
	product := func(a, b float64) *big.Float {
		return new(big.Float).SetPrec(span).Mul(big.NewFloat(a), big.NewFloat(b))
	}
	exact := product(x, y)
	opposed := exact.Signbit() != math.Signbit(z)
	exact.Add(exact, big.NewFloat(z))
	return exact.Cmp(product(rounded, divisor)) * int(math.Copysign(1, divisor)), opposed && exact.Sign() == 0
}
