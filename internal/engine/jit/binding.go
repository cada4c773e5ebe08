package jit

import (
	"hash/maphash"
	"slices"
	"sort"
	"sync"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/jit/build"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/lower"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// region is the code of a whole kernel. It is immutable.
type region struct {
	*translation
	artifact *artifact
	prologue uintptr
	lower.Result
	graph    *graph.Graph // the residue of its own
	revision int          // that of the program, when it was compiled

	speculates bool // as in [build.Kernel]
	restored   bool
}

// installRegion is [Program.install] for a region.
func (p *Program) installRegion(a *artifact) *region {
	t := p.install(a)
	if t == nil {
		return nil
	}
	r := a.Region
	return &region{translation: t, artifact: a, prologue: t.code + uintptr(r.Prologue), Result: r.Result, graph: r.Graph()}
}

// A binding is a region with the invariants of one dispatch. It is immutable, and is the [wave.Suspension] of
// each wave that stops inside the region. The rest of such a wave's state is in its record and its private words.
type binding struct {
	*region
	program    *Program
	dispatch   *build.Dispatch
	stamp      vm.Stamp // without which the host's addresses that a suspended wave holds mean nothing
	parameters []uint64
}

var evaluators = sync.Pool{New: func() any { return new(build.Invariants) }}

// bind returns the binding of the first region whose assumptions hold in a dispatch, or nil.
func bind(p *Program, regions []*region, d *build.Dispatch, stamp vm.Stamp) *binding {
	values := evaluators.Get().(*build.Invariants)
	defer evaluators.Put(values)
	for _, r := range regions {
		values.Start(r.graph, d)
		if slices.ContainsFunc(r.graph.Assumptions, func(a graph.Ref) bool { return values.Scalar(a) == 0 }) {
			continue
		}
		b := &binding{region: r, program: p, dispatch: d, stamp: stamp, parameters: make([]uint64, len(r.Parameters))}
		for i, parameter := range r.Parameters {
			b.parameters[i] = values.Scalar(parameter.Value)
		}
		return b
	}
	return nil
}

// load puts a binding's parameters in the frame.
func (c *context) load(b *binding) {
	if c.loaded == b {
		return
	}
	c.admit(b.translation)
	for i, parameter := range b.Parameters {
		c.words[parameter.Word] = b.parameters[i]
	}
	c.header().Entry, c.header().Prologue = b.code, b.prologue
	c.loaded = b
}

// suspensionOf returns the binding in which a wave can go on, if it has one.
func (c *context) suspensionOf(w *wave.Wave) *binding {
	if b, ok := w.Suspension.(*binding); ok && b.program == c.program && b.stamp == c.stamp {
		return b
	}
	return nil
}

// exitAt returns the exit that has a word.
func (r *region) exitAt(w frame.Word) *graph.Exit {
	exits := r.graph.Exits
	return &exits[sort.Search(len(exits), func(i int) bool { return exits[i].Word >= w })]
}

// An exitEvaluator remembers the invariants of a binding, which are most of what a snapshot needs.
type exitEvaluator struct {
	graph.Evaluator
	binding *binding
}

var exitEvaluators = sync.Pool{New: func() any { return new(exitEvaluator) }}

// evaluate calls use with the snapshot at which a wave has stopped, and with an evaluator for that.
func (b *binding) evaluate(w *wave.Wave, use func(*graph.Snapshot, *graph.Evaluator)) {
	values := exitEvaluators.Get().(*exitEvaluator)
	defer exitEvaluators.Put(values)
	if values.binding != b {
		values.binding = b
		values.Start(b.graph, 0, nil)
	}
	record, private := frame.RecordOf(w.Vector), frame.PrivateWords(w.Vector)
	values.Next(int(record.Index), func(x graph.Ref) uint64 {
		switch n := &b.graph.Nodes[x]; {
		case n.Block != 0:
			i, _ := slices.BinarySearch(b.Kept, x)
			return private[i]
		case n.Op != graph.OpGroupID:
			return b.dispatch.Leaf(b.graph, x)
		case n.Imm == graph.GroupIndex:
			return uint64(record.Group.Index)
		default:
			return uint64(record.Group.ID[n.Imm])
		}
	})
	use(b.exitAt(record.Exit).State, &values.Evaluator)
}

// Restore writes all the registers that a suspended wave has outside their homes.
func (b *binding) Restore(w *wave.Wave) {
	b.evaluate(w, func(s *graph.Snapshot, values *graph.Evaluator) {
		for _, r := range s.Scalars {
			w.Scalar[r.Reg] = uint32(values.Scalar(r.Value))
		}
		for _, r := range s.Vectors {
			values.Vector(r.Value, &w.Vector[r.Reg])
		}
	})
}

var digestSeed = maphash.MakeSeed()

// suspend makes b the suspension of a wave of a workgroup, which has stopped at the exit in its record.
func (b *binding) suspend(w *wave.Wave, group wave.Group) {
	record := frame.RecordOf(w.Vector)
	record.Group = group
	e := b.exitAt(record.Exit)
	w.Suspension, w.PC = b, e.To.PC
	w.Scalar[wave.Mode], w.Scalar[wave.Index], w.Scalar[wave.Arrivals] = uint32(e.To.Mode), record.Index, 0
	if arrivals := e.State.Scalar(wave.Arrivals); !b.graph.Is(arrivals, 0) {
		b.evaluate(w, func(_ *graph.Snapshot, values *graph.Evaluator) {
			w.Scalar[wave.Arrivals] = uint32(values.Scalar(arrivals))
		})
	}
	kept := unsafe.Slice((*byte)(unsafe.Pointer(&frame.PrivateWords(w.Vector)[0])), 8*len(b.Kept))
	w.Scalar[wave.Digest] = uint32(maphash.Bytes(digestSeed, kept))
}
