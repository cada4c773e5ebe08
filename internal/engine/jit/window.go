package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// maxWidth is the most lanes in a strip.
const maxWidth = 16

// pattern gives the byte offset of each lane of a strip from its first.
type pattern [maxWidth]int32

func (g *graph) linearPattern(stride int) (p pattern) {
	for i := range g.target.width {
		p[i] = int32(i * stride)
	}
	return p
}

// place is a host address in each strip: base + offset + displacement.
type place struct {
	base, offset ref
	displacement int
	access       int32
}

func (p place) plus(bytes int) place {
	p.displacement += bytes
	return p
}

func isLoad(op ir.Op) bool { return op == opLoad || op == opLoadSplat }

func isStore(op ir.Op) bool { return opStoreWords <= op && op <= opStore }

// access adds a vector load or store.
func (g *graph) access(op ir.Op, at place, mask, data ref) ref {
	if g.is(mask, 1) {
		mask = 0
	}
	return g.intern(&node{
		op: op, typ: ir.B32, varying: true, access: at.access, imm: uint64(at.displacement),
		args: [4]ref{at.base, at.offset, g.splat(mask), g.splat(data)},
	})
}

// stripOffset returns lane i of each strip of offsets, as a place's offset.
func (g *graph) stripOffset(offsets ref, i int) ref {
	switch {
	case g.opOf(offsets) == ir.OpConst:
		return offsets
	case i == 0 && offsets == g.laneSteps(4):
		return 0
	case g.opOf(offsets) != ir.OpTable:
		offsets = g.whole(offsets)
	}
	return g.vector(opStripOffset, ir.B64, uint64(i), offsets)
}

// maxWindows is where a gather becomes as fast as loading and permuting.
const maxWindows = 4

// windows are runs of memory, each as wide as a vector, that together hold
// the dwords of a strip's access. Moving those and permuting beats a gather.
type windows struct {
	pattern    pattern
	dwords     int
	starts     []int // byte offsets, ascending
	contiguous bool  // each lane has one dword, right after the last one's
	end        int   // past the last byte of the access
}

// cover returns the windows for an access of some dwords in each lane, or nil
// if the lanes lie too far apart.
func (g *graph) cover(p pattern, dwords int) *windows {
	if dwords > maxWindows {
		return nil
	}
	sorted := p
	lanes := sorted[:g.target.width]
	slices.Sort(lanes)
	w := &windows{pattern: p, dwords: dwords, end: int(lanes[len(lanes)-1]) + 4*dwords}
	w.contiguous = dwords == 1 && p == g.linearPattern(4)
	covered := int(lanes[0])
	for _, offset := range lanes {
		if offset%4 != 0 {
			return nil
		}
		for d := range dwords {
			if at := int(offset) + 4*d; at >= covered {
				w.starts, covered = append(w.starts, at), at+g.target.bytes()
			}
		}
	}
	if len(w.starts) > maxWindows {
		return nil
	}
	// The last window must not reach past what was checked.
	last := &w.starts[len(w.starts)-1]
	*last = max(min(*last, w.end-g.target.bytes()), w.starts[0])
	return w
}

// cost estimates the instructions that loading takes.
func (w *windows) cost(t *targetInfo) int {
	permutes := len(w.starts)
	if t.permutesPairs {
		permutes = (permutes + 1) / 2
	}
	return len(w.starts) + w.dwords*(2*permutes-1)
}

// dense reports whether a full mask touches all of each window.
func (w *windows) dense(t *targetInfo) bool {
	for i := range len(w.starts) * t.width {
		if w.owner(t.width, i/t.width, i%t.width) == anyPick {
			return false
		}
	}
	return true
}

// owner returns the last lane of a strip that touches a dword of a window,
// and which of the lane's dwords that is.
func (w *windows) owner(width, window, i int) pick {
	at := w.starts[window] + 4*i
	for lane := width - 1; lane >= 0; lane-- {
		if distance := at - int(w.pattern[lane]); 0 <= distance && distance < 4*w.dwords {
			return pick{distance / 4, lane}
		}
	}
	return anyPick
}

// windowMask returns the dwords of a window that the lanes in mask touch. If
// lanes overlap, the mask must be full.
func (g *graph) windowMask(w *windows, window int, mask ref) ref {
	owner := func(i int) pick { return w.owner(g.target.width, window, i) }
	active := g.combine([]ref{g.choose(mask, g.dword(-1), g.dword(0))}, func(i int) pick { return pick{0, owner(i).lane} })
	return g.and(g.compare(ir.OpLessS, active, g.dword(0)), g.stripMask(func(i int) bool { return owner(i) != anyPick }))
}

func (g *graph) loadWindows(at place, w *windows, mask ref) []ref {
	results := make([]ref, w.dwords)
	if w.contiguous {
		results[0] = g.access(opLoad, at, mask, 0)
		return results
	}
	if w.pattern == (pattern{}) {
		for d := range results {
			results[d] = g.access(opLoadSplat, at.plus(4*d), 0, 0)
		}
		return results
	}

	loaded := make([]ref, len(w.starts))
	for i, start := range w.starts {
		touched := mask
		if !g.is(mask, 1) || start+g.target.bytes() > w.end {
			touched = g.windowMask(w, i, mask)
		}
		loaded[i] = g.access(opLoad, at.plus(start), touched, 0)
	}
	for d := range results {
		results[d] = g.combine(loaded, func(lane int) pick {
			offset := int(w.pattern[lane]) + 4*d
			i := slices.IndexFunc(w.starts, func(start int) bool { return offset < start+g.target.bytes() })
			return pick{i, (offset - w.starts[i]) / 4}
		})
	}
	return results
}

func (g *graph) storeWindows(at place, w *windows, mask ref, data []ref) {
	if w.contiguous {
		g.access(opStore, at, mask, data[0])
		return
	}
	// The stores are added together, so that they can be scheduled together.
	var values, masks [maxWindows]ref
	for i := range w.starts {
		values[i] = g.splat(g.combine(data, func(j int) pick { return w.owner(g.target.width, i, j) }))
		masks[i] = g.windowMask(w, i, mask)
	}
	for i, start := range w.starts {
		g.access(opStore, at.plus(start), masks[i], values[i])
	}
}
