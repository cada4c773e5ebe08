package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/ir"
)

// whole returns x as a value that can lie in memory with all its lanes.
func (g *graph) whole(x ref) ref {
	if n := &g.nodes[x]; !n.varying || floats(n) && n.op != ir.OpVector {
		return g.vector(opCopy, ir.B32, 0, x)
	}
	return x
}

func (g *graph) readLane(x, lane ref) ref {
	if !g.varies(x) {
		return x
	}
	lane = g.and(lane, g.dword(g.lanes-1))
	if i, ok := g.known(lane); ok && g.opOf(x) == ir.OpTable {
		return g.constant(ir.B32, uint64(g.tables[g.nodes[x].imm].Value()[i]))
	}
	return g.scalar(ir.OpReadLane, ir.B32, 0, g.whole(x), lane)
}

// shuffle gives each lane x as it is in any lane of the wave.
func (g *graph) shuffle(x, from ref) ref {
	if !g.varies(x) || !g.varies(from) {
		return g.readLane(x, from)
	}
	if g.opOf(from) == ir.OpTable {
		table := g.tables[g.nodes[from].imm].Value()
		if r := g.shuffleByTable(x, func(lane int) int { return int(table[lane]) & (g.lanes - 1) }); r != 0 {
			return r
		}
	}

	source := place{base: g.whole(x), offset: g.dword(0)}
	if !g.target.permutesPairs {
		source.offset = g.splat(g.shl(g.and(from, g.dword(g.lanes-1)), 2))
		return g.access(opGather, source, 0, 0)
	}
	// Each pair of strips is searched by one instruction.
	var result ref
	for first := 0; first < g.lanes; first += 2 * g.target.width {
		strip := func(i int) ref { return g.access(opLoad, source.plus(4*(first+i*g.target.width)), 0, 0) }
		found := g.vector(opPermute2, ir.B32, 0, strip(0), strip(1), from)
		if first > 0 {
			found = g.choose(g.equal(g.and(from, g.dword(first)), g.dword(0)), result, found)
		}
		result = found
	}
	return result
}

// shuffleByTable handles a shuffle that stays inside each strip, or that has
// the same pattern in each. It returns 0 for any other.
func (g *graph) shuffleByTable(x ref, from func(lane int) int) ref {
	width := g.target.width
	start := func(lane int) int { return from(lane - lane%width) }
	var p pattern
	for i := range width {
		p[i] = int32(4 * (from(i) - from(0)))
	}
	identity, inside, regular := true, true, true
	for lane := range g.lanes {
		identity = identity && from(lane) == lane
		inside = inside && from(lane)/width == lane/width
		regular = regular && 4*(from(lane)-start(lane)) == int(p[lane%width])
	}
	switch {
	case identity:
		return x
	case inside:
		return g.permute(x, g.perLane(from))
	case !regular:
		return 0
	}
	windows := g.cover(p, 1)
	if windows == nil {
		return 0
	}
	// Taking out from(0) lets many shuffles, as of a matrix product, share their offsets.
	offset := g.stripOffset(g.perLane(func(lane int) int { return 4 * (start(lane) - from(0)) }), 0)
	return g.loadWindows(place{base: g.whole(x), offset: offset, displacement: 4 * from(0)}, windows, g.boolean(true))[0]
}

// permute gives each lane x as it is in any lane of its own strip.
func (g *graph) permute(x, from ref) ref {
	if !g.varies(x) {
		return x
	}
	return g.vector(opPermute, ir.B32, 0, x, from)
}

// pick names a lane of one of several vectors.
type pick struct{ source, lane int }

// anyPick is for a lane whose value does not matter.
var anyPick = pick{source: -1}

// combine returns the vector whose lane i, in each strip, is the one that f(i) picks.
func (g *graph) combine(sources []ref, f func(i int) pick) ref {
	var used []int
	for i := range g.target.width {
		if s := f(i).source; s >= 0 && !slices.Contains(used, s) {
			used = append(used, s)
		}
	}
	step := 1
	if g.target.permutesPairs {
		step = 2
	}
	var result ref
	for group := range slices.Chunk(used, step) {
		index := func(i int) int {
			if which := slices.Index(group, f(i).source); which >= 0 {
				return which*g.target.width + f(i).lane
			}
			return i
		}
		part, from := sources[group[0]], g.perStrip(index)
		if len(group) == 2 {
			part = g.vector(opPermute2, ir.B32, 0, part, sources[group[1]], from)
		} else if from != g.perStrip(func(i int) int { return i }) {
			part = g.permute(part, from)
		}
		result = g.blend(g.stripBits(func(i int) bool { return slices.Contains(group, f(i).source) }), part, result)
	}
	return result
}
