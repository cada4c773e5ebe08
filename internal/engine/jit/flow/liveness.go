package flow

import (
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// leastLookAhead is how many instructions any question may examine.
const leastLookAhead = 768

// Liveness finds out which registers nothing will read, and remembers its answers. It is safe for concurrent use,
// and the zero value knows nothing yet.
type Liveness struct {
	// LookAhead is the most instructions that one question examines, if that is more than the least. Beyond them,
	// everything counts as live. It bounds what is spent on code that no wave reaches.
	LookAhead int

	mu     sync.Mutex
	solved map[address]*Live // where control can arrive from a branch. An answer never changes
}

func (l *Liveness) lookAhead() int { return max(l.LookAhead, leastLookAhead) }

func (l *Liveness) at(a address) *Live {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.solved[a]
}

func (l *Liveness) add(a address, live *Live) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.solved == nil {
		l.solved = map[address]*Live{}
	}
	if l.solved[a] == nil {
		l.solved[a] = live
	}
}

// A Search is the storage for one question. It can be used again and again.
type Search struct {
	*Liveness
	Source   ir.Source
	mode     ir.Mode
	unknowns []unknown // with room for the look-ahead, so that they never move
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
	entered bool              // a block may start here
	live    Live              // before it

	// What follows it is either solved, or unknown.
	solved [2]*Live
	next   [2]*unknown
	idle   [2]bool // as in [successors]

	computed, changed int32 // when, in steps of the search
}

// After returns what is live after an instruction.
func (s *Search) After(in *ir.Instruction, mode ir.Mode) Live {
	next, known := successorsOf(in)
	if !known || WritesMode(in) {
		return everythingLive
	}
	return s.Before(mode, next.all()...)
}

// Before returns what is live at any of some addresses.
func (s *Search) Before(mode ir.Mode, pcs ...uint64) (l Live) {
	s.mode = mode
	s.solve(pcs)
	for _, pc := range pcs {
		l.merge(s.at(address{pc, mode}))
	}
	for _, r := range wave.Watched {
		l.Scalars.Add(r)
	}
	return l
}

// solve finds the least sets for what is soon reachable from some addresses.
func (s *Search) solve(from []uint64) {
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
		kept = kept[:s.lookAhead()/2]
	}
	for i := range kept {
		if u := &kept[i]; u.entered {
			s.add(address{s.pcs[i], s.mode}, new(u.live))
		}
	}
}

func (u *unknown) stale() bool {
	newer := func(next *unknown) bool { return next != nil && next.changed >= u.computed }
	return u.computed == 0 || slices.ContainsFunc(u.next[:], newer)
}

func (u *unknown) compute(now int32) {
	var l Live
	for i, after := range u.solved {
		if u.next[i] != nil {
			after = &u.next[i].live
		}
		switch {
		case after == nil:
		case u.idle[i]:
			l.mergeIdle(after)
		default:
			l.merge(after)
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
	if u.computed != 0 { // the sets must only grow, whichever masks they name
		l.merge(&u.live)
	}
	u.computed = now
	if !l.equal(&u.live) {
		u.live, u.changed = l, now
	}
}

// explore lists the unsolved instructions breadth first. It reports whether it got to the end of them.
func (s *Search) explore(from []uint64) (whole bool) {
	s.position.Reset()
	s.unknowns, s.pcs, whole = slices.Grow(s.unknowns[:0], s.lookAhead()), s.pcs[:0], true
	visit := func(pc uint64, entered bool) (*unknown, *Live) {
		if l := s.at(address{pc, s.mode}); l != nil {
			return nil, l
		}
		at, seen := s.position.Find(s.pcs, &pc, pc, 0, 0)
		if !seen {
			s.pcs = append(s.pcs, pc)
		}
		if int(at) >= s.lookAhead() {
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
		in, err := s.Source.Fetch(s.pcs[i], s.mode)
		if err != nil {
			continue
		}
		u := &s.unknowns[i]
		next, known := successorsOf(in)
		if !known || in.Indexes() || WritesMode(in) {
			continue
		}
		u.in, u.idle = in, next.idle
		if readsPC(in) {
			if run, target := followFarJump(s.Source, in, s.mode); run != nil {
				u.far, next.pcs[0] = run, target
			}
		}
		for j, pc := range next.all() {
			u.next[j], u.solved[j] = visit(pc, u.far != nil || EndsBlock(in) || WritesExec(in) || len(in.Accesses) > 0)
		}
	}
	return whole
}
