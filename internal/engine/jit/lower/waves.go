package lower

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A region is the code of one wave, which ends by starting the next. Without barriers, all waves use one
// vector file in turn.
//
// With barriers, the waves of a workgroup form a ring of coroutines. Each runs until its next barrier, notes
// where it will go on, and switches to the next. By the time its turn comes again, all the others have
// arrived, so nothing needs to be counted.

func (l *Lowerer) header(offset, size uintptr, class graph.Class) graph.Place {
	return l.Field(graph.Frame, class, offset, size)
}

func (l *Lowerer) record(offset, size uintptr, class graph.Class) graph.Place {
	return l.Field(graph.VectorFile, class, frame.RecordOffset+offset, size)
}

// counter returns a dword of the header.
func (l *Lowerer) counter(offset uintptr) graph.Place { return l.header(offset, 4, graph.Control) }

// groupField returns the place of what an [graph.OpGroupID] reads.
func (l *Lowerer) groupField(dimension int, class graph.Class) graph.Place {
	offset := unsafe.Offsetof(wave.Group{}.ID) + 4*uintptr(dimension)
	if dimension == graph.GroupIndex {
		offset = unsafe.Offsetof(wave.Group{}.Index)
	}
	return l.header(unsafe.Offsetof(frame.Header{}.Group)+offset, 4, class)
}

func (l *Lowerer) increase(at graph.Place, by int) ref {
	sum := l.Plus(l.Load(at), by)
	l.Store(at, sum)
	return sum
}

// startWave is the entry. A wave that has ended comes back here for each turn that its workgroup still takes.
func (l *Lowerer) startWave() {
	l.waveNumber = l.Load(l.record(unsafe.Offsetof(frame.Record{}.Index), 4, graph.Constant))
	if l.result.Barriers {
		own := l.record(unsafe.Offsetof(frame.Record{}.Serial), 4, graph.Control)
		serial := l.Load(l.counter(unsafe.Offsetof(frame.Header{}.Serial)))
		ended, fresh := l.Branch(l.Equal(l.Load(own), serial))
		l.Continue(ended)
		l.switchTo(l.nextWave())
		l.Continue(fresh)
		l.Store(own, serial)
	}
	l.resetPolls()
}

func (l *Lowerer) resetPolls() {
	if l.in.Polls {
		l.Store(l.header(unsafe.Offsetof(frame.Header{}.Polls), 8, graph.Control), l.Qword(wave.PollLimit))
	}
}

func (l *Lowerer) nextWave() ref {
	return l.Load(l.record(unsafe.Offsetof(frame.Record{}.Next), 8, graph.Control))
}

func (l *Lowerer) switchTo(file ref) (resumed graph.Outlet) {
	l.Store(l.header(unsafe.Offsetof(frame.Header{}.Current), 8, graph.Kept), file)
	resumed, _ = l.Finish(graph.Switch, file, 0)
	return resumed
}

func (l *Lowerer) noteExit(exit frame.Word) {
	l.Store(l.record(unsafe.Offsetof(frame.Record{}.Exit), 4, graph.Kept), l.Dword(int(exit)))
}

func (l *Lowerer) barrier(exit frame.Word) (resumed graph.Outlet) {
	l.noteExit(exit)
	l.resetPolls()
	return l.switchTo(l.nextWave())
}

// endWave goes on with the next wave, or else with the next workgroup.
func (l *Lowerer) endWave() {
	waves := l.counter(unsafe.Offsetof(frame.Header{}.Waves))
	if !l.result.Barriers {
		number := l.record(unsafe.Offsetof(frame.Record{}.Index), 4, graph.Control)
		next := l.Plus(l.Load(number), 1)
		more, last := l.Branch(l.Less(next, l.Load(waves)))
		l.Continue(more)
		l.Store(number, next)
		l.Finish(graph.Restart, 0, 0)

		l.Continue(last)
		l.nextGroup()
		l.Store(number, l.Dword(0))
		l.toPrologue()
		return
	}

	l.noteExit(l.endExit)
	live := l.counter(unsafe.Offsetof(frame.Header{}.Live))
	last, more := l.Branch(l.IsZero(l.increase(live, -1)))
	l.Continue(more)
	l.switchTo(l.nextWave())

	l.Continue(last)
	l.nextGroup()
	l.Store(live, l.Load(waves))
	l.increase(l.counter(unsafe.Offsetof(frame.Header{}.Serial)), 1)
	l.toPrologue()
}

// toPrologue makes the present wave go on from the entry, once the prologue has run and its turn has come.
func (l *Lowerer) toPrologue() {
	prologue := l.Load(l.header(unsafe.Offsetof(frame.Header{}.Prologue), 8, graph.Control))
	entry := l.Load(l.header(unsafe.Offsetof(frame.Header{}.Entry), 8, graph.Control))
	l.Store(l.record(unsafe.Offsetof(frame.Record{}.Resume), 8, graph.Kept), entry)
	l.Finish(graph.GoTo, prologue, 0)
}

// Prologue fills out with the code that works out what the waves of a workgroup share, for the region that was
// lowered last. It then resumes the first wave. Go enters the region by it, since other workgroups may have
// run in the same frame meanwhile.
func (l *Lowerer) Prologue(out *graph.Graph) {
	end := l.EndWord
	out.Reset(graph.HostVectors, l.Lanes, l.FirstWord)
	out.EndWord, out.Waves = end, l.in.Waves
	l.Graph, l.inPrologue = out, true
	clear(l.scalars)
	l.NewBlock()
	for _, p := range l.shared {
		x := l.scalar(p.Value)
		if l.TypeOf(x) == ir.B1 {
			x = l.OneIf(x)
		}
		l.Store(l.WordAt(p.Word, graph.Kept).Sized(int(l.TypeOf(x).Bits()/8)), x)
	}
	first := l.Load(l.header(unsafe.Offsetof(frame.Header{}.First), 8, graph.Control))
	l.Store(l.header(unsafe.Offsetof(frame.Header{}.Current), 8, graph.Kept), first)
	l.Finish(graph.Resume, first, 0)
}

// nextGroup advances the workgroup's id, or leaves if no other may start.
func (l *Lowerer) nextGroup() {
	following := l.counter(unsafe.Offsetof(frame.Header{}.Following))
	reserve := l.Load(l.header(unsafe.Offsetof(frame.Header{}.Reserve), 8, graph.Control))
	fuel := l.Pin(graph.Node{Op: graph.OpFuel, Type: ir.B64})
	for _, condition := range []ref{l.Not(l.IsZero(l.Load(following))), l.Compare(ir.OpLessS, reserve, fuel)} {
		l.Pin(graph.Node{Op: graph.OpGuard, Imm: uint64(l.endExit), Args: [4]ref{condition}})
	}
	l.increase(following, -1)
	l.increase(l.groupField(graph.GroupIndex, graph.Control), 1)

	var done []graph.Outlet
	for dimension := range 2 {
		id := l.groupField(dimension, graph.Control)
		groups := l.counter(unsafe.Offsetof(frame.Header{}.Groups) + 4*uintptr(dimension))
		within, wraps := l.Branch(l.Less(l.increase(id, 1), l.Load(groups)))
		done = append(done, within)
		l.Continue(wraps)
		l.Store(id, l.Dword(0))
	}
	l.increase(l.groupField(2, graph.Control), 1)
	l.Continue(append(done, l.Jump())...)
}
