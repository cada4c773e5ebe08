package jit

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

func commutes(op ir.Op) bool {
	switch op {
	case ir.OpAdd, ir.OpMul, ir.OpMulHighU, ir.OpMulHighS, ir.OpAnd, ir.OpOr, ir.OpXor,
		ir.OpMinU, ir.OpMinS, ir.OpMaxU, ir.OpMaxS, ir.OpEqual:
		return true
	}
	return false // nor do floats, since the first NaN wins
}

func compares(op ir.Op) bool {
	return ir.OpEqual <= op && op <= ir.OpLessS || ir.OpFEqual <= op && op <= ir.OpFUnordered
}

// simplify returns a cheaper equivalent of n if there is one. Otherwise it
// may put n's arguments in canonical form.
func (g *graph) simplify(n *node) ref {
	// Constants go to the right, and then other uniform values.
	if x, y := n.args[0], n.args[1]; commutes(n.op) && (g.opOf(x) == ir.OpConst || !g.varies(x) && g.varies(y)) {
		n.args[0], n.args[1] = y, x
	}
	x, y := n.args[0], n.args[1]
	switch n.op {
	case ir.OpAdd, ir.OpSub, ir.OpMul:
		return g.simplifyArithmetic(n.op, x, y)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return g.simplifyBitwise(n.op, x, y)
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		return g.simplifyShift(n)
	case ir.OpEqual, ir.OpLessU:
		return g.simplifyComparison(n.op, x, y)
	case ir.OpSelect:
		return g.simplifySelect(n)
	case ir.OpLow, ir.OpHigh:
		if g.opOf(x) == ir.OpPack {
			return g.arg(x, int(n.op-ir.OpLow))
		}
	case ir.OpPack:
		if g.opOf(x) == ir.OpLow && g.opOf(y) == ir.OpHigh && g.arg(x, 0) == g.arg(y, 0) {
			return g.arg(x, 0)
		}
	}
	return 0
}

func (g *graph) simplifyArithmetic(op ir.Op, x, y ref) ref {
	c, constant := g.known(y)
	switch {
	case op == ir.OpAdd && g.typeOf(x) == ir.B32 && g.varies(y) && g.isOneIf(y):
		return g.vector(opIncrement, ir.B32, 0, x, g.arg(y, 2))
	case op == ir.OpAdd && g.opOf(y) == ir.OpPack && g.is(g.arg(y, 1), 0) && !g.varies(y):
		return g.rejoin(x, g.arg(y, 0))
	case op == ir.OpSub && !constant:
		return g.cancel(x, y)
	case !constant:
	case op == ir.OpMul && c == 0:
		return y
	case op == ir.OpMul && c == 1, c == 0:
		return x
	case op == ir.OpMul && c&(c-1) == 0:
		return g.shl(x, bits.TrailingZeros64(c))
	case op == ir.OpSub:
		return g.add(x, g.constant(g.typeOf(y), -c))
	case g.opOf(x) == op && g.opOf(g.arg(x, 1)) == ir.OpConst:
		return g.binary(op, g.arg(x, 0), g.binary(op, g.arg(x, 1), y))
	}
	return 0
}

// rejoin returns x plus a low dword, if x is or ends in a word that has only a high one.
func (g *graph) rejoin(x, low ref) ref {
	highOnly := func(x ref) bool { return g.opOf(x) == ir.OpPack && g.is(g.arg(x, 0), 0) }
	if highOnly(x) {
		return g.pack(low, g.arg(x, 1))
	}
	for i := range 2 {
		if g.opOf(x) == ir.OpAdd && highOnly(g.arg(x, i)) {
			return g.add(g.arg(x, 1-i), g.pack(low, g.arg(g.arg(x, i), 1)))
		}
	}
	return 0
}

// cancel returns x - y, if that is what is left of a sum.
func (g *graph) cancel(x, y ref) ref {
	switch {
	case x == y:
		return g.constant(g.typeOf(x), 0)
	case g.opOf(x) != ir.OpAdd:
	case g.arg(x, 0) == y:
		return g.arg(x, 1)
	case g.arg(x, 1) == y:
		return g.arg(x, 0)
	case g.opOf(y) == ir.OpAdd && g.arg(x, 0) == g.arg(y, 0):
		return g.sub(g.arg(x, 1), g.arg(y, 1))
	}
	return 0
}

func (g *graph) simplifyBitwise(op ir.Op, x, y ref) ref {
	t := g.typeOf(x)
	zero, ones := g.is(y, 0), g.is(y, t.Ones())
	switch {
	case op == ir.OpAnd && zero, op == ir.OpOr && ones:
		return y
	case op == ir.OpAnd && ones, zero:
		return x
	case op == ir.OpXor && x == y:
		return g.constant(t, 0)
	case x == y, op == ir.OpAnd && g.implies(x, y):
		return x
	case op == ir.OpAnd && g.implies(y, x):
		return y
	case g.opOf(y) == ir.OpConst && g.opOf(x) == op && g.opOf(g.arg(x, 1)) == ir.OpConst:
		return g.binary(op, g.arg(x, 0), g.binary(op, g.arg(x, 1), y))
	case t == ir.B64 && !g.varies(x) && g.isExtended(x) && g.isExtended(y): // as the masks of 32 lanes are
		return g.pack(g.binary(op, g.low(x), g.low(y)), g.dword(0))
	case t != ir.B1:
	case op == ir.OpXor && ones && compares(g.opOf(x)):
		negated := g.nodes[x]
		negated.imm ^= 1
		return g.intern(&negated)
	case g.opOf(x) == ir.OpLanes && (g.opOf(y) == ir.OpLanes || !g.varies(y)):
		return g.mask(g.binary(op, g.ballot(x), g.ballot(y)))
	}
	return 0
}

// isExtended reports whether a word of 64 bits is evidently a dword with zeros above it.
func (g *graph) isExtended(x ref) bool {
	c, constant := g.known(x)
	return constant && c>>32 == 0 || g.opOf(x) == ir.OpPack && g.is(g.arg(x, 1), 0)
}

// implies reports whether every bit of x is evidently set in y.
func (g *graph) implies(x, y ref) bool {
	switch {
	case x == y:
		return true
	case g.opOf(x) == ir.OpAnd:
		return g.arg(x, 0) == y || g.arg(x, 1) == y
	case g.opOf(x) == ir.OpLanes && g.opOf(y) == ir.OpLanes,
		g.opOf(x) == ir.OpPack && g.opOf(y) == ir.OpPack && g.is(g.arg(x, 1), 0):
		return g.implies(g.arg(x, 0), g.arg(y, 0))
	}
	return false
}

func (g *graph) simplifyShift(n *node) ref {
	x, limit := n.args[0], uint64(n.typ.Bits()-1)
	count, constant := g.known(n.args[1])
	count &= limit
	switch {
	case g.is(x, 0), constant && count == 0:
		return x
	case !constant:
		return 0
	case g.opOf(x) == n.op:
		if first, ok := g.known(g.arg(x, 1)); ok && first+count <= limit {
			return g.binary(n.op, g.arg(x, 0), g.constant(ir.B32, first+count))
		}
	}
	n.args[1] = g.constant(ir.B32, count)
	return 0
}

func (g *graph) simplifyComparison(op ir.Op, x, y ref) ref {
	switch {
	case x == y:
		return g.boolean(op == ir.OpEqual)
	case op == ir.OpLessU && g.is(y, 0):
		return never
	case g.opOf(x) == ir.OpSelect && g.opOf(y) == ir.OpConst &&
		g.opOf(g.arg(x, 0)) == ir.OpConst && g.opOf(g.arg(x, 1)) == ir.OpConst:
		// This recovers a condition that was kept as a number, such as SCC.
		return g.choose(g.arg(x, 2), g.compare(op, g.arg(x, 0), y), g.compare(op, g.arg(x, 1), y))
	}
	return 0
}

func (g *graph) simplifySelect(n *node) ref {
	x, y, c := n.args[0], n.args[1], n.args[2]
	switch {
	case g.is(c, 0):
		return y
	case g.is(c, 1), x == y:
		return x
	case n.typ == ir.B1:
		return g.or(g.and(c, x), g.and(g.not(c), y))
	case g.opOf(c) == ir.OpXor && g.is(g.arg(c, 1), 1):
		return g.choose(g.arg(c, 0), y, x)
	case g.opOf(x) == ir.OpSelect && g.arg(x, 2) == c:
		return g.choose(c, g.arg(x, 0), y)
	case g.opOf(y) == ir.OpSelect && g.arg(y, 2) == c:
		return g.choose(c, x, g.arg(y, 1))
	}
	return 0
}

// mask returns the lane mask whose bits are in a word. A mask that went through
// scalar registers comes back as it was, which saves leaving the strips.
func (g *graph) mask(word ref) ref {
	n := g.nodes[word]
	switch all := g.everyLane(); {
	case n.op == ir.OpConst && (n.imm&all == 0 || n.imm&all == all):
		return g.boolean(n.imm&all != 0)
	case n.op == ir.OpBallot:
		return n.args[0]
	case !g.fromBallot[word]:
		if n.typ == ir.B32 {
			word = g.pack(word, g.dword(0))
		}
		return g.intern(&node{op: ir.OpLanes, typ: ir.B1, varying: true, args: [4]ref{word}})
	case n.op == ir.OpLow || n.op == ir.OpPack:
		return g.mask(n.args[0])
	}
	r, ok := g.maskOf[word]
	if !ok {
		r = g.binary(n.op, g.mask(n.args[0]), g.mask(n.args[1]))
		g.maskOf[word] = r
	}
	return r
}

// ballot returns the bits of a lane mask.
func (g *graph) ballot(mask ref) ref {
	all := g.constant(ir.B64, g.everyLane())
	switch {
	case !g.varies(mask):
		return g.choose(mask, all, g.constant(ir.B64, 0))
	case g.opOf(mask) == ir.OpLanes:
		return g.and(g.arg(mask, 0), all)
	}
	return g.and(g.scalar(ir.OpBallot, ir.B64, 0, mask), all)
}
