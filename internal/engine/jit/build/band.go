package build

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Workgroups that take tiles of an array go along many rows at once, and memory is slow at that. A row of
// such tiles is a band. While one band is at work, its waves prefetch the next in the order of its addresses.

// band describes an access that takes tiles.
type band struct {
	element, pitch int // bytes from one work-item to the next, in x and in y
}

// bandOf reports whether the workgroups of the present dispatch tile an array with an access.
func (b *Builder) bandOf(g *group) (band, bool) {
	r := b.region
	if r == nil || r.Launch.Size[1] == 1 || b.DependsOnPinned(g.key.uniform) {
		return band{}, false
	}
	size, table := r.Launch.Size, b.Entries(g.key.table)
	origin := r.sample(g.key.uniform, wave.Group{})
	across := r.sample(g.key.uniform, wave.Group{ID: [3]uint32{1, 0, 0}}) - origin
	down := r.sample(g.key.uniform, wave.Group{ID: [3]uint32{0, 1, 0}}) - origin
	t := band{across / int(size[0]), down / int(size[1])}
	if t.element <= 0 || t.element > cacheLine || t.pitch <= across || t.pitch > across*int(r.Launch.Groups[0]+1) {
		return band{}, false
	}
	for lane, id := range r.Launch.Starts[0].IDs[:b.Lanes] {
		if x, y := wave.ItemID(id, 0), wave.ItemID(id, 1); int(table[lane]) != int(x)*t.element+int(y)*t.pitch {
			return band{}, false
		}
	}
	return t, true
}

// prefetchBand asks for as many bytes of the next band as the wave touches of this one.
func (b *Builder) prefetchBand(g *group, t band) {
	l := b.region.Launch
	row, rows := int(l.Size[0])*t.element, int(l.Size[1])
	// The tile's rows, laid end to end, come after those of the tiles before it.
	x := b.Extend(b.Scalar(graph.OpGroupID, ir.B32, 0))
	firstRow := func(w int) int { return int(wave.ItemID(l.Starts[w].IDs[0], 1)) }
	byWave := b.ByWave(ir.B64, func(w int) uint64 { return uint64(firstRow(w) * (row - t.pitch)) })
	ahead := b.Add(byWave, b.Plus(b.Times(x, (rows-1)*row), rows*t.pitch))

	var lines []int
	for at := 0; at < b.Lanes*t.element && len(lines) < maxPrefetches; at += cacheLine {
		lines = append(lines, g.from+at)
	}
	b.stream(g, ahead, lines)
}
