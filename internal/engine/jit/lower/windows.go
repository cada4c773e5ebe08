package lower

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// maxWindows is where a gather becomes as fast as loading and picking.
const maxWindows = 4

// windows are runs of memory, each as wide as a vector, that together hold the dwords of one part of an access.
type windows struct {
	pattern    trace.Pattern
	dwords     int
	starts     []int // byte offsets, ascending
	contiguous bool  // each lane starts a dword after the last
	shared     bool  // all lanes start at one place
	end        int   // past the last byte of the access
}

// cover returns the windows for an access of some dwords in each lane, or nil if the lanes lie too far apart.
func (l *Lowerer) cover(p *trace.Pattern, dwords int) *windows {
	if dwords > maxWindows {
		return nil
	}
	sorted := *p
	lanes := sorted[:l.Lanes]
	slices.Sort(lanes)
	w := &windows{pattern: *p, dwords: dwords, end: int(lanes[len(lanes)-1]) + 4*dwords}
	w.contiguous, w.shared = *p == l.linearPattern(4), *p == trace.Pattern{}
	covered := int(lanes[0])
	for _, offset := range lanes {
		if offset%4 != 0 {
			return nil
		}
		for d := range dwords {
			if at := int(offset) + 4*d; at >= covered {
				w.starts, covered = append(w.starts, at), at+l.target.Bytes()
			}
		}
	}
	if len(w.starts) > maxWindows {
		return nil
	}
	// The last window must not reach past what was checked.
	last := &w.starts[len(w.starts)-1]
	*last = max(min(*last, w.end-l.target.Bytes()), w.starts[0])
	return w
}

// cost estimates the instructions that loading takes.
func (w *windows) cost(t *backend.Target) int {
	permutes := len(w.starts)
	if w.contiguous || w.shared {
		return w.dwords
	} else if t.PicksPairs {
		permutes = (permutes + 1) / 2
	}
	return len(w.starts) + w.dwords*(2*permutes-1)
}

// isDense reports whether a full mask touches all of each window.
func (w *windows) isDense(width int) bool {
	for i := range len(w.starts) * width {
		if w.owner(width, i/width, i%width) == anyChoice {
			return false
		}
	}
	return true
}

// owner returns the last lane that touches a dword of a window, and which of the lane's dwords that is.
func (w *windows) owner(width, window, i int) choice {
	at := w.starts[window] + 4*i
	for lane := width - 1; lane >= 0; lane-- {
		if distance := at - int(w.pattern[lane]); 0 <= distance && distance < 4*w.dwords {
			return choice{distance / 4, lane}
		}
	}
	return anyChoice
}

// windowMask returns the dwords of a window that the lanes in mask touch. If lanes overlap, the mask must be full.
func (l *Lowerer) windowMask(w *windows, window int, mask ref) ref {
	if w.contiguous && w.dwords == 1 {
		return mask
	}
	lanes, known := l.KnownMask(mask)
	var touched uint64
	for i := range l.Lanes {
		if owner := w.owner(l.Lanes, window, i); owner != anyChoice && (!known || lanes>>owner.lane&1 != 0) {
			touched |= 1 << i
		}
	}
	if known {
		return l.Mask(l.Const(ir.B64, touched))
	}
	active := l.OrZero(mask, l.Dword(-1))
	active = l.Pick(active, active, func(i int) int { return max(w.owner(l.Lanes, window, i).lane, 0) })
	return l.And(l.Compare(ir.OpLessS, active, l.Dword(0)), l.Mask(l.Const(ir.B64, touched)))
}

func (l *Lowerer) loadSplat(at graph.Place, bytes int) ref {
	return l.load(graph.OpLoadSplat, at.Sized(bytes), 0)
}

func (l *Lowerer) loadWindows(at graph.Place, w *windows, mask ref) []ref {
	results := make([]ref, w.dwords)
	if w.contiguous || w.shared {
		for d := range results {
			if w.shared {
				results[d] = l.loadSplat(at.Plus(4*d), 4)
			} else {
				results[d] = l.masked(graph.OpLoad, at.Plus(4*d), mask, 0)
			}
		}
		return results
	}

	loaded := make([]ref, len(w.starts))
	for i, start := range w.starts {
		touched := mask
		if mask != graph.True || start+l.target.Bytes() > w.end {
			touched = l.windowMask(w, i, mask)
		}
		loaded[i] = l.masked(graph.OpLoad, at.Plus(start), touched, 0)
	}
	for d := range results {
		results[d] = l.combine(loaded, func(lane int) choice {
			offset := int(w.pattern[lane]) + 4*d
			i := slices.IndexFunc(w.starts, func(start int) bool { return offset < start+l.target.Bytes() })
			return choice{i, (offset - w.starts[i]) / 4}
		})
	}
	return results
}

// overlapsEvenly reports whether each lane loads its own pair of dwords and then the next lane's.
func (l *Lowerer) overlapsEvenly(p *trace.Pattern, size int) bool {
	return size == 16 && *p == l.linearPattern(8)
}

func (l *Lowerer) loadOverlapping(at graph.Place, p *trace.Pattern, dwords int) (results []ref) {
	for w := l.cover(p, 2); len(results) < dwords; {
		results = append(results, l.loadWindows(at.Plus(4*len(results)), w, graph.True)...)
	}
	return results
}

func (l *Lowerer) storeWindows(at graph.Place, w *windows, mask ref, data []ref) {
	for i, start := range w.starts {
		value := l.combine(data, func(j int) choice { return w.owner(l.Lanes, i, j) })
		touched := l.windowMask(w, i, mask)
		// A narrower store is faster than a masked one, and a later load need not wait for it.
		lanes, known := l.KnownMask(touched)
		if count := bits.OnesCount64(lanes); known && slices.Contains([]uint64{0b1, 0b11, 0b1111}, lanes) {
			l.Transfer(graph.OpStorePart, ir.Void, true, at.Plus(start).Sized(4*count), 0, l.Splat(value))
		} else {
			l.masked(graph.OpStore, at.Plus(start), touched, value)
		}
	}
}

// A choice names a lane of one of several vectors.
type choice struct{ source, lane int }

// anyChoice is for a lane whose value does not matter.
var anyChoice = choice{-1, -1}

// combine returns the vector whose lane i is the one that f(i) chooses.
func (l *Lowerer) combine(sources []ref, f func(i int) choice) ref {
	var choices [trace.MaxWidth]choice
	var used []int
	for i := range l.Lanes {
		choices[i] = f(i)
		if s := choices[i].source; s >= 0 && !slices.Contains(used, s) {
			used = append(used, s)
		}
	}
	slices.Sort(used)
	var result ref
	for pair := range slices.Chunk(used, 2) {
		var lanes uint64
		picked := l.Pick(sources[pair[0]], sources[pair[len(pair)-1]], func(i int) int {
			which := slices.Index(pair, choices[i].source)
			if which < 0 {
				return graph.AnyLane
			}
			lanes |= 1 << i
			return which*l.Lanes + choices[i].lane
		})
		if result != 0 {
			picked = l.blend(lanes, picked, result)
		}
		result = picked
	}
	return result
}
