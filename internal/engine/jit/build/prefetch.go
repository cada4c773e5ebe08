package build

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

const (
	cacheLine = 64
	// maxPrefetches is about as many misses as a core can have in flight.
	maxPrefetches = 24
	// reuseBytes is about how long a line stays in a core's own cache, in bytes of one array.
	reuseBytes = 256 << 10
)

// prefetch asks for the lines that a group will touch some runs later, as [frame.Site.Ahead] says.
func (b *Builder) prefetch(g *group) {
	table := b.TableOf(g.offsets)
	if table == nil || slices.ContainsFunc(b.groups, func(other group) bool { return b.leads(&other, g) }) {
		return
	}
	if t, ok := b.bandOf(g); ok {
		b.prefetchBand(g, t)
		return
	}
	if b.runsStraight(g) {
		return
	}
	offsets := slices.Sorted(slices.Values(table[:b.Lanes]))
	var lines []int
	// The bytes that a row leaves over are the start of another run's.
	size := g.to - g.from
	if step := int(offsets[1] - offsets[0]); 0 < step && step < size {
		size = step
	}
	covered := 0
	for _, offset := range offsets {
		for at := max(int(offset), covered); at < int(offset)+size && len(lines) <= maxPrefetches; at += cacheLine {
			lines, covered = append(lines, g.to-size+at), at+cacheLine
		}
	}
	if len(lines) <= maxPrefetches {
		b.Sites[g.site].Prefetches = true
		b.stream(g, 0, lines)
	}
}

// runsStraight reports whether each wave's lanes follow those of the last. The host prefetches that best alone,
// unless scattered accesses distract it.
func (b *Builder) runsStraight(g *group) bool {
	if b.region == nil || b.region.nodes[b.block.Key].inLoop || b.region.Launch.Size[1] > 1 {
		return false
	}
	stride, linear := b.strideOf(g.key.table)
	isScattered := func(other group) bool { return other.key.space == ir.Global && other.key.index != 0 }
	return linear && stride == g.to-g.from && !slices.ContainsFunc(b.groups, isScattered)
}

func (b *Builder) stream(g *group, ahead ref, lines []int) {
	b.Streams = append(b.Streams, graph.Stream{Site: b.Sites[g.site].Word, Lines: lines})
	b.Pin(graph.Node{Op: graph.OpStream, Imm: uint64(len(b.Streams) - 1), Args: [4]ref{g.base, ahead}})
}

// leads reports whether one group loads what another will touch soon after, as a stencil's highest point does.
func (b *Builder) leads(first, second *group) bool {
	switch {
	case first == second || first.site == noSite || first.key.write || first.key.table != second.key.table:
		return false
	case first.key.uniform == second.key.uniform:
		return second.key.write
	case b.region == nil:
		return false
	}
	distance := b.region.sample(first.key.uniform, wave.Group{}) - b.region.sample(second.key.uniform, wave.Group{})
	return 0 < distance && distance < reuseBytes
}
