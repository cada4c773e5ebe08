package build

import (
	"encoding/binary"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// A Dispatch is all that the invariants of a region follow from. It is immutable.
type Dispatch struct {
	Launch   *wave.Launch
	Origin   uint64 // as in [Config]
	LDSBytes int
	segments [len(wave.Layout{}.Segments)][]byte
}

// maxSegmentBytes bounds what is copied for each dispatch. Loads beyond it run as any others do.
const maxSegmentBytes = 4096

// NewDispatch copies the segments of a launch, as far as they can be read.
func NewDispatch(l *wave.Launch, origin uint64, ldsBytes int, view *vm.View) *Dispatch {
	d := &Dispatch{Launch: l, Origin: origin, LDSBytes: ldsBytes}
	for i, s := range l.Segments {
		// An access that spans two ranges faults, so only the first counts.
		address := vm.Addr(l.Starts[0].Pair(s.Reg))
		if r, ok := view.Resolve(address); ok && s.Bytes > 0 {
			rest := r.Bytes[address-r.Start:]
			d.segments[i] = append([]byte(nil), rest[:min(len(rest), int(s.Bytes), maxSegmentBytes)]...)
		}
	}
	return d
}

// segmentAt returns the bytes that a node points to, if it is the start of a segment.
func (d *Dispatch) segmentAt(pointer *graph.Node) []byte {
	for i, s := range d.Launch.Segments {
		if pointer.Op == graph.OpLaunch && pointer.Imm == uint64(s.Reg) && s.Bytes > 0 {
			return d.segments[i]
		}
	}
	return nil
}

// Leaf returns the value of an invariant node that is computed from no other, and 0 for any other node.
func (d *Dispatch) Leaf(g *graph.Graph, x graph.Ref) uint64 {
	switch n := &g.Nodes[x]; n.Op {
	case graph.OpLDSBytes:
		return uint64(d.LDSBytes)
	case graph.OpOrigin:
		return d.Origin
	case graph.OpLaunch:
		return d.Launch.Starts[0].Pair(ir.Reg(n.Imm))
	case graph.OpArgument:
		segment, m := d.segmentAt(&g.Nodes[n.Args[0]]), n.Memory()
		if int(m.Offset)+int(m.Size) > len(segment) {
			return 0
		} else if m.Size == 0 {
			return 1
		}
		var word [8]byte
		copy(word[:m.Size], segment[m.Offset:])
		return binary.LittleEndian.Uint64(word[:])
	}
	return 0
}

// Invariants works out those of a region in one dispatch. It can be used again and again.
type Invariants struct{ graph.Evaluator }

// Start forgets all values.
func (v *Invariants) Start(g *graph.Graph, d *Dispatch) {
	v.Evaluator.Start(g, 0, func(x graph.Ref) uint64 { return d.Leaf(g, x) })
}
