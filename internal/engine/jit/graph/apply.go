package graph

import (
	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Apply returns the result of a lanewise operation, folded and simplified.
func (g *Graph) Apply(op ir.Op, t ir.Type, imm uint64, x, y, z Ref) Ref {
	n := Node{Op: op, Type: t, Operand: g.TypeOf(x), Imm: imm, Args: [4]Ref{x, y, z}}
	if g.Static(x) && g.Static(y) && g.Static(z) {
		return g.fold(&n)
	}
	needsVector := op.NeedsVector() && g.Level == HostVectors
	n.Varying = g.Varies(x) || g.Varies(y) || g.Varies(z) || needsVector
	if r := g.simplify(&n); r != 0 {
		return r
	}
	if n.Varying && g.Level == HostVectors && op != ir.OpPack {
		return g.Vector(op, t, n.Operand, n.Imm, n.Args[:3]...)
	}
	return g.Intern(&n)
}

func (g *Graph) fold(n *Node) Ref {
	x, y, z := n.Args[0], n.Args[1], n.Args[2]
	if g.Waves == 0 || g.OpOf(x) != OpPerWave && g.OpOf(y) != OpPerWave && g.OpOf(z) != OpPerWave {
		return g.Const(n.Type, n.Fold(g.Nodes[x].Imm, g.Nodes[y].Imm, g.Nodes[z].Imm))
	}
	return g.ByWave(n.Type, func(wave int) uint64 {
		return n.Fold(g.InWave(x, wave), g.InWave(y, wave), g.InWave(z, wave))
	})
}

// Fold returns the result of a lanewise node for one lane's arguments.
func (n *Node) Fold(x, y, z uint64) uint64 {
	// The first few are most of what addresses need, and are many times as fast here.
	switch ones := n.Type.Ones(); n.Op {
	case ir.OpAdd:
		return (x + y) & ones
	case ir.OpAnd:
		return x & y
	case ir.OpLow:
		return x & ones
	case ir.OpPack:
		return x | y<<32
	case ir.OpShl:
		return x << (y % uint64(n.Type.Bits())) & ones
	case ir.OpMul:
		return x * y & ones
	case ir.OpHigh:
		return x >> 32
	case ir.OpXor:
		return x ^ y
	case ir.OpEqual:
		return oneIf(x == y) ^ n.Imm
	case ir.OpLessU:
		return oneIf(x < y) ^ n.Imm
	case ir.OpSelect:
		return y ^ (x^y)&-z
	case OpSignExtend:
		return uint64(int32(x))
	case OpCarry:
		return (x + y) >> 32
	}
	if Compares(n.Op) {
		return interp.Fold(ir.Node{Op: n.Op, Type: n.Type, Operand: n.Operand}, x, y, z) ^ n.Imm
	}
	return interp.Fold(ir.Node{Op: n.Op, Type: n.Type, Operand: n.Operand, Imm: n.Imm}, x, y, z)
}

func oneIf(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

// Binary applies an operation whose result has the type of x.
func (g *Graph) Binary(op ir.Op, x, y Ref) Ref { return g.Apply(op, g.TypeOf(x), 0, x, y, 0) }

// Compare applies a comparison.
func (g *Graph) Compare(op ir.Op, x, y Ref) Ref { return g.Apply(op, ir.B1, 0, x, y, 0) }

// Unary applies an operation whose result is a dword.
func (g *Graph) Unary(op ir.Op, x Ref) Ref { return g.Apply(op, ir.B32, 0, x, 0, 0) }

// Add returns x + y.
func (g *Graph) Add(x, y Ref) Ref { return g.Binary(ir.OpAdd, x, y) }

// Plus returns x + c.
func (g *Graph) Plus(x Ref, c int) Ref { return g.Add(x, g.Const(g.TypeOf(x), uint64(c))) }

// Sub returns x - y.
func (g *Graph) Sub(x, y Ref) Ref { return g.Binary(ir.OpSub, x, y) }

// Mul returns x * y.
func (g *Graph) Mul(x, y Ref) Ref { return g.Binary(ir.OpMul, x, y) }

// Times returns x * c.
func (g *Graph) Times(x Ref, c int) Ref { return g.Mul(x, g.Const(g.TypeOf(x), uint64(c))) }

// And returns x & y.
func (g *Graph) And(x, y Ref) Ref { return g.Binary(ir.OpAnd, x, y) }

// Or returns x | y.
func (g *Graph) Or(x, y Ref) Ref { return g.Binary(ir.OpOr, x, y) }

// Xor returns x ^ y.
func (g *Graph) Xor(x, y Ref) Ref { return g.Binary(ir.OpXor, x, y) }

// Not returns ^x.
func (g *Graph) Not(x Ref) Ref { return g.Xor(x, g.Const(g.TypeOf(x), ^uint64(0))) }

// Shl returns x << n.
func (g *Graph) Shl(x Ref, n int) Ref { return g.Binary(ir.OpShl, x, g.Dword(n)) }

// Shr returns x >> n, for an unsigned x.
func (g *Graph) Shr(x Ref, n int) Ref { return g.Binary(ir.OpShrU, x, g.Dword(n)) }

// SignOf returns a dword that is all ones if the dword x is negative, and otherwise 0.
func (g *Graph) SignOf(x Ref) Ref { return g.Binary(ir.OpShrS, x, g.Dword(31)) }

// Min returns the lesser of two unsigned values.
func (g *Graph) Min(x, y Ref) Ref { return g.Binary(ir.OpMinU, x, y) }

// Equal returns x == y.
func (g *Graph) Equal(x, y Ref) Ref { return g.Compare(ir.OpEqual, x, y) }

// IsZero returns x == 0.
func (g *Graph) IsZero(x Ref) Ref { return g.Equal(x, g.Const(g.TypeOf(x), 0)) }

// Less returns x < y, for unsigned values.
func (g *Graph) Less(x, y Ref) Ref { return g.Compare(ir.OpLessU, x, y) }

// AtMost returns x <= y, for unsigned values.
func (g *Graph) AtMost(x, y Ref) Ref { return g.Not(g.Less(y, x)) }

// Select returns x where c holds, and y elsewhere.
func (g *Graph) Select(c, x, y Ref) Ref { return g.Apply(ir.OpSelect, g.TypeOf(x), 0, x, y, c) }

// OrZero returns x where c holds, and 0 elsewhere.
func (g *Graph) OrZero(c, x Ref) Ref { return g.Select(c, x, g.Const(g.TypeOf(x), 0)) }

// OneIf returns a dword that is 1 where c holds, and 0 elsewhere.
func (g *Graph) OneIf(c Ref) Ref { return g.OrZero(c, g.Dword(1)) }

// IsOneIf reports whether x is such a dword. Its condition is then argument 2.
func (g *Graph) IsOneIf(x Ref) bool {
	return g.OpOf(x) == ir.OpSelect && g.TypeOf(x) == ir.B32 && g.Is(g.Arg(x, 0), 1) && g.Is(g.Arg(x, 1), 0)
}
