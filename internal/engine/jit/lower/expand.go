package lower

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A host vector has no room for a 64-bit word in each lane. Such a value is an OpPack of two vectors, which
// never becomes code. Any other varying B64 node is a half: it holds the words of half of the lanes.

// apply returns the result of a lanewise operation, in terms of what hosts can do.
func (l *Lowerer) apply(op ir.Op, t ir.Type, imm uint64, x, y, z ref) ref {
	varying := l.Varies(x) || l.Varies(y) || l.Varies(z)
	switch operand := l.TypeOf(x); {
	case l.Static(x) && l.Static(y) && l.Static(z), op == ir.OpPack, op == ir.OpLow, op == ir.OpHigh:
	case op == ir.OpFNeg || op == ir.OpFAbs:
		return l.expandSign(op, x)
	case op == ir.OpLookUp:
		rom, column := ir.LookedUp(imm)
		return l.readROM(rom, column, x)
	case isPacked(op):
		return l.expandPacked(op, imm, x, y)
	case op.Float() && (t == ir.B64 || operand == ir.B64):
		return l.expandDouble(op, t, imm, x, y, z)
	case op.Float():
	case imm != 0 && graph.Compares(op) && operand == ir.B64:
		return l.Not(l.apply(op, t, 0, x, y, z))
	case op == graph.OpCarry:
		return l.Less(l.Add(x, y), x)
	case !varying:
		return l.expandUniform(op, t, imm, x, y, z)
	case operand == ir.B64:
		return l.expandWide(op, x, y, z)
	case operand == ir.B32:
		return l.expandDword(op, t, imm, x, y, z)
	}
	return l.Apply(op, t, imm, x, y, z)
}

func (l *Lowerer) binary(op ir.Op, x, y ref) ref { return l.apply(op, l.TypeOf(x), 0, x, y, 0) }
func (l *Lowerer) unary(op ir.Op, x ref) ref     { return l.apply(op, ir.B32, 0, x, 0, 0) }
func (l *Lowerer) choose(c, x, y ref) ref        { return l.apply(ir.OpSelect, l.TypeOf(x), 0, x, y, c) }

func (l *Lowerer) expandUniform(op ir.Op, t ir.Type, imm uint64, x, y, z ref) ref {
	switch op {
	case ir.OpMulHighU:
		return l.High(l.Mul(l.Extend(x), l.Extend(y)))
	case ir.OpMulHighS:
		return l.High(l.Mul(l.SignExtend(x), l.SignExtend(y)))
	case ir.OpMinU, ir.OpMaxU, ir.OpMinS, ir.OpMaxS:
		return l.expandExtremum(op, x, y)
	}
	return l.Apply(op, t, imm, x, y, z)
}

func (l *Lowerer) expandExtremum(op ir.Op, x, y ref) ref {
	order := ir.OpLessU
	if op == ir.OpMinS || op == ir.OpMaxS {
		order = ir.OpLessS
	}
	less := l.apply(order, ir.B1, 0, x, y, 0)
	if op == ir.OpMinU || op == ir.OpMinS {
		return l.choose(less, x, y)
	}
	return l.choose(less, y, x)
}

func (l *Lowerer) expandDword(op ir.Op, t ir.Type, imm uint64, x, y, z ref) ref {
	switch op {
	case ir.OpAdd:
		if l.Varies(y) && l.IsOneIf(y) {
			return l.increment(x, l.Arg(y, 2))
		}
	case ir.OpSelect:
		if lanes, ok := l.KnownMask(z); ok {
			return l.blend(lanes, x, y)
		} else if op := l.extremumOf(x, y, z); op != ir.OpInvalid {
			return l.Vector(op, ir.B32, ir.B32, 0, x, y)
		} else if n := &l.Nodes[z]; n.Op == ir.OpEqual && n.Imm != 0 { // a host may have to invert that
			x, y, z = y, x, l.Not(z)
		}
	case ir.OpLessU:
		if l.isNonNegative(x) && l.isNonNegative(y) { // a host may compare only with signs
			op = ir.OpLessS
		}
	case ir.OpMulHighU, ir.OpMulHighS:
		return l.High(l.product(op, x, y))
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		// The host's vector shifts do not reduce their counts, and an arithmetic one stops at 31 by itself.
		if op == ir.OpShrS && l.OpOf(y) == ir.OpMinU && l.Is(l.Arg(y, 1), 31) {
			return l.Vector(op, ir.B32, ir.B32, 0, x, l.Arg(y, 0))
		}
		y = l.And(y, l.Dword(31))
	case ir.OpOnesCount:
		return l.onesCount(x)
	case ir.OpLeadingZeros:
		return l.leadingZeros(x)
	case ir.OpTrailingZeros:
		return l.Sub(l.Dword(32), l.leadingZeros(l.And(l.Not(x), l.Plus(x, -1))))
	}
	return l.Apply(op, t, imm, x, y, z)
}

// extremumOf returns the one operation that chooses between two singles as a condition does, if there is such.
func (l *Lowerer) extremumOf(x, y, condition ref) ir.Op {
	switch n := &l.Nodes[condition]; {
	case n.Op != ir.OpFLess || n.Imm != 0:
	case l.Arg(condition, 0) == x && l.Arg(condition, 1) == y:
		return graph.OpFLesser
	case l.Arg(condition, 0) == y && l.Arg(condition, 1) == x:
		return graph.OpFGreater
	}
	return ir.OpInvalid
}

// isNonNegative reports whether the top bit of a dword is evidently clear.
func (l *Lowerer) isNonNegative(x ref) bool {
	switch c, constant := l.Known(l.Arg(x, 1)); l.OpOf(x) {
	case ir.OpConst:
		return int32(l.Nodes[x].Imm) >= 0
	case ir.OpAnd:
		return constant && int32(c) >= 0
	case ir.OpShrU:
		return constant && c > 0
	}
	return false
}

// increment adds 1 in the lanes of a mask. A mask in a vector is -1 there.
func (l *Lowerer) increment(x, mask ref) ref {
	return l.Sub(x, l.choose(mask, l.Dword(-1), l.Dword(0)))
}

// blend returns x in some lanes, and y in the others.
func (l *Lowerer) blend(lanes uint64, x, y ref) ref {
	return l.Pick(x, y, func(i int) int { return i + l.Lanes*int(^lanes>>i&1) })
}

func (l *Lowerer) onesCount(x ref) ref {
	x = l.Sub(x, l.And(l.Shr(x, 1), l.Dword(0x55555555)))
	x = l.Add(l.And(x, l.Dword(0x33333333)), l.And(l.Shr(x, 2), l.Dword(0x33333333)))
	x = l.And(l.Add(x, l.Shr(x, 4)), l.Dword(0x0f0f0f0f))
	return l.Shr(l.Times(x, 0x01010101), 24)
}

// leadingZeros reads the answer off a float's exponent.
func (l *Lowerer) leadingZeros(x ref) ref {
	const exponentOfTopBit = 127 + 31
	// A zero among the top bits keeps the conversion from rounding up to a power of two.
	float := l.Unary(ir.OpIntToFloat, l.And(x, l.Not(l.Shr(x, 8))))
	count := l.binary(ir.OpMinU, l.Sub(l.Dword(exponentOfTopBit), l.Shr(float, 23)), l.Dword(32))
	return l.And(count, l.Not(l.SignOf(x)))
}

// expandWide does a varying operation on 64-bit integers with pairs of dwords.
func (l *Lowerer) expandWide(op ir.Op, x, y, z ref) ref {
	xl, xh := l.Low(x), l.High(x)
	switch op {
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		return l.shiftWide(op, xl, xh, y)
	case ir.OpOnesCount:
		return l.Add(l.unary(op, xl), l.unary(op, xh))
	case ir.OpLeadingZeros:
		return l.zerosWide(op, xh, xl)
	case ir.OpTrailingZeros:
		return l.zerosWide(op, xl, xh)
	}

	yl, yh := l.Low(y), l.High(y)
	switch op {
	case ir.OpAdd:
		return l.Pack(l.Add(xl, yl), l.increment(l.Add(xh, yh), l.apply(graph.OpCarry, ir.B1, 0, yl, xl, 0)))
	case ir.OpSub:
		return l.Pack(l.Sub(xl, yl), l.Add(l.Sub(xh, yh), l.choose(l.Less(xl, yl), l.Dword(-1), l.Dword(0))))
	case ir.OpMul:
		if xh == l.SignOf(xl) && yh == l.SignOf(yl) {
			return l.product(ir.OpMulHighS, xl, yl)
		}
		p := l.product(ir.OpMulHighU, xl, yl)
		return l.Pack(l.Low(p), l.Add(l.High(p), l.Add(l.Mul(xl, yh), l.Mul(xh, yl))))
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return l.Pack(l.Binary(op, xl, yl), l.Binary(op, xh, yh))
	case ir.OpEqual:
		return l.And(l.Equal(xl, yl), l.Equal(xh, yh))
	case ir.OpLessU, ir.OpLessS:
		return l.Or(l.Compare(op, xh, yh), l.And(l.Equal(xh, yh), l.Less(xl, yl)))
	case ir.OpSelect:
		return l.Pack(l.choose(z, xl, yl), l.choose(z, xh, yh))
	}
	return l.expandExtremum(op, x, y)
}

func (l *Lowerer) shiftWide(op ir.Op, low, high, count ref) ref {
	far := l.Not(l.IsZero(l.And(count, l.Dword(32))))
	// Bits cross between the dwords in two steps, as one of 32 would do nothing.
	rest := l.Not(count)
	if op == ir.OpShl {
		moved, crossing := l.binary(op, low, count), l.binary(ir.OpShrU, l.Shr(low, 1), rest)
		return l.Pack(l.choose(far, l.Dword(0), moved), l.choose(far, moved, l.Or(l.binary(op, high, count), crossing)))
	}
	fill := l.Dword(0)
	if op == ir.OpShrS {
		fill = l.SignOf(high)
	}
	moved, crossing := l.binary(op, high, count), l.binary(ir.OpShl, l.Shl(high, 1), rest)
	return l.Pack(l.choose(far, moved, l.Or(l.binary(ir.OpShrU, low, count), crossing)), l.choose(far, fill, moved))
}

// zerosWide counts zeros from one end: through first, then second.
func (l *Lowerer) zerosWide(op ir.Op, first, second ref) ref {
	return l.choose(l.IsZero(first), l.Plus(l.unary(op, second), 32), l.unary(op, first))
}
