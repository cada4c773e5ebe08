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
	first  uint64 // the first round in the present dispatch
}

type evaluated struct {
	bits, round uint64
	invariant   bool
}

// Start forgets all values. The function gives those of pinned nodes, and of what comes from the dispatch.
func (e *Evaluator) Start(g *Graph, wave int, leaf func(Ref) uint64) {
	e.graph, e.first = g, e.round+1
	e.Next(wave, leaf)
}

// Next is like Start for another wave of the same dispatch, and so keeps the invariants.
func (e *Evaluator) Next(wave int, leaf func(Ref) uint64) {
	e.wave, e.leaf = wave, leaf
	e.round++
}

// Scalar returns the value of a uniform node.
func (e *Evaluator) Scalar(x Ref) uint64 {
	if missing := len(e.graph.Nodes) - len(e.values); missing > 0 {
		e.values = append(e.values, make([]evaluated, missing)...)
	}
	return e.evaluate(x).bits
}

func (e *Evaluator) evaluate(x Ref) *evaluated {
	v := &e.values[x]
	if v.round != e.round && (!v.invariant || v.round < e.first) {
		v.bits, v.invariant = e.compute(x)
		v.round = e.round
	}
	return v
}

func (e *Evaluator) compute(x Ref) (bits uint64, isInvariant bool) {
	n := &e.graph.Nodes[x]
	switch {
	case e.graph.Static(x):
		return e.graph.InWave(x, e.wave), n.Op != OpPerWave
	case n.Block != 0 || n.Args[0] == 0 || n.Op == OpArgument:
		return e.leaf(x) & n.Type.Ones(), ops[n.Op].traits&invariant != 0
	}
	first, second, third := e.evaluate(n.Args[0]), e.evaluate(n.Args[1]), e.evaluate(n.Args[2])
	isInvariant = first.invariant && second.invariant && third.invariant
	if n.Op == OpBelow {
		return e.graph.below(TableID(n.Imm), uint32(first.bits), uint32(second.bits)), isInvariant
	}
	return n.Fold(first.bits, second.bits, third.bits), isInvariant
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
