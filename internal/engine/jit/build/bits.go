package build

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// trailingZeros returns how many of the low bits of x are evidently zero, in every lane.
func (b *Builder) trailingZeros(x ref) int {
	const depth = 6
	return b.zerosWithin(x, depth)
}

func (b *Builder) zerosWithin(x ref, depth int) int {
	n := &b.Nodes[x]
	if b.Static(x) {
		var set uint64
		for wave := range max(b.Waves, 1) {
			set |= b.InWave(x, wave)
		}
		return bits.TrailingZeros64(set)
	} else if depth == 0 {
		return 0
	}
	of := func(i int) int { return b.zerosWithin(n.Args[i], depth-1) }
	switch n.Op {
	case ir.OpAdd, ir.OpSub, ir.OpOr, ir.OpXor, ir.OpSelect:
		return min(of(0), of(1))
	case ir.OpAnd:
		return max(of(0), of(1))
	case ir.OpMul:
		return of(0) + of(1)
	case ir.OpLow, ir.OpPack, graph.OpSignExtend:
		return min(of(0), 32)
	case graph.OpAffine:
		return min(of(0), b.tableZeros(graph.TableID(n.Imm)))
	case ir.OpShl:
		if count, ok := b.Known(n.Args[1]); ok {
			return of(0) + int(count)
		}
		return of(0)
	}
	return 0
}

func (b *Builder) tableZeros(t graph.TableID) int {
	var set uint32
	for _, entry := range b.Entries(t) {
		set |= entry
	}
	return bits.TrailingZeros32(set)
}
