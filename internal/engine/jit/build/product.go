package build

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// matrix is an operand that the present block has. A tile's products share their factors, which are decoded once.
type matrix struct {
	items  []ref
	lanes  int
	addend bool
	node   ref
}

// product adds that of an instruction.
func (b *Builder) product(in *ir.Instruction) ref {
	var operands [len(in.Items)]ref
	for m, items := range in.Items {
		values := make([]ref, len(items))
		for i, x := range items {
			values[i] = b.values[x]
		}
		operands[m] = b.matrixOf(values, in.Product.LanesRead(ir.Matrix(m), b.Lanes), ir.Matrix(m) == ir.C)
	}
	return b.NewProduct(in.Product, operands[ir.A], operands[ir.B], operands[ir.C])
}

func (b *Builder) matrixOf(items []ref, lanes int, addend bool) ref {
	if addend && b.isWholeProduct(items) {
		return b.Arg(items[0], 0)
	}
	for _, m := range b.matrices {
		if m.lanes == lanes && m.addend == addend && slices.Equal(m.items, items) {
			return m.node
		}
	}
	m := matrix{items, lanes, addend, b.NewMatrix(items, lanes, addend)}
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
