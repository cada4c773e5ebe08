package graph

import (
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
	case ir.OpFloatToHalf:
		return 1<<16 - 1
	case ir.OpShl, ir.OpShrU, ir.OpPickBytes:
		if c, constant := g.Known(g.unsplat(n.Args[1])); constant {
			return uint32(n.Fold(uint64(x), c, 0))
		}
	}
	return allBits
}
