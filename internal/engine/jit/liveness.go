package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// lookAhead is the most instructions that one question examines. Beyond them,
// everything counts as live. It bounds what is spent on code that no wave reaches.
const lookAhead = 768

// liveness finds out which of a unit's results nothing will read.
type liveness struct {
	source ir.Source
	solved map[address]*live // where control can arrive from a branch
}

// search is a worker's storage for one question.
type search struct {
	*liveness
	mode     ir.Mode
	unknowns []unknown // with room for lookAhead, so that they never move
	pcs      []uint64  // of the same
	position ir.Index[uint64]
}

// address identifies the meaning of an instruction.
type address struct {
	pc   uint64
	mode ir.Mode
}

// unknown is an instruction whose live registers are being found.
type unknown struct {
	in      *ir.Instruction   // nil if any register may be read by it or after it
	far     []*ir.Instruction // it and the rest of a far jump, if it starts one
	entered bool              // a unit may start here
	live    live              // before it

	// What follows it is either solved, or unknown.
	solved [2]*live
	next   [2]*unknown

	computed, changed int32 // when, in steps of the search
}

// after returns what is live after an instruction.
func (s *search) after(a *liveness, in *ir.Instruction, mode ir.Mode) (l live) {
	next, known := successorsOf(in)
	if !known || writesMode(in) {
		return everythingLive
	}
	s.liveness, s.mode = a, mode
	s.solve(next.all())
	for _, pc := range next.all() {
		l.merge(s.solved[address{pc, mode}])
	}
	for _, r := range wave.Watched {
		l.scalars.add(r)
	}
	return l
}

// solve finds the least sets for what is soon reachable from some addresses.
func (s *search) solve(from []uint64) {
	whole := s.explore(from)
	for now, before := int32(0), int32(-1); now != before; {
		before = now
		for i := range slices.Backward(s.unknowns) {
			if u := &s.unknowns[i]; u.stale() {
				now++
				u.compute(now)
			}
		}
	}

	// Answers near the horizon are poor, and are better sought again from nearer.
	kept := s.unknowns
	if !whole {
		kept = kept[:lookAhead/2]
	}
	for i := range kept {
		if u := &kept[i]; u.entered {
			s.solved[address{s.pcs[i], s.mode}] = new(u.live)
		}
	}
}

func (u *unknown) stale() bool {
	newer := func(next *unknown) bool { return next != nil && next.changed >= u.computed }
	return u.computed == 0 || slices.ContainsFunc(u.next[:], newer)
}

func (u *unknown) compute(now int32) {
	var l live
	for i, next := range u.next {
		if next != nil {
			l.merge(&next.live)
		} else if u.solved[i] != nil {
			l.merge(u.solved[i])
		}
	}
	switch {
	case u.far != nil:
		for _, in := range slices.Backward(u.far) {
			l.rewind(in)
		}
	case u.in != nil:
		l.rewind(u.in)
	default:
		l = everythingLive
	}
	u.computed = now
	if l != u.live {
		u.live, u.changed = l, now
	}
}

// explore lists the unsolved instructions breadth first. It reports whether it got to the end of them.
func (s *search) explore(from []uint64) (whole bool) {
	s.position.Reset()
	s.unknowns, s.pcs, whole = slices.Grow(s.unknowns[:0], lookAhead), s.pcs[:0], true
	visit := func(pc uint64, entered bool) (*unknown, *live) {
		if l := s.solved[address{pc, s.mode}]; l != nil {
			return nil, l
		}
		at, seen := s.position.Find(s.pcs, &pc, pc, 0, 0)
		if !seen {
			s.pcs = append(s.pcs, pc)
		}
		if at >= lookAhead {
			whole = false
			return nil, &everythingLive
		} else if !seen {
			s.unknowns = append(s.unknowns, unknown{})
		}
		u := &s.unknowns[at]
		u.entered = u.entered || entered
		return u, nil
	}
	for _, pc := range from {
		visit(pc, true)
	}
	for i := 0; i < len(s.unknowns); i++ { //nolint:intrange // the list grows
		in, err := s.source.Fetch(s.pcs[i], s.mode)
		if err != nil {
			continue
		}
		u := &s.unknowns[i]
		next, known := successorsOf(in)
		if !known || in.Indexes() || writesMode(in) {
			continue
		}
		u.in = in
		if readsPC(in) {
			if run, target := followFarJump(s.source, in, s.mode); run != nil {
				u.far, next.pcs[0] = run, target
			}
		}
		for j, pc := range next.all() {
			u.next[j], u.solved[j] = visit(pc, u.far != nil || endsUnit(in) || len(in.Accesses) > 0)
		}
	}
	return whole
}
