package graph

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A rank says how often a value changes. Operands are sorted by it, so that those that change least meet.
type rank uint8

const (
	constantRank rank = iota
	perGroupRank
	perWaveRank
	uniformRank
	varyingRank
)

func (g *Graph) rankOf(x Ref) rank {
	switch n := &g.Nodes[x]; {
	case n.Varying:
		return varyingRank
	case n.Op == ir.OpConst:
		return constantRank
	case n.Op == OpPerWave:
		return perWaveRank
	case g.Level == Waves && g.PerGroup(x):
		return perGroupRank
	}
	return uniformRank
}

// simplify returns a cheaper equivalent of n if there is one. Otherwise it may put n in canonical form.
func (g *Graph) simplify(n *Node) Ref {
	if x, y := n.Args[0], n.Args[1]; Commutes(n.Op) && g.rankOf(x) < g.rankOf(y) {
		n.Args[0], n.Args[1] = y, x
	}
	if n.Varying && n.Operand == ir.B32 && g.Level == Waves {
		if r := g.simplifyBits(n); r != 0 {
			return r
		}
	}
	x, y := n.Args[0], n.Args[1]
	switch n.Op {
	case ir.OpAdd:
		return g.simplifyAdd(x, y)
	case ir.OpSub:
		return g.simplifySub(x, y)
	case ir.OpMul:
		return g.simplifyMul(x, y)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return g.simplifyBitwise(n.Op, x, y)
	case ir.OpShl, ir.OpShrU, ir.OpShrS:
		return g.simplifyShift(n)
	case ir.OpEqual, ir.OpLessU:
		return g.simplifyComparison(n, x, y)
	case ir.OpSelect:
		return g.simplifySelect(n)
	case ir.OpLow:
		return g.simplifyLow(x)
	case ir.OpHigh:
		return g.simplifyHigh(x)
	case ir.OpPack:
		return g.join(x, y)
	case ir.OpMinU, ir.OpMinS, ir.OpMaxU, ir.OpMaxS:
		if x == y {
			return x
		}
	case OpCarry:
		if g.Is(y, 0) {
			return False
		}
	}
	return 0
}

func (g *Graph) simplifyAdd(x, y Ref) Ref {
	if g.Is(y, 0) {
		return x
	}
	if r := g.addCarry(x, y); r != 0 {
		return r
	}
	// A sum keeps its terms in order of rank, the least outermost, and merges those of one rank.
	last, ok := g.lesserTerm(x)
	switch {
	case ok && g.rankOf(last) == g.rankOf(y):
		return g.Add(g.Arg(x, 0), g.Add(last, y))
	case g.Varies(x) || g.Level == HostVectors:
		return 0
	case ok && g.rankOf(last) < g.rankOf(y):
		return g.Add(g.Add(g.Arg(x, 0), y), last)
	}
	if last, ok := g.lesserTerm(y); ok {
		return g.Add(g.Add(x, g.Arg(y, 0)), last)
	}
	return 0
}

// lesserTerm returns the last term of a sum, if that changes less often than the rest. Terms of one rank stay
// together: a sum that uses another twice would otherwise double in size.
func (g *Graph) lesserTerm(sum Ref) (Ref, bool) {
	last := g.Arg(sum, 1)
	lesser := g.rankOf(last) < min(g.rankOf(sum), uniformRank)
	return last, g.OpOf(sum) == ir.OpAdd && lesser && (!g.Varies(sum) || g.Static(last))
}

func (g *Graph) simplifySub(x, y Ref) Ref {
	switch t := g.TypeOf(x); {
	case x == y:
		return g.Const(t, 0)
	case g.rankOf(y) < uniformRank && g.rankOf(y) < g.rankOf(x):
		return g.Add(x, g.Sub(g.Const(t, 0), y))
	case g.OpOf(x) != ir.OpAdd:
	case g.Arg(x, 0) == y:
		return g.Arg(x, 1)
	case g.Arg(x, 1) == y:
		return g.Arg(x, 0)
	case g.OpOf(y) == ir.OpAdd && g.Arg(x, 0) == g.Arg(y, 0):
		return g.Sub(g.Arg(x, 1), g.Arg(y, 1))
	}
	return 0
}

func (g *Graph) simplifyMul(x, y Ref) Ref {
	switch c, constant := g.Known(y); {
	case !constant:
	case c == 0:
		return y
	case c&(c-1) == 0:
		return g.Shl(x, bits.TrailingZeros64(c))
	case g.OpOf(x) == ir.OpMul && g.OpOf(g.Arg(x, 1)) == ir.OpConst:
		return g.Mul(g.Arg(x, 0), g.Mul(g.Arg(x, 1), y))
	default:
		return g.distribute(ir.OpMul, x, y)
	}
	return 0
}

// distribute multiplies or shifts the terms of a uniform sum, if the last then costs nothing at run time.
func (g *Graph) distribute(op ir.Op, sum, by Ref) Ref {
	if last, ok := g.lesserTerm(sum); ok && g.Level == Waves && !g.Varies(sum) {
		return g.Add(g.Binary(op, g.Arg(sum, 0), by), g.Binary(op, last, by))
	}
	return 0
}

func (g *Graph) simplifyBitwise(op ir.Op, x, y Ref) Ref {
	t := g.TypeOf(x)
	zero, ones := g.Is(y, 0), g.Is(y, t.Ones())
	switch {
	case op == ir.OpAnd && zero, op == ir.OpOr && ones:
		return y
	case op == ir.OpAnd && (ones || g.keepsShifted(x, y)), zero:
		return x
	case op == ir.OpXor && x == y:
		return g.Const(t, 0)
	case x == y, op == ir.OpAnd && g.Implies(x, y), op == ir.OpOr && g.Implies(y, x):
		return x
	case op == ir.OpAnd && g.Implies(y, x), op == ir.OpOr && g.Implies(x, y):
		return y
	case g.OpOf(y) == ir.OpConst && g.OpOf(x) == op && g.OpOf(g.Arg(x, 1)) == ir.OpConst:
		return g.Binary(op, g.Arg(x, 0), g.Binary(op, g.Arg(x, 1), y))
	case op == ir.OpAnd && t != ir.B1 && !g.Varies(x) && g.OpOf(y) == ir.OpConst && g.isChoiceOfConstants(x):
		return g.Select(g.Arg(x, 2), g.And(g.Arg(x, 0), y), g.And(g.Arg(x, 1), y))
	case t == ir.B64 && !g.Varies(x) && g.isExtended(x) && g.isExtended(y): // as the masks of 32 lanes are
		return g.Extend(g.Binary(op, g.Low(x), g.Low(y)))
	case t != ir.B1:
	case op == ir.OpXor && ones && g.isNegatable(x):
		negated := g.Nodes[x]
		negated.Imm ^= 1
		return g.Intern(&negated)
	case g.OpOf(x) == ir.OpLanes && (g.OpOf(y) == ir.OpLanes || !g.Varies(y)):
		return g.Mask(g.Binary(op, g.Ballot(x), g.Ballot(y)))
	}
	return 0
}

func (g *Graph) isChoiceOfConstants(x Ref) bool {
	return g.OpOf(x) == ir.OpSelect && g.OpOf(g.Arg(x, 0)) == ir.OpConst && g.OpOf(g.Arg(x, 1)) == ir.OpConst
}

// isNegatable reports whether x is a comparison that may have an Imm of 1.
func (g *Graph) isNegatable(x Ref) bool {
	n := &g.Nodes[x]
	return Compares(n.Op) && (g.Level == Waves || n.Operand == ir.B32 || !n.Varying)
}

// keepsShifted reports whether a mask has all the bits that x, a shift to the right, can have.
func (g *Graph) keepsShifted(x, mask Ref) bool {
	count, constant := g.Known(g.Arg(x, 1))
	kept, known := g.Known(mask)
	return g.OpOf(x) == ir.OpShrU && constant && known && g.TypeOf(x).Ones()>>count&^kept == 0
}

func (g *Graph) simplifyShift(n *Node) Ref {
	x, limit := n.Args[0], uint64(n.Type.Bits()-1)
	count, constant := g.Known(n.Args[1])
	count &= limit
	switch {
	case g.Is(x, 0), constant && count == 0:
		return x
	case !constant:
		return 0
	case g.OpOf(x) == n.Op:
		if first, ok := g.Known(g.Arg(x, 1)); ok && first+count <= limit {
			return g.Binary(n.Op, g.Arg(x, 0), g.Const(ir.B32, first+count))
		}
	case n.Op != ir.OpShl && count <= 32 && g.OpOf(x) == ir.OpPack && g.Is(g.Arg(x, 0), 0) && g.Level == Waves:
		// Compilers extend an index and scale it with one shift in this way.
		if n.Op == ir.OpShrS {
			return g.Shl(g.SignExtend(g.Arg(x, 1)), int(32-count))
		}
		return g.Shl(g.Extend(g.Arg(x, 1)), int(32-count))
	}
	n.Args[1] = g.Const(ir.B32, count)
	if n.Op == ir.OpShl {
		return g.distribute(ir.OpShl, x, n.Args[1])
	}
	return 0
}

func (g *Graph) simplifyComparison(n *Node, x, y Ref) Ref {
	switch {
	case n.Imm != 0:
		return g.Not(g.Compare(n.Op, x, y))
	case x == y:
		return Bool(n.Op == ir.OpEqual)
	case n.Op == ir.OpLessU && g.Is(y, 0):
		return False
	case g.OpOf(y) != ir.OpConst || g.Varies(x) && g.Level == HostVectors:
	case g.isChoiceOfConstants(x):
		// This recovers a condition that was kept as a number, such as SCC.
		return g.Select(g.Arg(x, 2), g.Compare(n.Op, g.Arg(x, 0), y), g.Compare(n.Op, g.Arg(x, 1), y))
	case g.isExtended(x) && g.isExtended(y) && n.Operand == ir.B64:
		return g.Compare(n.Op, g.Low(x), g.Low(y))
	}
	return 0
}

func (g *Graph) simplifySelect(n *Node) Ref {
	x, y, c := n.Args[0], n.Args[1], n.Args[2]
	switch {
	case c == False:
		return y
	case c == True, x == y:
		return x
	case n.Type == ir.B1:
		return g.Or(g.And(c, x), g.And(g.Not(c), y))
	case g.OpOf(c) == ir.OpXor && g.Arg(c, 1) == True:
		return g.Select(g.Arg(c, 0), y, x)
	case g.OpOf(x) == ir.OpSelect && g.Arg(x, 2) == c:
		return g.Select(c, g.Arg(x, 0), y)
	case g.OpOf(y) == ir.OpSelect && g.Arg(y, 2) == c:
		return g.Select(c, x, g.Arg(y, 1))
	}
	return 0
}
