package graph

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// An Evaluator works out the floating nodes of a graph of waves in Go. That gives generated code its
// invariants before it runs, and a wave its registers after a side exit. It can be used again and again.
type Evaluator struct {
	graph  *Graph
	wave   int
	leaf   func(Ref) uint64
	values []evaluated // by node
	round  uint64
}

type evaluated struct{ bits, round uint64 }

// Start forgets all values. The function gives those of pinned nodes, and of what comes from the dispatch.
func (e *Evaluator) Start(g *Graph, wave int, leaf func(Ref) uint64) {
	e.graph, e.wave, e.leaf = g, wave, leaf
	e.round++
}

// Scalar returns the value of a uniform node.
func (e *Evaluator) Scalar(x Ref) uint64 {
	if e.graph.Static(x) {
		return e.graph.InWave(x, e.wave)
	}
	if missing := len(e.graph.Nodes) - len(e.values); missing > 0 {
		e.values = append(e.values, make([]evaluated, missing)...)
	}
	if e.values[x].round != e.round {
		bits := e.compute(x)
		e.values[x] = evaluated{bits, e.round}
	}
	return e.values[x].bits
}

func (e *Evaluator) compute(x Ref) uint64 {
	n := &e.graph.Nodes[x]
	if n.Block != 0 || n.Args[0] == 0 || n.Op == OpArgument {
		return e.leaf(x) & n.Type.Ones()
	}
	first, second, third := e.Scalar(n.Args[0]), e.Scalar(n.Args[1]), e.Scalar(n.Args[2])
	if n.Op == OpBelow {
		return e.graph.below(TableID(n.Imm), uint32(first), uint32(second))
	}
	return n.Fold(first, second, third)
}

func (g *Graph) below(table TableID, base, limit uint32) (bits uint64) {
	for lane, entry := range g.tables[table][:g.Lanes] {
		if base+entry < limit {
			bits |= 1 << lane
		}
	}
	return bits
}

// Vector sets a register to x, which is uniform or affine, or else a dword or the sign of an affine value.
func (e *Evaluator) Vector(x Ref, to *wave.Register) {
	g := e.graph
	var outer ir.Op
	if n := &g.Nodes[x]; n.Varying && n.Op != OpAffine {
		outer, x = n.Op, n.Args[0]
	}
	base, table := x, Zeros
	if n := &g.Nodes[x]; n.Op == OpAffine {
		base, table = n.Args[0], TableID(n.Imm)
	}
	first := e.Scalar(base)
	for lane, entry := range g.tables[table][:g.Lanes] {
		value := (first + uint64(entry)) & g.TypeOf(x).Ones()
		switch outer {
		case ir.OpHigh:
			value >>= 32
		case ir.OpShrS:
			value = uint64(int32(value) >> 31)
		}
		to[lane] = uint32(value)
	}
}
