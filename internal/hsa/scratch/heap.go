package scratch

import "slices"

// span is the bytes of an aperture from start up to end.
type span struct{ start, end uint64 }

func (s span) size() uint64 { return s.end - s.start }

// heap deals out an aperture from both ends, so that blocks which come and go
// do not scatter those that stay. The zero value is an empty heap.
type heap struct {
	size, used uint64
	free       []span   // in order, and never adjacent
	high       []uint64 // the starts of the blocks from the high end
}

func newHeap(size uint64) heap { return heap{size: size, free: []span{{0, size}}} }

// takeLow takes the low end of the lowest gap that fits.
func (h *heap) takeLow(size uint64) (span, bool) {
	for i, gap := range h.free {
		if 0 < size && size <= gap.size() {
			return h.cut(i, span{gap.start, gap.start + size}, span{gap.start + size, gap.end}), true
		}
	}
	return span{}, false
}

// takeHigh takes the high end of the highest gap that fits.
func (h *heap) takeHigh(size uint64) (span, bool) {
	for i, gap := range slices.Backward(h.free) {
		if 0 < size && size <= gap.size() {
			h.high = append(h.high, gap.end-size)
			return h.cut(i, span{gap.end - size, gap.end}, span{gap.start, gap.end - size}), true
		}
	}
	return span{}, false
}

func (h *heap) cut(i int, taken, left span) span {
	h.free[i] = left
	if left.size() == 0 {
		h.free = slices.Delete(h.free, i, i+1)
	}
	h.used += taken.size()
	return taken
}

func (h *heap) give(s span) {
	h.used -= s.size()
	h.high = slices.DeleteFunc(h.high, func(start uint64) bool { return start == s.start })
	from := 0
	for from < len(h.free) && h.free[from].end < s.start {
		from++
	}
	to := from
	for ; to < len(h.free) && h.free[to].start <= s.end; to++ {
		s = span{min(s.start, h.free[to].start), max(s.end, h.free[to].end)}
	}
	h.free = slices.Replace(h.free, from, to, s)
}

// highSplit returns where the blocks from the high end begin.
func (h *heap) highSplit() uint64 { return slices.Min(append(slices.Clip(h.high), h.size)) }
