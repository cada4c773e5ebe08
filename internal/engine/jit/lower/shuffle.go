package lower

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A shufflePlan is how a shuffle by a table is done. The zero value knows no short way.
type shufflePlan struct {
	identity, inside bool // each lane stays, or stays in its part

	// Otherwise every part may have the same pattern, at these byte offsets from the first.
	windows *windows
	offsets *ir.Table
	first   int
}

// maxShufflePlans bounds those that are remembered. A matrix product asks for the same few again and again.
const maxShufflePlans = 4096

var noPlan shufflePlan

func (p *shufflePlan) isOneLoad() bool {
	return !p.inside && p.windows != nil && (p.windows.shared || p.windows.contiguous)
}

func (l *Lowerer) planOf(from ref) *shufflePlan {
	t := l.in.TableOf(from)
	if t == nil {
		return &noPlan
	}
	p := l.shuffles[t]
	if p == nil {
		p = l.newPlan(t)
		l.shuffles[t] = p
	}
	return p
}

func (l *Lowerer) newPlan(t *ir.Table) *shufflePlan {
	// Taking out the first lane lets many shuffles, as of a matrix product, share their offsets.
	from := func(lane int) int { return int(t[lane]) & (l.in.Lanes - 1) }
	p := &shufflePlan{identity: true, inside: true, offsets: new(ir.Table), first: 4 * from(0)}
	least := 0
	for lane := range l.in.Lanes {
		p.identity = p.identity && from(lane) == lane
		p.inside = p.inside && from(lane)/l.Lanes == lane/l.Lanes
		if lane%l.Lanes == 0 {
			least = min(least, 4*from(lane)-p.first)
		}
	}
	p.first += least
	for lane := range l.in.Lanes {
		p.offsets[lane] = uint32(4*from(lane) - p.first)
	}
	if l.isRegular(p.offsets) {
		p.windows = l.cover(new(l.patternIn(p.offsets, 0)), 1)
	}
	p.offsets = l.in.Entries(l.in.Tabulate(func(lane int) uint32 { return p.offsets[lane-lane%l.Lanes] }))
	return p
}

// shuffle gives each lane of the present part x as it is in any lane of the wave.
func (l *Lowerer) shuffle(x, from ref) ref {
	p, table := l.planOf(from), l.in.TableOf(from)
	switch {
	case p.identity:
		return l.vector(x)
	case p.inside:
		return l.permute(l.vector(x), l.vector(from))
	case p.windows != nil && (!l.schedule.unrolled || p.windows.shared):
		return l.loadWindows(l.nearby(l.startOf(l.wholeAt(x).Plus(p.first), p.offsets)), p.windows, graph.True)[0]
	case table != nil && l.lane == 0:
		return l.combine(l.allParts(x), func(i int) choice {
			lane := int(table[l.firstLane()+i]) & (l.in.Lanes - 1)
			return choice{lane / l.Lanes, lane % l.Lanes}
		})
	}

	lanes := l.And(l.vector(from), l.Dword(l.in.Lanes-1))
	if l.parts() > maxWindows {
		return l.masked(graph.OpGather, l.wholeAt(x).Indexed(l.Splat(lanes), 2), graph.True, 0)
	}
	var result ref
	for part, source := range l.allParts(x) {
		found := l.permute(source, lanes)
		if part > 0 {
			found = l.choose(l.Compare(ir.OpLessS, l.Dword(part*l.Lanes-1), lanes), found, result)
		}
		result = found
	}
	return result
}

func (l *Lowerer) allParts(x ref) []ref {
	parts := make([]ref, l.parts())
	for i := range parts {
		parts[i] = l.vectorOf(x, i)
	}
	return parts
}

// permute gives each lane x as it is in any lane of the same vector.
func (l *Lowerer) permute(x, from ref) ref {
	if t := l.TableOf(from); t != nil {
		return l.Pick(x, x, func(i int) int { return int(t[i]) % l.Lanes })
	}
	return l.Shuffle(x, from)
}

// nearby restates a place with no index and a short offset, if operands can broadcast. The host's front end
// limits a matrix product, and an FMA with such an address is half the work for it.
func (l *Lowerer) nearby(at graph.Place) graph.Place {
	const reach = 128 * 4 // of one byte, which counts dwords
	if !l.target.Broadcasts || at.Index == 0 {
		return at
	}
	middle := int(at.Offset)&^(2*reach-1) + reach
	at.Base = l.Plus(l.Add(at.Base, l.Shl(at.Index, int(at.Shift))), middle)
	return at.Indexed(0, 0).Plus(-middle)
}
