package lower

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// unrolledLanes is how many lanes an access takes without a loop, or in each round of one.
const unrolledLanes = 4

// laneAccess is an access that takes one lane at a time, in general registers.
type laneAccess struct {
	*graph.Access
	base     ref
	operands []laneValue // the offset, and then the data
	results  [ir.MaxAccess / 4]*whole
	used     bool
	offsets  *ir.Table // if they are constant
}

// laneValue is a uniform value, or else the place of a whole.
type laneValue struct {
	uniform ref
	graph.Place
}

// A lanePosition is a lane's number, as a value and a constant.
type lanePosition struct {
	index ref
	ahead int
}

func (p lanePosition) in(all graph.Place) graph.Place {
	return all.Indexed(p.index, 2).Plus(4 * p.ahead).Sized(4)
}

func (l *Lowerer) accessByLane(r ref) {
	n := &l.in.Nodes[r]
	a := &laneAccess{Access: &l.in.Accesses[n.Imm], base: l.scalar(n.Args[0]), offsets: l.in.TableOf(n.Args[1])}
	for _, x := range append([]ref{n.Args[1]}, a.Data...) {
		if l.in.Varies(x) {
			a.operands = append(a.operands, laneValue{Place: l.wholeAt(x)})
		} else {
			a.operands = append(a.operands, laneValue{uniform: l.scalar(x)})
		}
	}
	for d, result := range l.resultsOf(r) {
		a.results[d], a.used = l.newWhole(result), true
	}

	active := l.bitsOf(n.Args[2])
	switch lanes, known := l.Known(active); {
	case known && (bits.OnesCount64(lanes) <= unrolledLanes || l.isWorthUnrolling(a)):
		for ; lanes != 0; lanes &= lanes - 1 {
			l.accessLane(a, lanePosition{ahead: bits.TrailingZeros64(lanes)})
		}
	case known && lanes == l.in.EveryLane():
		l.eachLane(a)
	default:
		l.eachActiveLane(a, active)
	}
}

// isWorthUnrolling reports whether an access runs often, and would then need no arithmetic on addresses.
func (l *Lowerer) isWorthUnrolling(a *laneAccess) bool {
	return l.frequency() == graph.Often && a.offsets != nil && !a.Kind.Atomic() && len(l.Nodes) < maxStraightGraph
}

// bitsOf returns those of a mask that an earlier phase has completed.
func (l *Lowerer) bitsOf(mask ref) ref {
	switch n := &l.in.Nodes[mask]; {
	case n.Op == ir.OpLanes:
		return l.And(l.scalar(n.Args[0]), l.Const(ir.B64, l.in.EveryLane()))
	case !n.Varying:
		return l.OrZero(l.scalar(mask), l.Const(ir.B64, l.in.EveryLane()))
	}
	all := l.Qword(0)
	for part := range l.parts() {
		x := l.vectorOf(mask, part)
		if l.TypeOf(x) != ir.B1 {
			x = l.Compare(ir.OpLessS, x, l.Dword(0))
		}
		all = l.Or(all, l.Shl(l.Ballot(x), part*l.Lanes))
	}
	if l.schedule.sparse {
		return l.And(all, l.scalar(l.in.Blocks[l.schedule.block].Exec))
	}
	return all
}

// startLoop begins a loop with one phi.
func (l *Lowerer) startLoop(entry graph.Outlet, first ...ref) (header graph.BlockID, phi ref) {
	header = l.NewBlock()
	l.Connect(entry, header, first...)
	return header, l.NewPhi(l.TypeOf(first[0]), false) // the caller adds those of any further values
}

func (l *Lowerer) eachLane(a *laneAccess) {
	header, lane := l.startLoop(l.Jump(), l.Qword(0))
	for ahead := range unrolledLanes {
		l.accessLane(a, lanePosition{lane, ahead})
	}
	next := l.Plus(lane, unrolledLanes)
	again, done := l.Branch(l.Less(next, l.Qword(l.in.Lanes)))
	l.Connect(again, header, next)
	l.Continue(done)
}

func (l *Lowerer) eachActiveLane(a *laneAccess, active ref) {
	some, none := l.Branch(l.Not(l.IsZero(active)))
	header, left := l.startLoop(some, active)
	l.accessLane(a, lanePosition{index: l.Extend(l.Unary(ir.OpTrailingZeros, left))})
	rest := l.And(left, l.Plus(left, -1))
	again, done := l.Branch(l.Not(l.IsZero(rest)))
	l.Connect(again, header, rest)
	l.Continue(none, done)
}

func (l *Lowerer) accessLane(a *laneAccess, lane lanePosition) {
	dword := func(i int) ref {
		if v := &a.operands[i]; v.uniform != 0 {
			return v.uniform
		} else if i == 0 && a.offsets != nil && lane.index == 0 {
			return l.Dword(int(a.offsets[lane.ahead]))
		}
		return l.Load(lane.in(a.operands[i].Place))
	}
	// word returns some bytes of the data, from a dword on.
	word := func(first, size int) ref {
		if size == 8 {
			return l.Pack(dword(1+first), dword(2+first))
		}
		return dword(1 + first)
	}
	deliver := func(first int, x ref) {
		dwords := []ref{l.Low(x)}
		if l.TypeOf(x) == ir.B64 {
			dwords = append(dwords, l.High(x))
		}
		for i, dword := range dwords {
			if w := a.results[first+i]; w != nil {
				l.Store(lane.in(w.dwords[0]), dword)
			}
		}
	}

	at, size := graph.Place{Base: a.base, Index: l.Extend(dword(0)), Memory: a.Memory}, int(a.Size)
	switch {
	case a.Kind == ir.CompareSwap:
		deliver(0, l.atomic(a, at, word(0, size), word(size/4, size)))
	case a.Kind.Atomic():
		deliver(0, l.atomic(a, at, word(0, size), 0))
	case a.Indivisible && size == quadBytes && a.Kind == ir.Load:
		quad := l.Transfer(graph.OpLoadSplat, ir.B32, true, at.Sized(quadBytes), 0, 0)
		for d := range 4 {
			deliver(d, l.ReadLane(quad, l.Dword(d)))
		}
	case a.Indivisible && size == quadBytes:
		quad := l.blend(0b0011, l.Splat(word(0, 8)), l.Splat(word(2, 8)))
		l.Transfer(graph.OpStorePart, ir.Void, true, at, 0, quad)
	default:
		// Global dwords move in pairs, since another worker could see a word of 8 bytes torn.
		for done := 0; done < size; done += int(at.Size) {
			at.Size = uint8(min(size-done, 4))
			if a.Class == graph.Global && size-done >= 8 {
				at.Size = 8
			}
			if a.Kind == ir.Load {
				deliver(done/4, l.Load(at.Plus(done)))
			} else {
				l.Store(at.Plus(done), word(done/4, int(at.Size)))
			}
		}
	}
}

// atomic updates one word, and returns its old value.
func (l *Lowerer) atomic(a *laneAccess, at graph.Place, operand, expected ref) ref {
	t := l.TypeOf(operand)
	switch {
	case a.Class != graph.Global && a.Kind == ir.AtomicAdd && !a.used:
		l.Increase(at, operand)
		return operand
	case a.Class != graph.Global: // no other thread can see it
		old := l.Load(at)
		l.Store(at, l.updated(a.Kind, old, operand, expected))
		return old
	case a.Kind == ir.AtomicAdd:
		return l.Transfer(graph.OpFetchAdd, t, false, at, 0, operand)
	case a.Kind == ir.CompareSwap:
		return l.Transfer(graph.OpCompareSwap, t, false, at, expected, operand)
	}
	first := l.Load(at)
	header, old := l.startLoop(l.Jump(), first)
	found := l.Transfer(graph.OpCompareSwap, t, false, at, old, l.updated(a.Kind, old, operand, 0))
	again, done := l.Branch(l.Not(l.Equal(found, old)))
	l.Connect(again, header, found)
	l.Continue(done)
	return found
}

// updated returns the word that an atomic leaves in memory.
func (l *Lowerer) updated(kind ir.AccessKind, old, operand, expected ref) ref {
	switch kind {
	case ir.Swap:
		return operand
	case ir.CompareSwap:
		return l.Select(l.Equal(old, expected), operand, old)
	case ir.AtomicFAdd:
		return l.floatSum(old, operand)
	case ir.AtomicFAddFlushing:
		return l.flushed(l.floatSum(l.flushed(old), l.flushed(operand)))
	}
	return l.binary(kind.Op(), old, operand)
}

func (l *Lowerer) floatSum(x, y ref) ref {
	t := l.TypeOf(x)
	return l.uniformFloat(&graph.Node{Op: ir.OpFAdd, Type: t, Operand: t}, x, y, 0)
}

// flushed returns a zero of the same sign for a denormal.
func (l *Lowerer) flushed(x ref) ref {
	t, exponent := l.TypeOf(x), uint64(0xff)<<23
	if t == ir.B64 {
		exponent = 0x7ff << 52
	}
	return l.Select(l.IsZero(l.And(x, l.Const(t, exponent))), l.And(x, l.Const(t, ^(t.Ones()>>1))), x)
}
