package gpu

import (
	"cmp"
	"slices"
)

// span is the workgroups whose linear index is at least first, and below end.
type span struct{ first, end uint64 }

func (s span) len() uint64 { return s.end - s.first }

// turn is what a runner does next: go on with a parked workgroup, or start a chunk.
type turn struct {
	parked      *workgroup
	chunk       span
	scratchSlot int // of the workgroup, or of each in the chunk
}

// schedule decides which workgroups of a dispatch run next. It knows nothing
// of threads or time.
//
// Whatever finishes on hardware must finish here. Hardware starts workgroups
// in order, as long as there is room. So a free slot goes to the lowest
// unstarted workgroup, and those above it, which chunks may have started
// early, do not count against it.
type schedule struct {
	total    uint64
	capacity int  // resident workgroups
	oneByOne bool // no chunks, so that none starts early and capacity is never passed

	// Resident workgroups have distinct numbers, which place their scratch.
	scratchSlots int   // that have been used
	vacant       []int // the one used last, whose memory may be in the cache, on top

	next     uint64       // none from here on has been claimed
	returned []span       // claimed but never started, in order
	parked   []*workgroup // in order
	running  int          // turns under way

	sweep       span // the indices that the present sweep of the parked has yet to visit
	triedLowest bool // the last to be resumed was the lowest, and none has finished since
}

// limitTo lowers the occupancy, and then keeps the scratch slots below that.
func (s *schedule) limitTo(scratchSlots int) {
	if scratchSlots < s.capacity && uint64(scratchSlots) < s.total {
		s.capacity, s.oneByOne = scratchSlots, true
	}
}

func (s *schedule) takeScratchSlot() (scratchSlot int) {
	if n := len(s.vacant) - 1; n >= 0 {
		scratchSlot = s.vacant[n]
		s.vacant = s.vacant[:n]
		return scratchSlot
	}
	s.scratchSlots++
	return s.scratchSlots - 1
}

// finished returns about how many workgroups have ended.
func (s *schedule) finished() uint64 {
	n := s.next - uint64(len(s.parked)+s.running)
	for _, r := range s.returned {
		n -= r.len()
	}
	return n
}

// claim begins a turn, if there is one to be had. A chunk has at most limit
// workgroups. Parked workgroups go before new ones, unless preferNew is set.
func (s *schedule) claim(limit uint64, preferNew bool) (turn, bool) {
	var t turn
	switch {
	case (preferNew || len(s.parked) == 0) && s.canStart():
		t.chunk = s.takeChunk(limit)
		t.scratchSlot = s.takeScratchSlot()
	case len(s.parked) > 0:
		i := s.nextParked()
		t.parked, t.scratchSlot = s.parked[i], s.parked[i].scratchSlot
		s.parked = slices.Delete(s.parked, i, i+1)
	default:
		return turn{}, false
	}
	s.running++
	return t, true
}

// nextParked chooses a workgroup to resume. Most kernels wait for lower ones,
// so the lowest gets every other turn. The rest go to sweeps, which visit all.
func (s *schedule) nextParked() int {
	s.triedLowest = !s.triedLowest
	if s.triedLowest {
		return 0
	}
	i := s.parkedBelow(s.sweep.first)
	if i == len(s.parked) || s.parked[i].index >= s.sweep.end {
		i, s.sweep.end = 0, s.parked[len(s.parked)-1].index+1
	}
	s.sweep.first = s.parked[i].index + 1
	return i
}

// turnsPerSweep returns how many turns it takes to resume every parked workgroup.
func (s *schedule) turnsPerSweep() int { return 2 * len(s.parked) }

// end ends a turn. If it leaves a workgroup unfinished, that is parked.
func (s *schedule) end(scratchSlot int, unfinished *workgroup) {
	s.running--
	if unfinished == nil {
		s.triedLowest = false
		s.vacant = append(s.vacant, scratchSlot)
		return
	}
	unfinished.scratchSlot = scratchSlot
	s.parked = slices.Insert(s.parked, s.parkedBelow(unfinished.index), unfinished)
}

// giveBack returns the unstarted part of a chunk.
func (s *schedule) giveBack(rest span) {
	if rest.len() > 0 {
		i, _ := slices.BinarySearchFunc(s.returned, rest.first, func(r span, first uint64) int {
			return cmp.Compare(r.first, first)
		})
		s.returned = slices.Insert(s.returned, i, rest)
	}
}

// unstarted returns the lowest span that no runner holds.
func (s *schedule) unstarted() span {
	if len(s.returned) > 0 {
		return s.returned[0]
	}
	return span{s.next, s.total}
}

// room returns how many workgroups of the lowest unstarted span could start now.
func (s *schedule) room() int {
	lowest := s.unstarted()
	free := max(s.capacity-s.running-s.parkedBelow(lowest.first), 0)
	return int(min(uint64(free), lowest.len()))
}

func (s *schedule) canStart() bool { return s.room() > 0 }

func (s *schedule) takeChunk(limit uint64) span {
	if s.oneByOne {
		limit = 1
	}
	chunk := s.unstarted()
	chunk.end = chunk.first + min(chunk.len(), limit)
	switch {
	case len(s.returned) == 0:
		s.next = chunk.end
	case chunk.end < s.returned[0].end:
		s.returned[0].first = chunk.end
	default:
		s.returned = slices.Delete(s.returned, 0, 1)
	}
	return chunk
}

func (s *schedule) parkedBelow(index uint64) int {
	n, _ := slices.BinarySearchFunc(s.parked, index, func(g *workgroup, index uint64) int {
		return cmp.Compare(g.index, index)
	})
	return n
}
