package build

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// matrix is an operand that the present block has. A tile's products share their factors, which are decoded once.
type matrix struct {
	items   []ref
	product *ir.Product
	role    ir.Matrix
	node    ref
}

// product adds that of an instruction.
func (b *Builder) product(in *ir.Instruction) ref {
	var operands [len(in.Items)]ref
	for m, items := range in.Items {
		values := make([]ref, len(items))
		for i, x := range items {
			values[i] = b.values[x]
		}
		operands[m] = b.matrixOf(values, in.Product, ir.Matrix(m))
	}
	return b.NewProduct(in.Product, operands[ir.A], operands[ir.B], operands[ir.C])
}

func (b *Builder) matrixOf(items []ref, p *ir.Product, role ir.Matrix) ref {
	if role == ir.C && b.isWholeProduct(items) {
		return b.Arg(items[0], 0)
	}
	for _, m := range b.matrices {
		if m.product == p && m.role == role && slices.Equal(m.items, items) {
			return m.node
		}
	}
	m := matrix{items, p, role, b.NewMatrix(items, p, role)}
	b.matrices = append(b.matrices, m)
	return m.node
}

func (b *Builder) isWholeProduct(items []ref) bool {
	product := b.Arg(items[0], 0)
	whole := b.OpOf(items[0]) == ir.OpItem && b.Items(product) == len(items)
	for i, x := range items {
		whole = whole && x == graph.Item(product, i)
	}
	return whole
}
