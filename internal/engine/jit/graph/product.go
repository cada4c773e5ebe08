package graph

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// In a graph of waves, an [ir.OpProduct] computes x × y + z, as Products[Imm] says. Its items follow it in order.
// A matrix is named by the [OpOperand] of its last item, but z may also be an earlier product.

// A Position says where an [OpOperand] puts its item.
type Position struct {
	Item, Items int
	Lanes       int  // that products read, from the first on
	Addend      bool // the matrix is C, whose items lie as far apart as registers do
	InHome      bool // it is a run of registers, which need no copy
}

// Position returns that of an [OpOperand].
func (n *Node) Position() Position {
	return Position{
		Item: int(uint16(n.Imm)), Items: int(uint16(n.Imm >> 16)), Lanes: int(uint8(n.Imm >> 40)),
		Addend: n.Imm>>32&1 != 0, InHome: n.Imm>>33&1 != 0,
	}
}

func (p Position) imm() uint64 {
	imm := uint64(p.Item) | uint64(p.Items)<<16 | uint64(p.Lanes)<<40
	if p.Addend {
		imm |= 1 << 32
	}
	if p.InHome {
		imm |= 1 << 33
	}
	return imm
}

// NewMatrix adds one to the current block, as an operand of a product.
func (g *Graph) NewMatrix(items []Ref, p *ir.Product, m ir.Matrix) (last Ref) {
	addend, lanes := m == ir.C, p.LanesRead(m, g.Lanes)
	// In a narrower wave, the items of a factor lie closer together than registers do.
	first, inHome := g.Nodes[items[0]].Imm, addend || p.HasPlainFactors() && g.Lanes == ir.MaxLanes
	for i, x := range items {
		inHome = inHome && g.OpOf(x) == ir.OpVector && g.Nodes[x].Imm == first+uint64(i)
	}
	for i, x := range items {
		at := Position{i, len(items), lanes, addend, inHome}
		last = g.Pin(Node{Op: OpOperand, Varying: true, Imm: at.imm(), Args: [4]Ref{x, last}})
	}
	return last
}

// NewProduct adds one to the current block, with its items.
func (g *Graph) NewProduct(p *ir.Product, a, b, c Ref) Ref {
	if !slices.Contains(g.Products, p) {
		g.Products = append(g.Products, p)
	}
	imm := uint64(slices.Index(g.Products, p))
	product := g.Pin(Node{Op: ir.OpProduct, Varying: true, Imm: imm, Args: [4]Ref{a, b, c}})
	for i := range g.Items(product) {
		g.Pin(Node{Op: ir.OpItem, Type: ir.B32, Varying: true, Imm: uint64(i), Args: [4]Ref{product}})
	}
	return product
}

// Items returns how many a product has.
func (g *Graph) Items(product Ref) int {
	p := g.Products[g.Nodes[product].Imm]
	return p.Elements() * p.Dwords()
}

// Item returns one of them.
func Item(product Ref, i int) Ref { return product + 1 + Ref(i) }
