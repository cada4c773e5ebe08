package jit

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// phase numbers a stretch of a unit's code. Even phases are scalar and run
// once. Odd ones are loops that run once for each strip. A value passes from
// one phase to another through memory.
type phase int32

func (p phase) loops() bool { return p&1 != 0 }

// atLeast returns the first phase from p on that is a loop, or is not.
func (p phase) atLeast(loop bool) phase {
	if p.loops() != loop {
		return p + 1
	}
	return p
}

// atMost is like atLeast, but goes back.
func (p phase) atMost(loop bool) phase { return (p - 1).atLeast(loop) }

// moment orders the steps of a unit.
type moment struct {
	phase phase
	order int32
}

// A moment and a step fit in one word. There are at most two phases and six places in the order for each node.
const (
	refBits       = 20
	orderBits     = refBits + 3
	maxGraphNodes = 1 << refBits
)

func (m moment) compare(n moment) int {
	return cmp.Compare(int64(m.phase)<<32+int64(m.order), int64(n.phase)<<32+int64(n.order))
}

func later(m, n moment) moment {
	if m.compare(n) < 0 {
		return n
	}
	return m
}

// floats reports whether n is so cheap, and so sure to give the same value,
// that it is computed wherever it is used instead of being a step of its own.
func floats(n *node) bool {
	switch n.op {
	case ir.OpConst, ir.OpTable, ir.OpScalar, ir.OpVector, opWaveField, opFrameField, opSplat, ir.OpLanes, opStripOffset,
		ir.OpLow, ir.OpHigh:
		return true
	}
	return isLoad(n.op) && n.access == 0 || compares(n.op) && !n.varying
}

// inLoop reports whether n runs once for each strip.
func inLoop(n *node) bool { return n.op == ir.OpBallot || n.varying && n.op != ir.OpResult }

// readsWhole reports whether n needs its argument x in memory, every strip of it.
func (g *graph) readsWhole(n *node, x ref) bool {
	return x == n.args[0] && g.varies(x) && (isLoad(n.op) || n.op == opGather || n.op == opStripOffset)
}

func isGuard(op ir.Op) bool { return op == opGuard || op == opGuardNone || op == opGuardZero }

// schedule orders the nodes of a graph so that every guard precedes every effect.
type schedule struct {
	*graph
	steps []ref
	facts []nodeFacts // by node

	live  []ref
	reads []read // of each step in turn
	keys  []uint64
}

// A read is the use of a value by a step, or by a floating node that the step uses.
type read struct{ used, user ref }

type nodeFacts struct {
	moment
	users    int32
	early    bool // a guard needs it
	floating bool
	portable bool                       // it can be computed in any later phase at no cost
	sinkTo   phase                      // the first phase that needs it
	reads    struct{ first, end int32 } // of a step, in [schedule.reads]
}

func (s *schedule) writes(n *node) bool {
	return n.access != 0 && s.accesses[n.access].kind != ir.Load
}

func (s *schedule) hasEffect(n *node) bool {
	return s.writes(n) || n.op == opPrefetch || n.op == opExit ||
		n.op == opSetScalar || n.op == opSetVector || n.op == opSetPC
}

// arrange schedules g, whose last node is the exit.
func (s *schedule) arrange(g *graph) {
	s.graph, s.steps, s.reads, s.facts = g, s.steps[:0], s.reads[:0], resized(s.facts, len(g.nodes))

	s.markLive()
	live := s.live
	s.placeEarliest(live)
	s.sink(live)
	s.foldLoads(live)
	for _, r := range live {
		if f := &s.facts[r]; !f.floating {
			s.steps, f.reads.first = append(s.steps, r), int32(len(s.reads))
			s.listReads(r)
			f.reads.end = int32(len(s.reads))
		}
	}
	s.sortSteps()
	s.blockChains()
	s.delayRegisterWrites()
	s.sortSteps()
}

// sortSteps sorts plain numbers, which is several times as fast as comparing facts.
func (s *schedule) sortSteps() {
	s.keys = s.keys[:0]
	for _, r := range s.steps {
		at := &s.facts[r].moment
		s.keys = append(s.keys, (uint64(at.phase)<<orderBits|uint64(at.order))<<refBits|uint64(r))
	}
	slices.Sort(s.keys)
	for i, key := range s.keys {
		s.steps[i] = ref(key % maxGraphNodes)
	}
}

// markLive lists the nodes that matter, in order.
func (s *schedule) markLive() {
	live := s.live[:0]
	for r := ref(len(s.nodes) - 1); r > 0; r-- {
		n, f := &s.nodes[r], &s.facts[r]
		f.early = f.early || isGuard(n.op)
		if f.users == 0 && !f.early && !s.hasEffect(n) {
			continue
		}
		f.floating = floats(n)
		live = append(live, r)
		s.eachArg(r, func(a ref) {
			s.facts[a].users++
			s.facts[a].early = s.facts[a].early || f.early
		})
	}
	slices.Reverse(live)
	s.live = live
}

// ready returns the first phase in which the arguments of r are at hand.
func (s *schedule) ready(r ref) phase {
	n := &s.nodes[r]
	if n.op == ir.OpVector || n.op == ir.OpTable {
		return -1 // all strips are there from the start
	}
	p := phase(0)
	s.eachArg(r, func(a ref) {
		// A scalar from a loop, and a vector in memory, are complete only when the loop ends.
		if at := s.facts[a].phase; s.opOf(a) == ir.OpBallot || s.readsWhole(n, a) {
			p = max(p, at+1)
		} else {
			p = max(p, at)
		}
	})
	return p.atLeast(inLoop(n))
}

// placeEarliest puts the guards and what they need as early as they can go,
// and everything else as early as it can go after them.
func (s *schedule) placeEarliest(live []ref) {
	var floor, end phase
	var order memoryOrder
	for _, early := range []bool{true, false} {
		for i, r := range live {
			n, f := &s.nodes[r], &s.facts[r]
			if f.early != early {
				continue
			}
			f.phase, f.order = s.ready(r), 2*int32(r)
			if early {
				floor = max(floor, f.phase.atLeast(false))
				continue
			}
			f.order += 2 * int32(len(s.nodes))
			if !f.floating {
				f.phase = max(f.phase, floor).atLeast(inLoop(n))
			}
			if n.access != 0 {
				f.phase = s.placeAccess(live[i:], f.phase, &order)
			}
			end = max(end, f.phase)
		}
	}
	s.facts[len(s.facts)-1].phase = end.atLeast(false)
}

// memoryOrder holds, by space, the latest phases that load and store.
type memoryOrder [ir.Private + 1]struct {
	load, store phase
	storer      int32 // the access
}

// placeAccess keeps the first of some nodes in order with other accesses to
// its space. All of a wave's lanes finish one access before any starts the
// next, so conflicting accesses cannot share a loop, unless lanes have a space
// to themselves.
func (s *schedule) placeAccess(rest []ref, p phase, order *memoryOrder) phase {
	n := &s.nodes[rest[0]]
	space := s.accesses[n.access].space
	o := &order[space]
	if isStore(n.op) && o.storer == n.access {
		return o.store
	}
	conflict := o.store
	if s.writes(n) {
		conflict = max(conflict, o.load)
	}
	if conflict.loops() && space != ir.Private {
		conflict++
	}
	p = max(p, conflict).atLeast(inLoop(n))
	if !s.writes(n) {
		o.load = max(o.load, p)
		return p
	}
	// The stores of one access share a loop, so that lanes land in order.
	for _, r := range rest {
		if !isStore(s.opOf(r)) || s.nodes[r].access != n.access {
			break
		}
		p = max(p, s.ready(r))
	}
	o.store, o.storer = p, n.access
	return p
}

// sink delays arithmetic until it is needed, to spare a trip through memory.
// That on vectors moves only if none of its arguments would make the trip instead.
func (s *schedule) sink(live []ref) {
	const distant = 1 << 30
	for _, r := range live {
		n, f := &s.nodes[r], &s.facts[r]
		f.sinkTo, f.portable = distant, n.typ != ir.Void && n.access == 0 && n.op != ir.OpResult && n.op != ir.OpBallot
		if n.varying {
			s.eachArg(r, func(a ref) { f.portable = f.portable && (s.facts[a].portable || !s.varies(a)) })
		}
	}
	for _, r := range slices.Backward(live) {
		n, f := &s.nodes[r], &s.facts[r]
		needed := f.sinkTo
		if !f.floating {
			if f.portable {
				f.phase = max(f.phase, needed.atMost(n.varying))
			}
			needed = f.phase
		}
		s.eachArg(r, func(a ref) {
			by := needed
			if s.readsWhole(n, a) {
				by = needed.atMost(true) - 1
			}
			s.facts[a].sinkTo = min(s.facts[a].sinkTo, by)
		})
	}
}

// foldLoads lets a load that is used once be its user's memory operand.
func (s *schedule) foldLoads(live []ref) {
	for _, user := range live {
		s.eachArg(user, func(r ref) {
			n, f, u := &s.nodes[r], &s.facts[r], &s.facts[user]
			// Only in scratch can a store come between the two.
			if isLoad(n.op) && n.args[2] == 0 && f.users == 1 && !u.floating && f.phase == u.phase &&
				s.accesses[n.access].space != ir.Private {
				f.floating = true
			}
		})
	}
}

func (s *schedule) listReads(user ref) {
	s.eachArg(user, func(used ref) {
		s.reads = append(s.reads, read{used, user})
		if s.facts[used].floating {
			s.listReads(used)
		}
	})
}

// eachUse visits what the step r reads, and what the floating ones of those read.
func (s *schedule) eachUse(r ref, visit func(used, user ref)) {
	for _, u := range s.reads[s.facts[r].reads.first:s.facts[r].reads.end] {
		visit(u.used, u.user)
	}
}

// delayRegisterWrites puts each write right after its value, or else after
// the last use of what it overwrites.
func (s *schedule) delayRegisterWrites() {
	var scalars [wave.NumScalars]moment
	var vectors [wave.NumVectors]moment
	for _, r := range s.steps {
		at := s.facts[r].moment
		s.eachUse(r, func(used, user ref) {
			n, free := &s.nodes[used], at
			if n.op != ir.OpScalar && n.op != ir.OpVector {
				return
			}
			if n.varying != at.phase.loops() || s.readsWhole(&s.nodes[user], used) {
				free = moment{phase: (at.phase + 1).atLeast(n.varying)}
			}
			if n.varying {
				vectors[n.imm] = later(vectors[n.imm], free)
				return
			}
			for i := range uint64(n.typ.Bits() / 32) {
				scalars[n.imm+i] = later(scalars[n.imm+i], free)
			}
		})
	}

	exit := &s.facts[len(s.facts)-1]
	for _, r := range s.steps {
		n, f := &s.nodes[r], &s.facts[r]
		if n.op != opSetScalar && n.op != opSetVector {
			continue
		}
		f.moment = later(moment{f.phase, 2 * int32(len(s.nodes))}, s.facts[n.args[0]].moment)
		if n.varying {
			f.moment = later(f.moment, vectors[n.imm])
		} else {
			for i := range uint64(n.operand.Bits() / 32) {
				f.moment = later(f.moment, scalars[n.imm+i])
			}
		}
		f.order++
		exit.phase = max(exit.phase, f.phase.atLeast(false))
	}
}
