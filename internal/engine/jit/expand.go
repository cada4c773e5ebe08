package jit

import "github.com/wavetank/wavetank/internal/engine/ir"

// expand rewrites an operation that the host lacks. It returns 0 for any other.
func (g *graph) expand(n *node) ref {
	x, y := n.args[0], n.args[1]
	switch {
	case n.op == ir.OpFNeg || n.op == ir.OpFAbs:
		return g.expandSign(n.op, x)
	case n.op == ir.OpLookUp:
		rom, column := ir.LookedUp(n.imm)
		return g.readROM(rom, column, x)
	case !n.varying:
		return g.expandUniform(n.op, x, y)
	case n.op.Float() && (n.typ == ir.B64 || n.operand == ir.B64):
		return g.expandDouble(n)
	case n.operand == ir.B64:
		return g.expandWide(n)
	}

	switch n.op {
	case ir.OpMulHighU, ir.OpMulHighS:
		return g.high(g.product(n.op, x, y))
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		// The host's vector shifts do not reduce their counts, and an arithmetic one stops at 31 by itself.
		if n.op == ir.OpShrS && g.opOf(y) == ir.OpMinU && g.is(g.arg(y, 1), 31) {
			return g.vector(n.op, ir.B32, 0, x, g.arg(y, 0))
		}
		return g.vector(n.op, ir.B32, 0, x, g.and(y, g.dword(31)))
	case ir.OpOnesCount:
		return g.onesCount(x)
	case ir.OpLeadingZeros:
		return g.leadingZeros(x)
	case ir.OpTrailingZeros:
		return g.sub(g.dword(32), g.leadingZeros(g.and(g.not(x), g.sub(x, g.dword(1)))))
	}
	return 0
}

func (g *graph) expandUniform(op ir.Op, x, y ref) ref {
	switch op {
	case ir.OpMulHighU:
		return g.high(g.mul(g.extend(x), g.extend(y)))
	case ir.OpMulHighS:
		return g.high(g.mul(g.signExtend(x), g.signExtend(y)))
	}
	return g.expandExtremum(op, x, y)
}

func (g *graph) expandExtremum(op ir.Op, x, y ref) ref {
	switch op {
	case ir.OpMinU:
		return g.choose(g.below(x, y), x, y)
	case ir.OpMaxU:
		return g.choose(g.below(x, y), y, x)
	case ir.OpMinS:
		return g.choose(g.compare(ir.OpLessS, x, y), x, y)
	case ir.OpMaxS:
		return g.choose(g.compare(ir.OpLessS, x, y), y, x)
	}
	return 0
}

func (g *graph) onesCount(x ref) ref {
	x = g.sub(x, g.and(g.shr(x, 1), g.dword(0x55555555)))
	x = g.add(g.and(x, g.dword(0x33333333)), g.and(g.shr(x, 2), g.dword(0x33333333)))
	x = g.and(g.add(x, g.shr(x, 4)), g.dword(0x0f0f0f0f))
	return g.shr(g.mul(x, g.dword(0x01010101)), 24)
}

// leadingZeros reads the answer off a float's exponent.
func (g *graph) leadingZeros(x ref) ref {
	const exponentOfTopBit = 127 + 31
	// A zero among the top bits keeps the conversion from rounding up to a power of two.
	float := g.unary(ir.OpIntToFloat, g.and(x, g.not(g.shr(x, 8))))
	count := g.binary(ir.OpMinU, g.sub(g.dword(exponentOfTopBit), g.shr(float, 23)), g.dword(32))
	return g.and(count, g.not(g.signOf(x)))
}

// expandWide does a varying operation on 64-bit integers with pairs of dwords.
func (g *graph) expandWide(n *node) ref {
	x, y := n.args[0], n.args[1]
	xl, xh := g.low(x), g.high(x)
	switch n.op {
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		return g.shiftWide(n.op, xl, xh, y)
	case ir.OpOnesCount:
		return g.add(g.unary(n.op, xl), g.unary(n.op, xh))
	case ir.OpLeadingZeros:
		return g.zerosWide(n.op, xh, xl)
	case ir.OpTrailingZeros:
		return g.zerosWide(n.op, xl, xh)
	}

	yl, yh := g.low(y), g.high(y)
	switch n.op {
	case ir.OpAdd:
		sum := g.add(xl, yl)
		return g.pack(sum, g.add(g.add(xh, yh), g.oneIf(g.below(sum, yl))))
	case ir.OpSub:
		high := g.sub(xh, yh)
		return g.pack(g.sub(xl, yl), g.choose(g.below(xl, yl), g.sub(high, g.dword(1)), high))
	case ir.OpMul:
		if xh == g.signOf(xl) && yh == g.signOf(yl) {
			return g.product(ir.OpMulHighS, xl, yl)
		}
		p := g.product(ir.OpMulHighU, xl, yl)
		return g.pack(g.low(p), g.add(g.high(p), g.add(g.mul(xl, yh), g.mul(xh, yl))))
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return g.pack(g.binary(n.op, xl, yl), g.binary(n.op, xh, yh))
	case ir.OpEqual:
		return g.and(g.equal(xl, yl), g.equal(xh, yh))
	case ir.OpLessU, ir.OpLessS:
		return g.or(g.compare(n.op, xh, yh), g.and(g.equal(xh, yh), g.below(xl, yl)))
	case ir.OpSelect:
		return g.pack(g.choose(n.args[2], xl, yl), g.choose(n.args[2], xh, yh))
	}
	return g.expandExtremum(n.op, x, y)
}

func (g *graph) shiftWide(op ir.Op, low, high, count ref) ref {
	far := g.differ(g.and(count, g.dword(32)), g.dword(0))
	// Bits cross between the dwords in two steps, as one of 32 would do nothing.
	rest := g.not(count)
	if op == ir.OpShl {
		moved, crossing := g.binary(op, low, count), g.binary(ir.OpShrU, g.shr(low, 1), rest)
		return g.pack(g.choose(far, g.dword(0), moved), g.choose(far, moved, g.or(g.binary(op, high, count), crossing)))
	}
	fill := g.dword(0)
	if op == ir.OpShrS {
		fill = g.signOf(high)
	}
	moved, crossing := g.binary(op, high, count), g.binary(ir.OpShl, g.shl(high, 1), rest)
	return g.pack(g.choose(far, moved, g.or(g.binary(ir.OpShrU, low, count), crossing)), g.choose(far, fill, moved))
}

// zerosWide counts zeros from one end: through first, then second.
func (g *graph) zerosWide(op ir.Op, first, second ref) ref {
	return g.choose(g.equal(first, g.dword(0)), g.add(g.unary(op, second), g.dword(32)), g.unary(op, first))
}

// product returns all 64 bits of a product whose upper half is the given operation.
func (g *graph) product(upper ir.Op, x, y ref) ref {
	op := opMulWideU
	if upper == ir.OpMulHighS {
		op = opMulWideS
	}
	xs, ys := g.halves(g.extend(x)), g.halves(g.extend(y))
	return g.join(g.vector(op, ir.B64, 0, xs[0], ys[0]), g.vector(op, ir.B64, 0, xs[1], ys[1]))
}

// halves returns a 64-bit value as two vectors of whole words. Of every four
// lanes the first holds two, since the host unpacks 16 bytes at a time.
func (g *graph) halves(x ref) [2]ref {
	if x == 0 || !g.varies(x) {
		return [2]ref{x, x}
	}
	low, high := g.low(x), g.high(x)
	if l, h := g.nodes[low], g.nodes[high]; l.op == opEven && h.op == opOdd && l.args == h.args {
		return [2]ref{g.asHalf(l.args[0]), g.asHalf(l.args[1])}
	}
	return [2]ref{g.vector(opUnpackLow, ir.B64, 0, low, high), g.vector(opUnpackHigh, ir.B64, 0, low, high)}
}

// asHalf returns a vector with the type of a half, by which instructions are chosen. Loads make some as dwords.
func (g *graph) asHalf(x ref) ref {
	if g.typeOf(x) == ir.B64 {
		return x
	}
	return g.vector(opCopy, ir.B64, 0, x)
}

// join is the inverse of halves.
func (g *graph) join(first, second ref) ref {
	return g.pack(g.vector(opEven, ir.B32, 0, first, second), g.vector(opOdd, ir.B32, 0, first, second))
}

func (g *graph) expandSign(op ir.Op, x ref) ref {
	t := g.typeOf(x)
	logic, bits := ir.OpAnd, g.constant(t, t.Ones()>>1)
	if op == ir.OpFNeg {
		logic, bits = ir.OpXor, g.not(bits)
	}
	if t == ir.B32 || !g.varies(x) {
		return g.binary(logic, x, bits)
	}
	h := g.halves(x)
	return g.join(g.vector(logic, t, 0, h[0], bits), g.vector(logic, t, 0, h[1], bits))
}

// expandDouble does an operation that takes or gives doubles on each half.
// A conversion has its dwords at the start of a vector.
func (g *graph) expandDouble(n *node) ref {
	var results [2]ref
	if n.operand == ir.B32 {
		for half := range results {
			dwords := g.permute(n.args[0], g.perStrip(func(i int) int { return (i/2*4 + half*2 + i%2) % g.target.width }))
			results[half] = g.vector(n.op, ir.B64, 0, dwords)
		}
		return g.join(results[0], results[1])
	}

	t := n.typ
	if t == ir.B1 {
		t = ir.B64 // all ones or all zeros
	}
	x, y, z := g.halves(n.args[0]), g.halves(n.args[1]), g.halves(n.args[2])
	for half := range results {
		results[half] = g.vector(n.op, t, n.imm, x[half], y[half], z[half])
	}
	switch n.typ {
	case ir.B1:
		return g.compare(ir.OpLessS, g.low(g.join(results[0], results[1])), g.dword(0))
	case ir.B32:
		return g.combine(results[:], func(i int) pick { return pick{i % 4 / 2, i/4*2 + i%2} })
	}
	return g.join(results[0], results[1])
}
