package build

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// divides reports whether waves may go from the start of a block to its sibling, without a side exit.
// If a region knows of no sibling, the variant's own requirement is a guard like any other.
func (b *Builder) divides(block *trace.Block) bool {
	return block.Instructions[0].Specialized && (b.region == nil || b.region.leads(block.Key, block.NextSibling()))
}

// divert sends the waves that choose another variant to the block's sibling.
func (b *Builder) divert(block *trace.Block) {
	in := block.Instructions[0]
	b.values = graph.Resized(b.values, len(in.Nodes))
	i := 1
	for ; in.Nodes[i].Op != ir.OpRequire; i++ {
		b.values[i] = b.node(in, &in.Nodes[i], nil)
	}
	chosen := b.values[in.Nodes[i].Args[0]]
	start := b.Blocks[b.Current()]
	b.branch(b.Not(chosen), func() { b.goTo(block.NextSibling()) }, b.open)
	rest := &b.Blocks[b.Current()]
	rest.Frequency, rest.Exec = start.Frequency, start.Exec
	b.facts[chosen] = true
}
