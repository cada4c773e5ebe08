package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/wave"
)

// lookAhead is the most instructions that one question examines. Beyond them,
// everything counts as live. It bounds what is spent on code that no wave reaches.
const lookAhead = 768

// liveness finds out which of a unit's results nothing will read.
type liveness struct {
	source ir.Source
	solved map[address]*live // where control can arrive from a branch

	unknowns []unknown
	position map[uint64]int32 // in unknowns
}

// address identifies the meaning of an instruction.
type address struct {
	pc   uint64
	mode ir.Mode
}

// unknown is an instruction whose live registers are being found.
type unknown struct {
	flow
	pc      uint64
	entered bool // a unit may start here
	live    live // before it
	after   [2]*live
}

// after returns what is live after an instruction.
func (a *liveness) after(in *ir.Instruction, mode ir.Mode) (l live) {
	next, known := successorsOf(in)
	if !known || writesMode(in) {
		return everythingLive
	}
	a.solve(next.all(), mode)
	for _, pc := range next.all() {
		l.merge(a.solved[address{pc, mode}])
	}
	for _, r := range wave.Watched {
		l.scalars.add(r)
	}
	return l
}

// solve finds the least sets for what is soon reachable from some addresses.
func (a *liveness) solve(from []uint64, mode ir.Mode) {
	whole := a.explore(from, mode)
	for i := range a.unknowns {
		u := &a.unknowns[i]
		for j, pc := range u.successors.all() {
			if at, ok := a.position[pc]; ok {
				u.after[j] = &a.unknowns[at].live
			} else if u.after[j] = a.solved[address{pc, mode}]; u.after[j] == nil {
				u.after[j] = &everythingLive
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for i := range slices.Backward(a.unknowns) {
			u := &a.unknowns[i]
			var l live
			for _, next := range u.after[:u.successors.count] {
				l.merge(next)
			}
			u.before(&l)
			changed, u.live = changed || l != u.live, l
		}
	}

	// Answers near the horizon are poor, and are better sought again from nearer.
	kept := a.unknowns
	if !whole {
		kept = kept[:lookAhead/2]
	}
	for i := range kept {
		if u := &kept[i]; u.entered {
			a.solved[address{u.pc, mode}] = new(u.live)
		}
	}
}

// explore lists the unsolved instructions breadth first. It reports whether it got to the end of them.
func (a *liveness) explore(from []uint64, mode ir.Mode) (whole bool) {
	clear(a.position)
	a.unknowns, whole = a.unknowns[:0], true
	visit := func(pc uint64, entered bool) {
		switch at, seen := a.position[pc]; {
		case seen:
			a.unknowns[at].entered = a.unknowns[at].entered || entered
		case a.solved[address{pc, mode}] != nil:
		case len(a.unknowns) == lookAhead:
			whole = false
		default:
			a.position[pc] = int32(len(a.unknowns))
			a.unknowns = slices.Grow(a.unknowns, 1)[:len(a.unknowns)+1]
			a.unknowns[len(a.unknowns)-1] = unknown{pc: pc, entered: entered}
		}
	}
	for _, pc := range from {
		visit(pc, true)
	}
	for i := 0; i < len(a.unknowns); i++ { //nolint:intrange // the list grows
		u := &a.unknowns[i]
		in, err := a.source.Fetch(u.pc, mode)
		if u.opaque = err != nil; u.opaque {
			continue
		}
		u.describe(in)
		next := u.successors
		for _, pc := range next.all() {
			visit(pc, endsUnit(in) || len(in.Accesses) > 0)
		}
	}
	return whole
}
