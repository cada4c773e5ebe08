package lower

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// A transfer is a way for an access to move its data.
type transfer uint8

const (
	byLane    transfer = iota // in general registers, in a phase of its own
	byWindows                 // with whole vectors and picks
	byPieces                  // with one vector instruction for each lane
	byOffsets                 // with one host operation, for a dword at a constant offset in each lane
	byGather
	byResizing // with bytes or words that lie side by side
	byRuns     // with those that lie close together
)

// quadBytes is the most that a host moves at once, if it is aligned.
const quadBytes = 16

// transferFor picks the fastest that suits an access. The pattern is that of its lanes, if it is known.
func (l *Lowerer) transferFor(a *graph.Access, p *trace.Pattern, full bool) (transfer, *windows) {
	size := int(a.Size)
	var w *windows
	if p != nil && size >= 4 && (full || l.isDisjoint(p, size)) {
		w = l.cover(p, a.Dwords())
	}
	switch packed := full && p != nil && *p == l.linearPattern(size); {
	case a.Kind.Atomic(), a.Kind == ir.Load && a.Indivisible:
	case size < 4 && packed:
		return byResizing, nil
	case size < 4 && a.Kind == ir.Load && full && p != nil && l.runsFor(p, size) != nil:
		return byRuns, nil
	case size < 4:
	case a.Kind == ir.Load:
		switch inPieces := full && (size > 4 || p != nil || !l.target.Broadcasts); {
		case w != nil && (!inPieces || w.cost(l.target) <= l.piecesCost(a.Dwords())):
			return byWindows, w
		case inPieces && size == 4 && p != nil:
			return byOffsets, nil
		case inPieces:
			return byPieces, nil
		}
		return byGather, nil
	case size == quadBytes && full && (w == nil || !l.target.Masks):
		return byPieces, nil
	case a.Indivisible && !full && !l.target.Masks: // a masked store may then go by the dword
	case w != nil && (!full || w.isDense(l.Lanes) || l.target.Masks):
		return byWindows, w
	}
	return byLane, nil
}

// goesByLane reports whether any part of an access must.
func (l *Lowerer) goesByLane(n *graph.Node) bool {
	a := &l.in.Accesses[n.Imm]
	for part := range l.parts() {
		if t, _ := l.transferFor(a, l.patternOf(n, part), n.Args[2] == graph.True); t == byLane {
			return true
		} else if !l.schedule.unrolled || a.Kind == ir.Load && a.Size >= 4 {
			break
		}
	}
	return false
}

func (l *Lowerer) linearPattern(stride int) (p trace.Pattern) {
	for i := range l.Lanes {
		p[i] = int32(i * stride)
	}
	return p
}

// isDisjoint reports whether the lanes of a pattern rise, and do not overlap.
func (l *Lowerer) isDisjoint(p *trace.Pattern, size int) bool {
	for i := 1; i < l.Lanes; i++ {
		if int(p[i]-p[i-1]) < size {
			return false
		}
	}
	return true
}

// patternIn returns how the lanes of one part of a table lie.
func (l *Lowerer) patternIn(t *ir.Table, part int) (p trace.Pattern) {
	lanes := t[part*l.Lanes:][:l.Lanes]
	for i, offset := range lanes {
		p[i] = int32(offset - lanes[0])
	}
	return p
}

// isRegular reports whether all parts of a table have one pattern.
func (l *Lowerer) isRegular(t *ir.Table) bool {
	for lane := l.Lanes; lane < l.in.Lanes; lane++ {
		if i := lane % l.Lanes; t[lane]-t[lane-i] != t[i]-t[0] {
			return false
		}
	}
	return true
}

// patternOf returns how the lanes of one part of an access lie, or nil if that is not known.
func (l *Lowerer) patternOf(n *graph.Node, part int) *trace.Pattern {
	a := &l.in.Accesses[n.Imm]
	switch t := l.in.TableOf(n.Args[1]); {
	case !l.in.Varies(n.Args[1]):
		return new(trace.Pattern)
	case t != nil && a.Shift == 0 && (l.schedule.unrolled || l.isRegular(t)):
		return new(l.patternIn(t, part))
	}
	return a.Rows
}

// startOf returns the place of the first lane of the present part, given a table of every lane's offset.
func (l *Lowerer) startOf(at graph.Place, t *ir.Table) graph.Place {
	step, linear := int(t[l.Lanes])-int(t[0]), true
	for part := range l.parts() {
		linear = linear && int(t[part*l.Lanes]) == int(t[0])+part*step
	}
	switch stride := step / l.Lanes; {
	case l.lane == 0 || linear && step == 0:
		return at.Plus(int(t[l.firstLane()]))
	case !linear || step < 0 || step%l.Lanes != 0:
		return at.Indexed(l.Extend(l.Load(l.partOf(l.tableAt(t)).Sized(4))), 0)
	case stride <= 8 && stride&(stride-1) == 0:
		return at.Plus(int(t[l.firstLane()])).Indexed(l.lane, bits.TrailingZeros(uint(stride)))
	default:
		return at.Plus(int(t[l.firstLane()])).Indexed(l.Times(l.lane, stride), 0)
	}
}

// access lowers the present part of one.
func (l *Lowerer) access(r ref) {
	n := &l.in.Nodes[r]
	a, mask := &l.in.Accesses[n.Imm], l.vector(n.Args[2])
	at := graph.Place{Base: l.scalar(n.Args[0]), Memory: a.Memory}
	laneAt := func(i int) graph.Place {
		return at.Indexed(l.Extend(l.ReadLane(l.vector(n.Args[1]), l.Dword(i))), int(a.Shift))
	}

	p, start := l.patternOf(n, l.part), at
	if t := l.in.TableOf(n.Args[1]); p != nil && t != nil {
		start = l.startOf(at, t)
	} else if p != nil {
		start = laneAt(0)
	}
	if p != nil {
		laneAt = func(i int) graph.Place { return start.Plus(int(p[i])) }
	}

	var dwords []ref
	for _, x := range a.Data {
		dwords = append(dwords, l.vector(x))
	}
	full := n.Args[2] == graph.True || a.Kind == ir.Load && mask == graph.True
	switch how, w := l.transferFor(a, p, full); {
	case mask == graph.False:
		dwords = slices.Repeat([]ref{l.Dword(0)}, a.Dwords())
	case a.Kind == ir.Store && how == byResizing:
		l.Transfer(graph.OpStoreLow, ir.Void, true, start, 0, l.Splat(dwords[0]))
	case a.Kind == ir.Store && how == byPieces:
		l.storeQuads(laneAt, p, dwords)
	case a.Kind == ir.Store:
		l.storeWindows(start, w, mask, dwords)
	case full && p != nil && l.overlapsEvenly(p, int(a.Size)):
		dwords = l.loadOverlapping(start, p, a.Dwords())
	case how == byResizing:
		dwords = []ref{l.packed(graph.OpWiden, uint64(a.Size), l.Transfer(graph.OpLoadPart, ir.B32, true, start, 0, 0), 0)}
	case how == byRuns:
		dwords = []ref{l.loadRuns(start, l.runsFor(p, int(a.Size)))}
	case how == byWindows:
		dwords = l.loadWindows(start, w, mask)
	case how == byOffsets:
		dwords = []ref{l.loadApart(start, p)}
	case how == byPieces:
		dwords = l.loadPieces(laneAt, a.Dwords())
	default:
		at.Index = l.Splat(l.vector(n.Args[1]))
		for d := range a.Dwords() {
			dwords = append(dwords, l.masked(graph.OpGather, at.Plus(4*d), mask, 0))
		}
	}
	for d, result := range l.resultsOf(r) {
		l.set(result, dwords[d])
	}
}

func (l *Lowerer) loadApart(at graph.Place, p *trace.Pattern) ref {
	offsets := l.Table(l.Tabulate(func(lane int) uint32 { return uint32(p[lane]) }))
	return l.Transfer(graph.OpLoadApart, ir.B32, true, at, offsets, 0)
}

// loadPattern loads a dword for every lane.
func (l *Lowerer) loadPattern(at graph.Place, p *trace.Pattern) ref {
	if how, w := l.transferFor(&graph.Access{Memory: graph.Memory{Size: 4}}, p, true); how == byWindows {
		return l.loadWindows(at, w, graph.True)[0]
	}
	return l.loadApart(at, p)
}

// resultsOf yields those results of an access that are used, which follow it in the graph.
func (l *Lowerer) resultsOf(access ref) func(yield func(int, ref) bool) {
	return func(yield func(int, ref) bool) {
		for r := access + 1; int(r) < len(l.in.Nodes) && l.in.OpOf(r) == ir.OpResult; r++ {
			if l.live[r] && !yield(int(l.in.Nodes[r].Imm), r) {
				return
			}
		}
	}
}

// masked adds a vector load, or a store of some data, that touches only the lanes of a mask.
func (l *Lowerer) masked(op ir.Op, at graph.Place, mask, data ref) ref {
	t := ir.B32
	if data != 0 {
		t = ir.Void
	}
	switch mask {
	case graph.False:
		return l.Dword(0)
	case graph.True:
		mask = 0
	}
	return l.Transfer(op, t, true, at, l.Splat(mask), l.Splat(data))
}
