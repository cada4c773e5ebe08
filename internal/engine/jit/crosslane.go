package jit

import (
	"slices"
	"unique"

	"github.com/wavetank/wavetank/internal/engine/ir"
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
	if g.opOf(x) != ir.OpTable {
		x = g.whole(x)
	} else if i, ok := g.known(lane); ok {
		return g.constant(ir.B32, uint64(g.tables[g.nodes[x].imm].Value()[i]))
	}
	return g.scalar(ir.OpReadLane, ir.B32, 0, x, lane)
}

// shuffle gives each lane x as it is in any lane of the wave.
func (g *graph) shuffle(x, from ref) ref {
	if !g.varies(x) || !g.varies(from) {
		return g.readLane(x, from)
	}
	if g.opOf(from) == ir.OpTable {
		if r := g.shuffleByTable(x, g.tables[g.nodes[from].imm]); r != 0 {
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

// fixedShuffle is how a shuffle by a table is done. The zero value knows no short way.
type fixedShuffle struct {
	identity, inside bool // each lane stays, or stays in its strip

	// Otherwise every strip may have the same pattern, at these byte offsets.
	windows *windows
	offsets unique.Handle[ir.Table]
	first   int
}

// maxFixedShuffles bounds those that a graph remembers. A matrix product asks for the same few again and again.
const maxFixedShuffles = 4096

// shuffleByTable returns 0 if it knows no short way.
func (g *graph) shuffleByTable(x ref, from unique.Handle[ir.Table]) ref {
	s, ok := g.shuffles[from]
	if !ok {
		if len(g.shuffles) == maxFixedShuffles {
			clear(g.shuffles)
		}
		s = g.planShuffle(new(from.Value()))
		g.shuffles[from] = s
	}
	switch {
	case s.identity:
		return x
	case s.inside:
		return g.permute(x, g.table(from))
	case s.windows == nil:
		return 0
	}
	at := place{base: g.whole(x), offset: g.stripOffset(g.table(s.offsets), 0), displacement: s.first}
	return g.loadWindows(at, s.windows, always)[0]
}

func (g *graph) planShuffle(table *ir.Table) fixedShuffle {
	width := g.target.width
	from := func(lane int) int { return int(table[lane]) & (g.lanes - 1) }
	var p pattern
	for i := range width {
		p[i] = int32(4 * (from(i) - from(0)))
	}
	// Taking out from(0) lets many shuffles, as of a matrix product, share their offsets.
	s, regular := fixedShuffle{identity: true, inside: true, first: 4 * from(0)}, true
	var offsets ir.Table
	for lane := range g.lanes {
		start := from(lane - lane%width)
		offsets[lane] = uint32(4 * (start - from(0)))
		s.identity = s.identity && from(lane) == lane
		s.inside = s.inside && from(lane)/width == lane/width
		regular = regular && 4*(from(lane)-start) == int(p[lane%width])
	}
	if regular {
		s.windows, s.offsets = g.cover(p, 1), unique.Make(offsets)
	}
	return s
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
