package interp

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

func convert(n *ir.Node, o operands) {
	dword, wide := as[uint32](o.result)[:o.count], o.result[:o.count]
	switch {
	case n.Op == ir.OpIntToFloat && n.Type == ir.B64:
		unary(as[float64](o.result)[:o.count], as[int32](o.x), func(x int32) float64 { return float64(x) })
	case n.Op == ir.OpIntToFloat:
		unary(as[float32](o.result)[:o.count], as[int32](o.x), func(x int32) float32 { return float32(x) })
	case n.Op == ir.OpFloatToInt && n.Operand == ir.B64:
		unary(dword, as[float64](o.x), truncate)
	case n.Op == ir.OpFloatToInt:
		unary(dword, as[float32](o.x), func(x float32) uint32 { return truncate(float64(x)) })
	case n.Op == ir.OpFloatResize && n.Type == ir.B64:
		unary(wide, as[uint32](o.x), widen)
	case n.Op == ir.OpFloatResize:
		unary(dword, as[uint64](o.x), narrow)
	case n.Op == ir.OpHalfToFloat:
		unary(dword, as[uint32](o.x), fromHalf)
	default:
		unary(dword, as[uint32](o.x), func(x uint32) uint32 { return toHalf(x, ir.Rounding(n.Imm)) })
	}
}

func truncate(x float64) uint32 {
	if x > math.MinInt32 && x < math.MaxInt32+1 {
		return uint32(int32(x))
	}
	return 1 << 31
}

// A converted NaN is quiet, and keeps its sign and the top of its payload.
const (
	infinity16 = 0x7c00
	infinity32 = 0x7f800000
	quiet16    = 0x7e00
	quiet32    = 0x7fc00000
	quiet64    = 0x7ff8 << 48
)

func widen(x uint32) uint64 {
	if f := math.Float32frombits(x); !isNaN(f) {
		return math.Float64bits(float64(f))
	}
	return uint64(x>>31)<<63 | quiet64 | uint64(x&(1<<23-1))<<29
}

func narrow(x uint64) uint32 {
	if f := math.Float64frombits(x); !isNaN(f) {
		return math.Float32bits(float32(f))
	}
	return uint32(x>>63)<<31 | quiet32 | uint32(x>>29)&(1<<23-1)
}

func fromHalf(x uint32) uint32 {
	sign, magnitude := x&0x8000<<16, x&0x7fff
	switch {
	case magnitude > infinity16:
		return sign | quiet32 | magnitude<<13
	case magnitude == infinity16:
		return sign | infinity32
	case magnitude < 1<<10:
		return sign | math.Float32bits(float32(magnitude)*0x1p-24)
	}
	return sign | (magnitude<<13 + (127-15)<<23)
}

func toHalf(x uint32, r ir.Rounding) uint32 {
	sign, magnitude := x>>16&0x8000, x&^(1<<31)
	switch {
	case magnitude > infinity32:
		return sign | quiet16 | magnitude>>13&(1<<10-1)
	case magnitude == infinity32:
		return sign | infinity16
	}
	// Count in units of the result's last place. A carry out of the
	// significand then lands in the exponent by itself.
	exponent := max(int(magnitude>>23)-127, -14)
	units := math.Ldexp(float64(math.Float32frombits(x)), 10-exponent)
	half := uint32(exponent+14)<<10 + uint32(math.Abs(rounders[r](units)))
	largest := uint32(infinity16)
	if r == ir.TowardZero || r == ir.Down && sign == 0 || r == ir.Up && sign != 0 {
		largest--
	}
	return sign | min(half, largest)
}
