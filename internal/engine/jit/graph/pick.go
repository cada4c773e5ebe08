package graph

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// A Pick is a constant shuffle of two host vectors. For each lane of the result, it names a lane of the first,
// or one of the second as if that followed the first, or else [AnyLane].
type Pick [trace.MaxWidth]int8

// AnyLane is for a lane whose value does not matter.
const AnyLane = -1

// Pick returns the vector whose lane i is lane f(i) of x and y.
func (g *Graph) Pick(x, y Ref, f func(i int) int) Ref {
	var p Pick
	for i := range g.Lanes {
		p[i] = int8(f(i))
	}
	return g.pick(x, y, p)
}

func (g *Graph) pick(x, y Ref, p Pick) Ref {
	lanes, width := p[:g.Lanes], int8(g.Lanes)
	var usesX, usesY, moves bool
	splats := [...]bool{g.isDwordSplat(x), g.isDwordSplat(y)}
	for i, from := range lanes {
		if from != AnyLane && splats[from/width] { // any lane will do, and its own needs no move
			from = from/width*width + int8(i)
			lanes[i] = from
		}
		usesX = usesX || from != AnyLane && from < width
		usesY = usesY || from >= width
		moves = moves || from != AnyLane && int(from%width) != i
	}
	if !usesX {
		x = y
	} else if !usesY {
		y = x
	}
	if x == y {
		for i := range lanes {
			lanes[i] %= width
		}
		if !moves || g.TypeOf(x) == ir.B32 && !g.Varies(x) {
			return x
		}
	}
	if r := g.compose(x, y, p); r != 0 {
		return r
	}

	id, ok := g.pickOf[p]
	if !ok {
		id = uint64(len(g.Picks))
		g.Picks = append(g.Picks, p)
		g.pickOf[p] = id
	}
	return g.Vector(OpPick, ir.B32, ir.B32, id, x, y)
}

func (g *Graph) isDwordSplat(x Ref) bool {
	n := &g.Nodes[x]
	return n.Op == OpLoadSplat && n.Memory().Size == 4
}

// compose makes one pick of two, if x and y are picks of the same vectors. That undoes the splitting of
// doubles into registers, when they come from one operation and go to another.
func (g *Graph) compose(x, y Ref, p Pick) Ref {
	first, second := g.Nodes[x], g.Nodes[y]
	if first.Op != OpPick || second.Op != OpPick || first.Args != second.Args || x == y {
		return 0
	}
	crossed := g.crossesQuads(&g.Picks[first.Imm]) || g.crossesQuads(&g.Picks[second.Imm])
	for i, from := range p[:g.Lanes] {
		if int(from) >= g.Lanes {
			p[i] = g.Picks[second.Imm][int(from)-g.Lanes]
		} else if from != AnyLane {
			p[i] = g.Picks[first.Imm][from]
		}
	}
	if g.crossesQuads(&p) && !crossed { // two cheap picks are better than a general one
		return 0
	}
	return g.pick(first.Args[0], first.Args[1], p)
}

// crossesQuads reports whether a pick takes any lane from another four.
func (g *Graph) crossesQuads(p *Pick) bool {
	for i, from := range p[:g.Lanes] {
		if from != AnyLane && int(from)%g.Lanes/4 != i/4 {
			return true
		}
	}
	return false
}
