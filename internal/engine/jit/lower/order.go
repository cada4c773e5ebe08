package lower

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// All of a wave's lanes finish one access before any starts the next. Accesses that may conflict thus cannot share a
// phase, unless lanes have a space to themselves.

// memoryOrder is the accesses that have been placed so far, by space.
type memoryOrder [ir.Private + 1]struct{ loads, stores []footprint }

func (o *memoryOrder) reset() {
	for i := range o {
		o[i].loads, o[i].stores = o[i].loads[:0], o[i].stores[:0]
	}
}

// A footprint is the bytes that an access may touch.
type footprint struct {
	access       ref
	base, byWave ref       // the second is static. There are none if it may touch any of its space
	lanes        *ir.Table // each one's distance from their sum and the offset
	graph.Memory
}

// spaceOf returns the space that r accesses, if it does.
func (s *schedule) spaceOf(r ref) (space ir.Space, writes, ok bool) {
	var class graph.Class
	switch n := &s.Nodes[r]; n.Op {
	case ir.OpAccess:
		class, writes = s.Accesses[n.Imm].Class, s.Accesses[n.Imm].Kind != ir.Load
	case graph.OpLoad, graph.OpStore:
		class, writes = n.Memory().Class, n.Op == graph.OpStore
	default:
		return 0, false, false
	}
	return ir.Space(class), writes, class <= graph.Private
}

// footprintOf looks only into the LDS. Other threads could see the order of global stores that do not overlap.
func (s *schedule) footprintOf(r ref) footprint {
	n := &s.Nodes[r]
	if n.Op != ir.OpAccess || s.TableOf(n.Args[1]) == nil {
		return footprint{access: r}
	}
	f := footprint{access: r, base: n.Args[0], lanes: s.TableOf(n.Args[1]), Memory: s.Accesses[n.Imm].Memory}
	if f.Class != graph.Local || f.Shift != 0 {
		return footprint{access: r}
	}
	if s.OpOf(f.base) == ir.OpAdd && s.Static(s.Arg(f.base, 1)) {
		f.base, f.byWave = s.Arg(f.base, 0), s.Arg(f.base, 1)
	}
	return f
}

// mayOverlap reports false only if two footprints have no byte in common, in any wave.
func (s *schedule) mayOverlap(a, b *footprint) bool {
	if a.base == 0 || a.base != b.base {
		return true
	}
	first, second := s.lowerer.sorted(a.lanes), s.lowerer.sorted(b.lanes)
	for wave := range max(s.Waves, 1) {
		apart := int(s.InWave(b.byWave, wave)-s.InWave(a.byWave, wave)) + int(b.Offset) - int(a.Offset)
		if intersect(first, int(a.Size), second, int(b.Size), apart) {
			return true
		} else if a.byWave == b.byWave {
			break
		}
	}
	return false
}

// intersect compares two ascending lists of ranges, of which the second is moved by some distance.
func intersect(first []uint32, firstSize int, second []uint32, secondSize, apart int) bool {
	if int(first[len(first)-1])+firstSize <= int(second[0])+apart {
		return false
	}
	for len(first) > 0 && len(second) > 0 {
		switch x, y := int(first[0]), int(second[0])+apart; {
		case x+firstSize <= y:
			first = first[1:]
		case y+secondSize <= x:
			second = second[1:]
		default:
			return true
		}
	}
	return false
}

// sorted returns the entries of a table in ascending order.
func (l *Lowerer) sorted(t *ir.Table) []uint32 {
	if l.ascending[t] == nil {
		l.ascending[t] = slices.Sorted(slices.Values(t[:l.in.Lanes]))
	}
	return l.ascending[t]
}

// placeAccess returns the first phase from p on in which r is in order with the earlier accesses.
func (s *schedule) placeAccess(r ref, p phase) phase {
	space, writes, ok := s.spaceOf(r)
	if !ok {
		return p
	}
	o, own := &s.order[space], s.footprintOf(r)
	follow := func(earlier []footprint) {
		for i := range slices.Backward(earlier) {
			at := s.facts[earlier[i].access].phase
			if at.varies() && space != ir.Private {
				at++
			}
			if at > p && s.mayOverlap(&earlier[i], &own) {
				p = at.atLeast(s.forEachPart(r))
			}
		}
	}
	follow(o.stores)
	if !writes {
		o.loads = append(o.loads, own)
		return p
	}
	follow(o.loads)
	o.stores = append(o.stores, own)
	for i := range o.loads {
		if f := &s.facts[o.loads[i].access]; (f.deadline == 0 || p < f.deadline) && s.mayOverlap(&o.loads[i], &own) {
			f.deadline = max(p, 1)
		}
	}
	return p
}

// sinkLoads delays each load until a result is needed. GPU code loads long before that, to hide the latency, but
// the host would have to put the results aside meanwhile.
func (s *schedule) sinkLoads() {
	for _, r := range s.members {
		s.facts[r].firstUse = moment{phase: distant}
	}
	for _, r := range slices.Backward(s.members) {
		f := &s.facts[r]
		if s.OpOf(r) == ir.OpAccess && s.maySink(r) {
			s.sinkLoad(r)
		}
		at := f.moment
		if f.floating || s.OpOf(r) == ir.OpResult {
			at = f.firstUse
		}
		s.eachMemberArg(r, func(a ref) {
			needed := at
			if s.readsWhole(r, a) {
				needed = s.facts[a].moment
			}
			s.facts[a].firstUse = earlier(s.facts[a].firstUse, needed)
		})
	}
}

// maySink reports whether an access is a load that needs no vector, and so keeps none alive by waiting.
func (s *schedule) maySink(r ref) bool {
	n, f := &s.Nodes[r], &s.facts[r]
	space, writes, ok := s.spaceOf(r)
	return ok && !writes && space != ir.Private && !f.early && !f.byLane &&
		s.TableOf(n.Args[1]) != nil && n.Args[2] == graph.True
}

func (s *schedule) sinkLoad(r ref) {
	f := &s.facts[r]
	to := f.firstUse
	if to.phase == distant || !to.phase.varies() || f.deadline != 0 && to.phase >= f.deadline {
		return
	}
	f.moment = later(f.moment, to)
	for _, result := range s.lowerer.resultsOf(r) {
		s.facts[result].moment = f.moment
	}
}
