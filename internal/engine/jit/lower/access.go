package lower

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// goesByLane reports whether any part of an access must, or it goes by columns.
func (l *Lowerer) goesByLane(n *graph.Node) bool {
	if l.columnsOf(n) != nil {
		return true
	}
	a := &l.in.Accesses[n.Imm]
	for part := range l.parts() {
		if l.planFor(a, l.patternOf(n, part), n.Args[2] == graph.True).transfer == byLane {
			return true
		} else if !l.schedule.straight || a.Kind == ir.Load && a.Size >= 4 {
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
	case t != nil && a.Shift == 0 && (l.schedule.straight || l.isRegular(t)):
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
	chosen := l.planFor(a, p, full)
	switch how, w := chosen.transfer, chosen.windows; {
	case mask == graph.False:
		dwords = slices.Repeat([]ref{l.Dword(0)}, a.Dwords())
	case a.Kind == ir.Store && how == byResizing:
		l.Transfer(graph.OpStoreLow, ir.Void, true, start, 0, l.Splat(dwords[0]))
	case a.Kind == ir.Store && how == byPieces:
		l.storePieces(laneAt, p, dwords)
	case a.Kind == ir.Store:
		l.storeWindows(start, w, mask, dwords)
	case full && p != nil && !a.Indivisible && l.overlapsEvenly(p, int(a.Size)):
		dwords = l.loadOverlapping(start, p, a.Dwords())
	case how == byResizing:
		dwords = []ref{l.packed(graph.OpWiden, uint64(a.Size), l.load(graph.OpLoadPart, start, 0), 0)}
	case how == byRows:
		dwords = l.loadRows(start, chosen.rows)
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
	return l.load(graph.OpLoadApart, at, offsets)
}

// loadPattern loads a dword for every lane.
func (l *Lowerer) loadPattern(at graph.Place, p *trace.Pattern) ref {
	switch chosen := l.planFor(&graph.Access{Memory: graph.Memory{Size: 4}}, p, true); chosen.transfer {
	case byWindows:
		return l.loadWindows(at, chosen.windows, graph.True)[0]
	case byRows:
		return l.loadRows(at, chosen.rows)[0]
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
	switch mask {
	case graph.False:
		return l.Dword(0)
	case graph.True:
		mask = 0
	}
	if data == 0 {
		return l.load(op, at, l.Splat(mask))
	}
	return l.Transfer(op, ir.Void, true, at, l.Splat(mask), l.Splat(data))
}

// A load is one of a vector.
type load struct {
	op ir.Op
	at graph.Place
	z  ref
}

// load adds one, unless the phase has its equal. Only in scratch can a store to the same bytes share a phase.
func (l *Lowerer) load(op ir.Op, at graph.Place, z ref) ref {
	key := load{op, at, z}
	if l.loads[key] == 0 || at.Class == graph.Private {
		l.loads[key] = l.Transfer(op, ir.B32, true, at, z, 0)
	}
	return l.loads[key]
}
