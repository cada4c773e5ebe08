package lower

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
)

// A whole is a varying value in memory, with all its lanes. That is how it passes from one loop to the next,
// and how it is read across lanes. A mask is stored as dwords of all ones or zeros.
type whole struct {
	block  graph.BlockID // in which it is valid
	dwords [2]graph.Place
	inHome bool // it is the register that the value is written to anyway
}

// temporaries hands out the room for wholes and matrices, below the frame's base. A temporary keeps its bytes for
// the whole graph, since the back end takes those with different numbers not to overlap.
type temporaries struct {
	all   []temporary
	bytes int // of them all, and of the routines, which have the first
}

type temporary struct {
	offset, bytes int
	until         phase // the first that does not need it
}

func (t *temporaries) reset() {
	for i := range t.all {
		t.all[i].until = 0
	}
}

// take returns the number of one that is free from one phase until another.
func (t *temporaries) take(bytes int, now, until phase) int {
	for i := range t.all {
		if old := &t.all[i]; old.bytes == bytes && old.until <= now {
			old.until = until
			return i
		}
	}
	t.bytes += bytes
	t.all = append(t.all, temporary{-t.bytes, bytes, until})
	return len(t.all) - 1
}

func (l *Lowerer) temporaryBytes() int { return 4 * l.in.Lanes }

// newWhole finds room for a node.
func (l *Lowerer) newWhole(r ref) *whole {
	w := &l.wholes[r]
	*w = whole{block: l.schedule.block}
	for i := range max(1, l.in.TypeOf(r).Bits()/32) {
		w.dwords[i] = l.roomFor(r, l.temporaryBytes())
	}
	return w
}

// roomFor returns some bytes that are a node's until its last use.
func (l *Lowerer) roomFor(r ref, bytes int) graph.Place {
	n := l.temporaries.take(bytes, l.phase, l.schedule.facts[r].lastUse.phase+1)
	return l.Field(graph.Frame, graph.TemporaryClass(n), 0, 0).Plus(l.temporaries.all[n].offset)
}

// planWholes finds room for the values of a loop that later phases need.
func (l *Lowerer) planWholes(steps []ref) {
	outlasts := func(r ref) bool {
		f := &l.schedule.facts[r]
		return l.in.Varies(r) && l.in.TypeOf(r) != ir.Void && !f.floating && f.phase == l.phase && f.lastUse.phase > l.phase
	}
	for _, r := range steps {
		if n := &l.in.Nodes[r]; n.Op == graph.OpSetVector && n.Args[1] == graph.True && outlasts(n.Args[0]) {
			l.wholes[n.Args[0]] = whole{block: l.schedule.block, dwords: [2]graph.Place{l.vectorHome(n.Imm)}, inHome: true}
		}
	}
	for _, r := range steps {
		if outlasts(r) && l.wholes[r].block != l.schedule.block {
			l.newWhole(r)
		}
	}
}

func (l *Lowerer) storeWhole(w *whole, x ref) {
	switch l.TypeOf(x) {
	case ir.B1:
		l.storeVector(l.partOf(w.dwords[0]), l.apply(ir.OpSelect, ir.B32, 0, l.Dword(-1), l.Dword(0), x))
	case ir.B32:
		l.storeVector(l.partOf(w.dwords[0]), x)
	default:
		l.storeVector(l.partOf(w.dwords[0]), l.Low(x))
		l.storeVector(l.partOf(w.dwords[1]), l.High(x))
	}
}

func (l *Lowerer) loadWhole(w *whole, t ir.Type) ref {
	x := l.loadVector(l.partOf(w.dwords[0]))
	switch t {
	case ir.B1:
		return l.Compare(ir.OpLessS, x, l.Dword(0))
	case ir.B64:
		return l.Pack(x, l.loadVector(l.partOf(w.dwords[1])))
	}
	return x
}

// wholeAt returns the place of the first lane of a varying dword or mask, which an earlier phase has completed.
func (l *Lowerer) wholeAt(x ref) graph.Place {
	switch n, w := &l.in.Nodes[x], &l.wholes[x]; {
	case n.Op == ir.OpVector:
		return l.vectorHome(n.Imm)
	case n.Op == ir.OpTable:
		return l.tableAt(l.in.TableOf(x))
	case w.block != l.schedule.block: // the block is unrolled, and has its parts in registers
		values := make([]ref, l.parts())
		for i := range values {
			values[i] = l.vectorOf(x, i)
		}
		defer l.atPart(l.part)
		l.newWhole(x)
		for part, value := range values {
			l.atPart(part)
			l.storeWhole(w, value)
		}
	}
	return l.wholes[x].dwords[0]
}

func (l *Lowerer) atPart(part int) { l.part = part }

// vectorOf returns any part of x, outside a loop.
func (l *Lowerer) vectorOf(x ref, part int) ref {
	if !l.schedule.unrolled {
		return l.loadVector(l.wholeAt(x).Plus(part * l.target.Bytes()))
	}
	defer l.atPart(l.part)
	l.part = part
	return l.vector(x)
}

// readLane returns a dword as it is in a uniform lane.
func (l *Lowerer) readLane(x, lane ref) ref {
	if !l.in.Varies(x) {
		return l.scalar(x)
	}
	if i, ok := l.Known(lane); ok && l.schedule.unrolled {
		return l.ReadLane(l.vectorOf(x, int(i)/l.Lanes), lane)
	}
	return l.Load(l.wholeAt(x).Indexed(l.Resize(lane, ir.B64), 2).Sized(4))
}
