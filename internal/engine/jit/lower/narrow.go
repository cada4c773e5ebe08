package lower

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// Bytes and words that lie close together, as the channels of pixels do, are loaded in a few short runs. Each
// lane picks the dword that holds its element, and shifts that into place.

// runs hold the elements of one part of an access, and nothing beyond the first and the last.
type runs struct {
	pattern        *trace.Pattern
	element, bytes int // the size of each, and of a run
	starts         []int
}

// runsFor returns them, or nil if the lanes lie too far apart or too close together.
func (l *Lowerer) runsFor(p *trace.Pattern, element int) *runs {
	offsets := slices.Sorted(slices.Values(p[:l.Lanes]))
	end := int(offsets[l.Lanes-1]) + element
	extent := min(end-int(offsets[0]), quadBytes)
	r := &runs{pattern: p, element: element, bytes: 1 << (bits.Len(uint(extent)) - 1)}
	for _, offset := range offsets {
		if r.holder(int(offset)) < 0 {
			r.starts = append(r.starts, min(int(offset), end-r.bytes))
		}
		if r.holder(int(offset)) < 0 || r.bytes < 4 || len(r.starts) > maxWindows {
			return nil
		}
	}
	return r
}

// holder returns the first run that has the element at an offset within one of its dwords, or -1.
func (r *runs) holder(offset int) int {
	return slices.IndexFunc(r.starts, func(start int) bool {
		within := offset - start
		return 0 <= within && within < r.bytes && within%4+r.element <= 4
	})
}

func (l *Lowerer) loadRuns(at graph.Place, r *runs) ref {
	var loaded []ref
	for _, start := range r.starts {
		loaded = append(loaded, l.loadSplat(at.Plus(start), r.bytes))
	}
	find := func(lane int) (run, within int) {
		run = r.holder(int(r.pattern[lane]))
		return run, int(r.pattern[lane]) - r.starts[run]
	}
	dwords := l.combine(loaded, func(lane int) choice {
		run, within := find(lane)
		return choice{run, lane&^3 + within/4}
	})
	shifts := l.Tabulate(func(lane int) uint32 {
		_, within := find(lane)
		return uint32(within % 4 * 8)
	})
	return l.And(l.Binary(ir.OpShrU, dwords, l.Table(shifts)), l.Dword(1<<(8*r.element)-1))
}
