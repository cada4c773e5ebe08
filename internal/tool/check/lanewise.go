package check

import (
	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// An operand is one lane of an argument.
type operand struct {
	value uint64
	poison
}

func (p *propagation) operand(r ir.Ref, lane int) operand {
	if r == 0 {
		return operand{}
	}
	return operand{p.Values.Word(r, lane), p.shadows[r].poison[lane]}
}

// lanewise returns the poison of a result in one lane. It is exact for what moves bits, since compilers
// mask and pack padding together with data.
func (p *propagation) lanewise(n *ir.Node, lane int) poison {
	x, y, z := p.operand(n.Args[0], lane), p.operand(n.Args[1], lane), p.operand(n.Args[2], lane)
	either, both := x.bits|y.bits, computed(x.bits&y.bits)
	switch n.Op {
	case ir.OpAnd:
		return x.masked(y.value).with(y.masked(x.value)).with(both)
	case ir.OpOr:
		return x.masked(^y.value).with(y.masked(^x.value)).with(both)
	case ir.OpXor:
		return p.xor(n, lane, x, y)
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		if moved := interp.Fold(*n, x.bits, y.value, 0); y.bits&uint64(n.Type.Bits()-1) == 0 && y.value%8 == 0 {
			return poison{moved, interp.Fold(*n, x.computed, y.value, 0)}
		} else if y.bits&uint64(n.Type.Bits()-1) == 0 {
			return computed(moved)
		}
	case ir.OpPack, ir.OpLow, ir.OpHigh:
		return poison{interp.Fold(*n, x.bits, y.bits, 0), interp.Fold(*n, x.computed, y.computed, 0)}
	case ir.OpSelect:
		if z.bits != 0 {
			return computed(either | (x.value ^ y.value))
		} else if z.value == 0 {
			return y.poison
		}
		return x.poison
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		if n.Op == ir.OpSub && n.Args[0] == n.Args[1] || n.Op == ir.OpMul && (x == operand{} || y == operand{}) {
			return poison{}
		}
		return computed(either | -either) // carries go only up
	case ir.OpEqual:
		if (x.value^y.value)&^either != 0 || n.Args[0] == n.Args[1] {
			return poison{}
		}
	case ir.OpLessU, ir.OpLessS:
		if n.Op == ir.OpLessS {
			sign := n.Operand.Ones()/2 + 1
			x.value, y.value = x.value^sign, y.value^sign
		}
		if x.value|x.bits < y.value&^y.bits || x.value&^x.bits >= y.value|y.bits {
			return poison{}
		}
	case ir.OpPickBytes:
		if y.bits == 0 {
			return poison{interp.Fold(*n, x.bits, y.value, 0), interp.Fold(*n, x.computed, y.value, 0)}
		}
	case ir.OpWidenBytes:
		return computed(interp.Fold(*n, x.bits, 0, 0))
	case ir.OpDotBytes, ir.OpDotPairs:
		if !isProductPoisoned(x, y, n.Op) {
			return poison{}
		}
	case ir.OpFNeg, ir.OpFAbs:
		return computed(x.bits)
	case ir.OpHalfToFloat:
		if uint16(x.bits) == 0 {
			return poison{}
		}
	case ir.OpFloatToHalf:
		return computed(0xffff)
	default:
		if n.Op.Packed() { // each half by itself
			return computed(min(either&0xffff, 1)*0xffff | min(either>>16, 1)*0xffff0000)
		}
	}
	return computed(n.Type.Ones())
}

// isProductPoisoned reports whether a dot product has a poisoned factor whose partner is not known to be zero.
func isProductPoisoned(x, y operand, op ir.Op) bool {
	width := 16
	if op == ir.OpDotBytes {
		width = 8
	}
	for field := uint64(1)<<width - 1; field < 1<<32; field <<= width {
		if (x.bits|y.bits)&field != 0 && (x.bits|x.value)&field != 0 && (y.bits|y.value)&field != 0 {
			return true
		}
	}
	return false
}

// xor sees through (a^b)&mask ^ b, which takes each bit from a or from b.
func (p *propagation) xor(n *ir.Node, lane int, x, y operand) poison {
	if n.Args[0] == n.Args[1] {
		return poison{}
	}
	and := p.Nodes[n.Args[0]]
	if inner := p.Nodes[and.Args[0]]; and.Op == ir.OpAnd && inner.Op == ir.OpXor && inner.Args[1] == n.Args[1] {
		mask := p.operand(and.Args[1], lane)
		return p.operand(inner.Args[0], lane).masked(mask.value).with(y.masked(^mask.value)).with(computed(mask.bits))
	}
	return x.with(y.poison).with(computed(x.bits&(y.value|y.bits) | y.bits&x.value))
}
