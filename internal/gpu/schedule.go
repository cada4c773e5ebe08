package gpu

import (
	"cmp"
	"slices"
)

// span is the workgroups whose linear index is at least first, and below end.
type span struct{ first, end uint64 }

func (s span) len() uint64 { return s.end - s.first }

// turn is what a runner does next: go on with a parked workgroup, or start a batch.
type turn struct {
	parked *workgroup
	batch  span
	berth  int // of the workgroup, or of each in the batch
}

// schedule decides which workgroups of a dispatch run next. It knows nothing
// of threads or time.
//
// Whatever finishes on hardware must finish here. Hardware starts workgroups
// in order, as long as there is room. So a free slot goes to the lowest
// unstarted workgroup, and those above it, which batches may have started
// early, do not count against it.
type schedule struct {
	total    uint64
	capacity int  // resident workgroups
	singly   bool // no batches, so that none starts early and capacity is never passed

	// Resident workgroups have distinct numbers, which place their scratch.
	berths int   // that have been used
	vacant []int // the one used last, whose memory may be in the cache, on top

	next     uint64       // none from here on has been claimed
	returned []span       // claimed but never started, in order
	parked   []*workgroup // in order
	running  int          // turns under way

	sweep       span // the indices that the present sweep of the parked has yet to visit
	triedLowest bool // the last to be resumed was the lowest, and none has finished since
}

// limitTo lowers the occupancy, and then keeps the berths below that.
func (s *schedule) limitTo(berths int) {
	if berths < s.capacity && uint64(berths) < s.total {
		s.capacity, s.singly = berths, true
	}
}

func (s *schedule) takeBerth() (berth int) {
	if n := len(s.vacant) - 1; n >= 0 {
		berth, s.vacant = s.vacant[n], s.vacant[:n]
		return berth
	}
	s.berths++
	return s.berths - 1
}

// finished returns about how many workgroups have ended.
func (s *schedule) finished() uint64 {
	n := s.next - uint64(len(s.parked)+s.running)
	for _, r := range s.returned {
		n -= r.len()
	}
	return n
}

// claim begins a turn, if there is one to be had. A batch has at most limit
// workgroups. Parked workgroups go before new ones, unless widen is set.
func (s *schedule) claim(limit uint64, widen bool) (turn, bool) {
	var t turn
	switch {
	case (widen || len(s.parked) == 0) && s.canStart():
		t.batch, t.berth = s.takeBatch(limit), s.takeBerth()
	case len(s.parked) > 0:
		i := s.nextParked()
		t.parked, t.berth = s.parked[i], s.parked[i].berth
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
	if s.triedLowest = !s.triedLowest; s.triedLowest {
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
func (s *schedule) end(berth int, unfinished *workgroup) {
	s.running--
	if unfinished == nil {
		s.triedLowest, s.vacant = false, append(s.vacant, berth)
		return
	}
	unfinished.berth = berth
	s.parked = slices.Insert(s.parked, s.parkedBelow(unfinished.index), unfinished)
}

// giveBack returns the unstarted part of a batch.
func (s *schedule) giveBack(rest span) {
	if rest.len() > 0 {
		i, _ := slices.BinarySearchFunc(s.returned, rest.first, func(r span, first uint64) int { return cmp.Compare(r.first, first) })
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

func (s *schedule) takeBatch(limit uint64) span {
	if s.singly {
		limit = 1
	}
	batch := s.unstarted()
	batch.end = batch.first + min(batch.len(), limit)
	switch {
	case len(s.returned) == 0:
		s.next = batch.end
	case batch.end < s.returned[0].end:
		s.returned[0].first = batch.end
	default:
		s.returned = slices.Delete(s.returned, 0, 1)
	}
	return batch
}

func (s *schedule) parkedBelow(index uint64) int {
	n, _ := slices.BinarySearchFunc(s.parked, index, func(g *workgroup, index uint64) int { return cmp.Compare(g.index, index) })
	return n
}
