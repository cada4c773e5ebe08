package lower

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// Lanes often fall into a few groups that each lie close together, as in the blocks of a quantised model or the
// channels of pixels. Each group is then loaded as one short row, and a shuffle of bytes gives each lane its own.

// rows are runs of memory that hold one part of a load, and nothing beyond its first and its last byte.
type rows struct {
	pattern         *trace.Pattern
	element, dwords int     // the bytes of each of a lane's dwords, and how many those are
	bytes           int     // of a row
	starts          [][]int // for each quad of lanes. A host shuffles bytes only within the 16 that those fill
}

const (
	quadLanes = 4
	// maxRowVectors bounds those that the rows may fill.
	maxRowVectors = 3
)

// rowsFor returns the cheapest rows for a load, or nil if there are none.
func (l *Lowerer) rowsFor(p *trace.Pattern, size int) (best *rows) {
	extent := int(slices.Max(p[:l.Lanes])-slices.Min(p[:l.Lanes])) + size
	for bytes := 4; bytes <= min(quadBytes, extent); bytes *= 2 {
		// Rows that all quads share need no blend.
		for _, lanes := range []int{l.Lanes, quadLanes} {
			r := &rows{pattern: p, element: min(size, 4), dwords: (size + 3) / 4, bytes: bytes}
			for first := 0; first < l.Lanes; first += lanes {
				starts := r.cover(p[first:first+lanes], int(slices.Min(p[:l.Lanes]))+extent)
				r.starts = append(r.starts, slices.Repeat([][]int{starts}, lanes/quadLanes)...)
			}
			if r.vectors() <= maxRowVectors && (best == nil || r.cost() < best.cost()) {
				best = r
			}
		}
	}
	return best
}

// cover returns the rows for some lanes, of which none passes an end.
func (r *rows) cover(lanes []int32, end int) (starts []int) {
	var offsets []int
	for _, lane := range lanes {
		for d := range r.dwords {
			offsets = append(offsets, int(lane)+4*d)
		}
	}
	slices.Sort(offsets)
	for _, offset := range offsets {
		if len(starts) == 0 || offset+r.element > starts[len(starts)-1]+r.bytes {
			starts = append(starts, min(offset, end-r.bytes))
		}
	}
	return starts
}

func (r *rows) perQuad() int { return quadBytes / r.bytes }

func (r *rows) vectors() (n int) {
	for _, starts := range r.starts {
		n = max(n, (len(starts)+r.perQuad()-1)/r.perQuad())
	}
	return n
}

// slotsOf returns the rows of a vector, each with the lanes that it fills.
func (r *rows) slotsOf(vector int) (starts []int, lanes []uint64) {
	for quad, all := range r.starts {
		for slot := 0; slot < r.perQuad() && vector*r.perQuad()+slot < len(all); slot++ {
			start := all[vector*r.perQuad()+slot]
			if !slices.Contains(starts, start) {
				starts, lanes = append(starts, start), append(lanes, 0)
			}
			lanes[slices.Index(starts, start)] |= (1<<(r.bytes/4) - 1) << (quad*quadLanes + slot*r.bytes/4)
		}
	}
	return starts, lanes
}

// find returns the vector that has a dword of a lane, and the first byte of that in the lane's quad.
func (r *rows) find(lane, d int) (vector, at int) {
	offset, starts := int(r.pattern[lane])+4*d, r.starts[lane/quadLanes]
	i := slices.IndexFunc(starts, func(start int) bool { return start <= offset && offset+r.element <= start+r.bytes })
	return i / r.perQuad(), i%r.perQuad()*r.bytes + offset - starts[i]
}

// isOnePick reports whether a dword lies alike in all quads, whole, and for each two lanes in one vector.
func (r *rows) isOnePick(d int) bool {
	for lane := range len(r.starts) * quadLanes {
		vector, at := r.find(lane, d)
		pairsVector, _ := r.find(lane%quadLanes&^1, d)
		_, first := r.find(lane%quadLanes, d)
		if r.element != 4 || at%4 != 0 || vector != pairsVector || at != first {
			return false
		}
	}
	return true
}

// cost estimates the instructions that loading takes, as [windows.cost] does.
func (r *rows) cost() (cost int) {
	for vector := range r.vectors() {
		starts, _ := r.slotsOf(vector)
		cost += 2*len(starts) - 1
	}
	for d := range r.dwords {
		if r.isOnePick(d) {
			cost++
		} else {
			cost += 2*r.vectors() - 1
		}
	}
	return cost
}

func (l *Lowerer) loadRows(at graph.Place, r *rows) (dwords []ref) {
	vectors := make([]ref, r.vectors())
	for v := range vectors {
		starts, lanes := r.slotsOf(v)
		vectors[v] = l.loadSplat(at.Plus(starts[0]), r.bytes)
		for i := 1; i < len(starts); i++ {
			vectors[v] = l.blend(lanes[i], l.loadSplat(at.Plus(starts[i]), r.bytes), vectors[v])
		}
	}
	for d := range r.dwords {
		dwords = append(dwords, l.pickFromRows(vectors, r, d))
	}
	return dwords
}

func (l *Lowerer) pickFromRows(vectors []ref, r *rows, d int) ref {
	if r.isOnePick(d) {
		return l.combine(vectors, func(lane int) choice {
			vector, at := r.find(lane, d)
			return choice{vector, lane&^3 + at/4}
		})
	}
	const none uint32 = ir.NoByte * everyByte
	result := l.Dword(0)
	for v, x := range vectors {
		result = l.Or(result, l.shuffleBytes(x, func(lane int) uint32 {
			vector, at := r.find(lane, d)
			if vector != v {
				return none
			}
			consecutive, beyond := uint32(at)*everyByte+0x03020100, none<<(8*r.element)
			return consecutive | beyond
		}))
	}
	return result
}
