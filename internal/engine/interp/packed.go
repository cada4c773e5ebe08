package interp

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// packed applies an operation on the bytes or the halves of dwords.
func packed(n *ir.Node, o operands) {
	result, x, y := as[uint32](o.result)[:o.count], as[uint32](o.x), as[uint32](o.y)
	switch n.Op {
	case ir.OpPickBytes:
		binary(result, x, y, pickBytes)
	case ir.OpWidenBytes:
		unary(result, x, func(x uint32) uint32 { return join(int32(int8(x)), int32(int8(x>>16))) })
	case ir.OpDotBytes:
		binary(result, x, y, func(x, y uint32) uint32 { return dotBytes(x, y, ir.Signs(n.Imm)) })
	case ir.OpDotPairs:
		binary(result, x, y, func(x, y uint32) uint32 {
			return uint32(int32(int16(x))*int32(int16(y)) + int32(x)>>16*(int32(y)>>16))
		})
	case ir.OpPairAdd:
		pairwise[uint16](o, func(x, y int32) int32 { return x + y })
	case ir.OpPairSub:
		pairwise[uint16](o, func(x, y int32) int32 { return x - y })
	case ir.OpPairMul:
		pairwise[uint16](o, func(x, y int32) int32 { return x * y })
	case ir.OpPairAddSatU:
		pairwise[uint16](o, func(x, y int32) int32 { return min(x+y, math.MaxUint16) })
	case ir.OpPairAddSatS:
		pairwise[int16](o, func(x, y int32) int32 { return min(max(x+y, math.MinInt16), math.MaxInt16) })
	case ir.OpPairSubSatU:
		pairwise[uint16](o, func(x, y int32) int32 { return max(x-y, 0) })
	case ir.OpPairSubSatS:
		pairwise[int16](o, func(x, y int32) int32 { return min(max(x-y, math.MinInt16), math.MaxInt16) })
	case ir.OpPairMinU:
		pairwise[uint16](o, func(x, y int32) int32 { return min(x, y) })
	case ir.OpPairMinS:
		pairwise[int16](o, func(x, y int32) int32 { return min(x, y) })
	case ir.OpPairMaxU:
		pairwise[uint16](o, func(x, y int32) int32 { return max(x, y) })
	case ir.OpPairMaxS:
		pairwise[int16](o, func(x, y int32) int32 { return max(x, y) })
	default:
		panic("interp: not an operation on packed integers")
	}
}

func join(low, high int32) uint32 { return uint32(uint16(low)) | uint32(high)<<16 }

func pairwise[T ir.Short](o operands, f func(x, y int32) int32) {
	binary(as[uint32](o.result)[:o.count], as[uint32](o.x), as[uint32](o.y), func(x, y uint32) uint32 {
		return join(f(int32(T(x)), int32(T(y))), f(int32(T(x>>16)), int32(T(y>>16))))
	})
}

func pickBytes(x, selectors uint32) (result uint32) {
	for at := 0; at < 32; at += 8 {
		if s := selectors >> at; s&ir.NoByte == 0 {
			result |= x >> (s & 3 * 8) & 0xff << at
		}
	}
	return result
}

func dotBytes(x, y uint32, signs ir.Signs) (sum uint32) {
	extend := func(b uint32, signed ir.Signs) uint32 {
		if signs&signed != 0 {
			return uint32(int8(b))
		}
		return b & 0xff
	}
	for at := 0; at < 32; at += 8 {
		sum += extend(x>>at, ir.FirstSigned) * extend(y>>at, ir.SecondSigned)
	}
	return sum
}
