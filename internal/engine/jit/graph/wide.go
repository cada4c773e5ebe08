package graph

import "github.com/wavetank/wavetank/internal/engine/ir"

// GPU code keeps a word of 64 bits in two registers, and adds with a carry from one to the other. The rules
// here put such words together again, so that an address is one sum, which the host does in one instruction.

// Pack joins two dwords.
func (g *Graph) Pack(low, high Ref) Ref { return g.Apply(ir.OpPack, ir.B64, 0, low, high, 0) }

// Extend widens a dword with zeros.
func (g *Graph) Extend(x Ref) Ref { return g.Pack(x, g.Dword(0)) }

// SignExtend widens a dword by its sign.
func (g *Graph) SignExtend(x Ref) Ref { return g.Pack(x, g.SignOf(x)) }

// High returns the high dword of x.
func (g *Graph) High(x Ref) Ref { return g.Unary(ir.OpHigh, x) }

// Low returns the low dword of x, which may be a dword itself.
func (g *Graph) Low(x Ref) Ref {
	if g.TypeOf(x) != ir.B64 {
		return x
	}
	// Sums share their terms, so without this the work could double at each level.
	if g.facts[x].low == 0 {
		low := g.Unary(ir.OpLow, x)
		g.facts[x].low = low
	}
	return g.facts[x].low
}

// Resize returns an unsigned x with the width of t.
func (g *Graph) Resize(x Ref, t ir.Type) Ref {
	if t == ir.B64 && g.TypeOf(x) == ir.B32 {
		return g.Extend(x)
	} else if t == ir.B32 {
		return g.Low(x)
	}
	return x
}

// isExtended reports whether a word of 64 bits is evidently a dword with zeros above it.
func (g *Graph) isExtended(x Ref) bool {
	c, constant := g.Known(x)
	return constant && c>>32 == 0 || g.OpOf(x) == ir.OpPack && g.Is(g.Arg(x, 1), 0)
}

// IsSignOf reports whether high is what [Graph.SignOf] gives for low.
func (g *Graph) IsSignOf(high, low Ref) bool {
	if g.OpOf(high) != ir.OpShrS || g.TypeOf(high) != ir.B32 || !g.Is(g.Arg(high, 1), 31) {
		return false
	}
	return g.Arg(high, 0) == low || g.OpOf(low) == ir.OpShrS && g.Arg(low, 0) == g.Arg(high, 0)
}

func (g *Graph) simplifyLow(x Ref) Ref {
	n := g.Nodes[x]
	switch first, second := g.Arg(x, 0), g.Arg(x, 1); {
	case n.Op == ir.OpPack, n.Op == OpSignExtend:
		return first
	case g.Level == HostVectors:
	case n.Op == ir.OpScalar:
		return g.Scalar(ir.OpScalar, ir.B32, n.Imm)
	case n.Op == OpAffine:
		return g.Affine(g.Low(first), TableID(n.Imm))
	case n.Op == ir.OpAdd, n.Op == ir.OpSub, n.Op == ir.OpMul:
		return g.Binary(n.Op, g.Low(first), g.Low(second))
	case n.Op == ir.OpShl && g.OpOf(second) == ir.OpConst && g.Nodes[second].Imm < 32:
		return g.Binary(n.Op, g.Low(first), second)
	case n.Op == ir.OpSelect && g.OpOf(first) == ir.OpConst && g.OpOf(second) == ir.OpConst && g.Lanes <= 32:
		return g.Select(n.Args[2], g.Low(first), g.Low(second))
	}
	return 0
}

func (g *Graph) simplifyHigh(x Ref) Ref {
	switch n := g.Nodes[x]; n.Op {
	case ir.OpPack:
		return n.Args[1]
	case OpSignExtend:
		return g.SignOf(n.Args[0])
	case ir.OpScalar:
		return g.Scalar(ir.OpScalar, ir.B32, n.Imm+1)
	}
	return 0
}

// Joins reports whether two dwords are evidently the halves of one word.
func (g *Graph) Joins(low, high Ref) bool { return g.join(low, high) != 0 }

// join returns that word, or 0.
func (g *Graph) join(low, high Ref) Ref {
	switch l, h := g.Nodes[low], g.Nodes[high]; {
	case h.Op == ir.OpHigh && g.Low(h.Args[0]) == low:
		return h.Args[0]
	case l.Op == ir.OpScalar && h.Op == ir.OpScalar && l.Imm%2 == 0 && h.Imm == l.Imm+1:
		return g.Scalar(ir.OpScalar, ir.B64, l.Imm)
	case g.Level == Waves && (h.Op == ir.OpMulHighU || h.Op == ir.OpMulHighS) && g.Mul(h.Args[0], h.Args[1]) == low:
		extend := g.Extend
		if h.Op == ir.OpMulHighS {
			extend = g.SignExtend
		}
		if product := g.Mul(extend(h.Args[0]), extend(h.Args[1])); g.Low(product) == low {
			return product
		}
	case !l.Varying && g.IsSignOf(high, low):
		return g.Scalar(OpSignExtend, ir.B64, 0, low)
	}
	return 0
}

// addCarry returns x + y as the high dword of a wide sum, if y is the carry of the low ones.
func (g *Graph) addCarry(x, y Ref) Ref {
	if g.Level == HostVectors {
		return 0
	}
	if !g.IsOneIf(y) {
		x, y = y, x
	}
	if !g.IsOneIf(y) {
		return 0
	}
	carry, mask := g.Arg(y, 2), True
	if g.OpOf(carry) == ir.OpAnd { // the carry of a vector instruction is clear outside EXEC
		carry, mask = g.Arg(carry, 0), g.Arg(carry, 1)
		if g.OpOf(mask) == OpCarry {
			carry, mask = mask, carry
		}
	}
	if g.OpOf(carry) != OpCarry {
		return 0
	}

	a, b := g.Arg(carry, 0), g.Arg(carry, 1)
	above, other := x, g.Dword(0)
	if g.OpOf(x) == ir.OpAdd {
		above, other = g.Arg(x, 0), g.Arg(x, 1)
	}
	// Either pairing has the same sum, but only one is that of the source.
	if g.affinity(a, other)+g.affinity(b, above) > g.affinity(a, above)+g.affinity(b, other) {
		above, other = other, above
	}
	return g.Select(mask, g.High(g.Add(g.Pack(a, above), g.Pack(b, other))), x)
}

// affinity scores how likely two dwords are to be the halves of one word.
func (g *Graph) affinity(low, high Ref) int {
	switch {
	case g.Joins(low, high), g.IsSignOf(high, low):
		return 3
	case g.rankOf(low) == g.rankOf(high):
		return 1
	}
	return 0
}
