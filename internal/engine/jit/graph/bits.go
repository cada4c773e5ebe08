package graph

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// GPU code packs bytes and halves into registers, only to take them apart again. Knowing which bits of a dword can
// be set, and which of them a user needs, lets most of those steps go.

const allBits = ^uint32(0)

// PossibleBits returns those that a dword may have.
func (g *Graph) PossibleBits(x Ref) uint32 { return ^g.facts[x].zeros }

// LimitBits notes that a dword which comes from memory has only some.
func (g *Graph) LimitBits(x Ref, possible uint32) { g.facts[x].zeros = ^possible }

func (g *Graph) possibleBits(n *Node) uint32 {
	x, y := g.PossibleBits(n.Args[0]), g.PossibleBits(n.Args[1])
	switch n.Op {
	case ir.OpConst:
		return uint32(n.Imm)
	case OpSplat:
		return x
	case ir.OpAnd:
		return x & y
	case ir.OpOr, ir.OpXor, ir.OpSelect:
		return x | y
	case ir.OpMinU:
		return 1<<bits.Len32(min(x, y)) - 1
	case ir.OpFloatToHalf:
		if g.Level == Waves {
			return 1<<16 - 1
		}
	case OpWiden:
		return 1<<(8*n.Imm) - 1
	case ir.OpShl, ir.OpShrU, ir.OpPickBytes:
		if c, constant := g.Known(g.unsplat(n.Args[1])); constant {
			return uint32(n.Fold(uint64(x), c, 0))
		}
	}
	return allBits
}

// Trim returns a dword that has the bits of x that are needed. It leaves out the steps that only change others.
func (g *Graph) Trim(x Ref, needed uint32) Ref {
	if g.PossibleBits(x)&needed == 0 {
		return g.Dword(0)
	}
	first, second := g.Arg(x, 0), g.Arg(x, 1)
	switch op := g.OpOf(x); {
	case op == ir.OpAnd && g.OpOf(second) == ir.OpConst && needed&g.PossibleBits(first)&^g.PossibleBits(second) == 0:
		return g.Trim(first, needed)
	case op != ir.OpOr && op != ir.OpXor:
	case g.PossibleBits(second)&needed == 0:
		return g.Trim(first, needed)
	case g.PossibleBits(first)&needed == 0:
		return g.Trim(second, needed)
	}
	return x
}

// neededBits returns those of its first argument on which a node depends.
func (g *Graph) neededBits(n *Node) (needed uint32) {
	c, constant := g.Known(n.Args[1])
	switch {
	case n.Op == ir.OpHalfToFloat:
		return 1<<16 - 1
	case n.Op == ir.OpWidenBytes:
		return 0x00ff00ff
	case !constant:
	case n.Op == ir.OpAnd:
		return uint32(c)
	case n.Op == ir.OpShl:
		return allBits >> (c % 32)
	case n.Op == ir.OpShrU || n.Op == ir.OpShrS:
		return allBits << (c % 32)
	case n.Op == ir.OpPickBytes:
		for at := 0; at < 32; at += 8 {
			if selector := c >> at; selector&ir.NoByte == 0 {
				needed |= 0xff << (selector & 3 * 8)
			}
		}
		return needed
	}
	return allBits
}

// simplifyBits is [Graph.simplify] for a varying operation on dwords.
func (g *Graph) simplifyBits(n *Node) Ref {
	x, y := n.Args[0], n.Args[1]
	if n.Type == ir.B32 && g.possibleBits(n) == 0 {
		return g.Dword(0)
	} else if trimmed := g.Trim(x, g.neededBits(n)); trimmed != x {
		return g.Apply(n.Op, n.Type, n.Imm, trimmed, y, n.Args[2])
	}
	c, constant := g.Known(y)
	inner, undoes := g.Arg(x, 0), constant && c < 32 && g.Arg(x, 1) == y
	switch op := g.OpOf(x); {
	case n.Op == ir.OpAnd && constant && g.PossibleBits(x)&^uint32(c) == 0,
		n.Op == ir.OpPickBytes && constant && c == 0x03020100:
		return x
	case n.Op == ir.OpShrU && op == ir.OpShl && undoes:
		return g.And(inner, g.Const(ir.B32, uint64(allBits>>c)))
	case n.Op == ir.OpShl && (op == ir.OpShrU || op == ir.OpShrS) && undoes:
		return g.And(inner, g.Const(ir.B32, uint64(allBits<<c)))
	case n.Op == ir.OpOr && op == ir.OpAnd && g.OpOf(y) == ir.OpAnd && g.Arg(y, 0) == inner:
		return g.And(inner, g.Or(g.Arg(x, 1), g.Arg(y, 1)))
	}
	return 0
}
