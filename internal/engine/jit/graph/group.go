package graph

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// The waves of a workgroup mostly differ by constants. A test that each of them makes can then be made once,
// before the first starts, on the least and the greatest of their values.

// PerGroup reports whether x, in a graph of waves, is the same for all waves of a workgroup.
func (g *Graph) PerGroup(x Ref) bool { return g.facts[x].perGroup }

// A spread says that a value is group + wave, provided that a condition holds. The first and the condition
// are the same for the whole workgroup. The second is static, and its least value is 0.
type spread struct{ group, wave, valid Ref }

// maxSpread bounds the difference between two waves' values.
const maxSpread = 1 << 30

// spreadOf takes x apart. The result has no group if that cannot be done.
func (g *Graph) spreadOf(x Ref, depth int) spread {
	n, zero := g.Nodes[x], g.Const(g.TypeOf(x), 0)
	switch {
	case g.PerGroup(x):
		return spread{x, zero, True}
	case n.Op == OpPerWave:
		return g.newSpread(zero, x, True)
	case depth == 0 || n.Block != 0 || n.Args[0] == 0:
		return spread{}
	}
	first, y := g.spreadOf(n.Args[0], depth-1), n.Args[1]
	switch {
	case first.group == 0:
	case n.Op == ir.OpAdd:
		if second := g.spreadOf(y, depth-1); second.group != 0 {
			group, wave := g.Add(first.group, second.group), g.Add(first.wave, second.wave)
			return g.newSpread(group, wave, g.And(first.valid, second.valid))
		}
	case (n.Op == ir.OpShl || n.Op == ir.OpMul) && g.OpOf(y) == ir.OpConst:
		return g.newSpread(g.Binary(n.Op, first.group, y), g.Binary(n.Op, first.wave, y), first.valid)
	case n.Op == ir.OpPack && g.PerGroup(y):
		return spread{g.Pack(first.group, y), g.Extend(first.wave), g.isOrdered(first, ir.OpLessU)}
	case n.Op == OpSignExtend:
		return spread{g.SignExtend(first.group), g.Extend(first.wave), g.isOrdered(first, ir.OpLessS)}
	}
	return spread{}
}

func (g *Graph) newSpread(group, wave, valid Ref) spread {
	t := g.TypeOf(group)
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for w := range g.Waves {
		value := int64(g.InWave(wave, w)<<(64-t.Bits())) >> (64 - t.Bits())
		least, greatest = min(least, value), max(greatest, value)
	}
	if uint64(greatest-least) >= maxSpread {
		return spread{}
	}
	return spread{g.Plus(group, int(least)), g.Plus(wave, -int(least)), valid}
}

// width returns the difference between the greatest and the least value of a spread.
func (g *Graph) width(s spread) Ref {
	var greatest uint64
	for w := range g.Waves {
		greatest = max(greatest, g.InWave(s.wave, w))
	}
	return g.Const(g.TypeOf(s.group), greatest)
}

// isOrdered returns the condition that a spread is valid, and does not wrap in the order of a comparison.
func (g *Graph) isOrdered(s spread, less ir.Op) Ref {
	t := g.TypeOf(s.group)
	top := t.Ones()
	if less == ir.OpLessS {
		top >>= 1
	}
	return g.And(s.valid, g.Not(g.Compare(less, g.Sub(g.Const(t, top), g.width(s)), s.group)))
}

const (
	maxSpreadDepth = 8
	// leastWaves is the fewest for which one test of two values beats a test in each wave.
	leastWaves = 3
)

// Throughout returns a condition of the workgroup under which one of a wave holds in all of them, or else 0.
func (g *Graph) Throughout(condition Ref) Ref {
	n := g.Nodes[condition]
	switch {
	case g.PerGroup(condition):
		return condition
	case g.Waves < leastWaves || n.Op != ir.OpLessU && n.Op != ir.OpLessS:
		return 0
	}
	x, y := g.spreadOf(n.Args[0], maxSpreadDepth), g.spreadOf(n.Args[1], maxSpreadDepth)
	if x.group == 0 || y.group == 0 {
		return 0
	}
	greatest := func(s spread) Ref { return g.Add(s.group, g.width(s)) }
	holds := g.Compare(n.Op, greatest(x), y.group)
	if n.Imm != 0 {
		holds = g.Not(g.Compare(n.Op, x.group, greatest(y)))
	}
	return g.And(holds, g.And(g.isOrdered(x, n.Op), g.isOrdered(y, n.Op)))
}

// A Shortcut lets a wave skip some guards of its block, if a condition of its workgroup holds.
type Shortcut struct {
	Condition Ref
	Guards    []Ref
	Values    []Ref // that they then have, if any
}

// AddShortcuts gives one to each block that has guards which can be tested for a whole workgroup.
func (g *Graph) AddShortcuts() {
	for id := Entry; int(id) < len(g.Blocks); id++ {
		s := Shortcut{Condition: True}
		for _, r := range g.Blocks[id].Nodes {
			if condition, value := g.skip(r); condition != 0 && condition != False {
				s.Condition = g.And(s.Condition, condition)
				s.Guards, s.Values = append(s.Guards, r), append(s.Values, value)
			}
		}
		if len(s.Guards) > 1 {
			g.Blocks[id].Shortcut = &s
		}
	}
}

// skip returns the condition under which a node is a guard that passes in every wave, and its value then.
func (g *Graph) skip(r Ref) (condition, value Ref) {
	n := g.Nodes[r]
	if n.Op == OpGuard {
		return g.Throughout(n.Args[0]), 0
	} else if n.Op != OpLocate || g.Waves < leastWaves || n.Args[1] != 0 || g.Sites[n.Imm].IsProbe() {
		return 0, 0
	}
	at := g.spreadOf(n.Args[0], maxSpreadDepth)
	if at.group == 0 {
		return 0, 0
	}
	inside := g.Scalar(OpSiteHolds, ir.B1, n.Imm, at.group, g.width(at))
	return g.And(at.valid, inside), g.Add(at.wave, g.Scalar(OpSiteHost, ir.B64, n.Imm, at.group))
}
