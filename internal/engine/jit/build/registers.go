package build

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/flow"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// state is the value of each register. It is 0 for one whose value is in its home, in the wave.
//
// Between the blocks of a region, no scalar register is in its home. A vector register is, unless it is
// virtual: uniform or affine, so that a scalar stands for it.
type state struct {
	scalars [wave.NumScalars]ref
	vectors [wave.NumVectors]ref
	waves   waveSet // those that can be here
}

// A waveSet has a bit for each wave of a workgroup.
type waveSet uint32

func (s waveSet) first() int { return bits.TrailingZeros32(uint32(s)) }

func (s waveSet) all(yield func(wave int) bool) {
	for ; s != 0 && yield(s.first()); s &= s - 1 {
	}
}

// narrow returns a constant for one that depends on the wave, if it is the same in all that can be here.
func (b *Builder) narrow(x ref) ref {
	if b.OpOf(x) != graph.OpPerWave {
		return x
	}
	value := b.InWave(x, b.waves.first())
	for w := range b.waves.all {
		if b.InWave(x, w) != value {
			return x
		}
	}
	return b.Const(b.TypeOf(x), value)
}

func (b *Builder) scalarHome(r ir.Reg) ref { return b.Scalar(ir.OpScalar, ir.B32, uint64(r)) }

func (b *Builder) readScalar(r ir.Reg) ref {
	if b.scalars[r] != 0 {
		return b.scalars[r]
	}
	return b.scalarHome(r)
}

func (b *Builder) exec() ref {
	if b.Lanes <= 32 {
		return b.Extend(b.readScalar(wave.Exec))
	}
	return b.Pack(b.readScalar(wave.Exec), b.readScalar(wave.Exec+1))
}

func (b *Builder) setExec(word ref) {
	b.scalars[wave.Exec] = b.Low(word)
	if b.Lanes > 32 {
		b.scalars[wave.Exec+1] = b.High(word)
	}
}

func (b *Builder) vectorHome(r ir.Reg) ref {
	return b.Local(graph.Node{Op: ir.OpVector, Type: ir.B32, Varying: true, Imm: uint64(r)})
}

// readVector returns a value that equals the register in the lanes of a mask.
func (b *Builder) readVector(r ir.Reg, mask ref) ref {
	x := b.vectors[r]
	if x == 0 {
		return b.vectorHome(r)
	}
	for b.OpOf(x) == ir.OpSelect && b.Implies(mask, b.Arg(x, 2)) {
		x = b.Arg(x, 0)
	}
	return x
}

func (b *Builder) writeVector(r ir.Reg, x, mask ref) {
	if mask != graph.True {
		x = b.Select(mask, x, b.readVector(r, graph.True))
	}
	b.vectors[r] = x
	b.written.vectors.Add(r)
}

// writeBack stores the registers that have changed and may yet be read, unless they can stay out of their homes.
func (b *Builder) writeBack(live *flow.Live) {
	exec := b.refine(b.Mask(b.exec()))
	var cares [wave.NumVectors]ref
	for r := range b.written.vectors.All {
		b.vectors[r], cares[r] = b.survivor(r, live, exec)
	}
	if b.region != nil {
		b.virtualize(&cares)
	} else {
		b.writeScalars(live)
	}
	for r := range b.written.vectors.All {
		if cares[r] != 0 {
			b.storeVector(r, b.vectors[r], cares[r])
			b.vectors[r] = 0
		}
	}
}

// survivor returns what a register that was written must hold after the block, and the lanes in which that
// matters. There are none if the register can stay as it was.
func (b *Builder) survivor(r ir.Reg, live *flow.Live, exec ref) (value, cares ref) {
	var before ref
	if b.before != nil {
		before = b.before.vectors[r]
	}
	old := before
	if old == 0 {
		old = b.vectorHome(r)
	}

	x := b.vectors[r]
	active, inactive := live.IsActive(r), live.IsInactive(r) && exec != graph.True
	onlyActive := b.OpOf(x) == ir.OpSelect && b.Arg(x, 1) == old && b.Implies(b.Arg(x, 2), exec)
	switch {
	case !active && !inactive:
		return 0, 0
	case x == old, !active && onlyActive:
		return before, 0
	case inactive:
		return x, graph.True
	}
	return b.readVector(r, exec), exec
}

func (b *Builder) storeVector(r ir.Reg, x, cares ref) {
	b.Pin(graph.Node{Op: graph.OpSetVector, Varying: true, Imm: uint64(r), Args: [4]ref{x, cares}})
}

func (b *Builder) writeScalars(live *flow.Live) {
	changed := func(r ir.Reg) bool {
		return b.written.scalars.Has(r) && live.Scalars.Has(r) && b.scalars[r] != b.scalarHome(r)
	}
	for r := range b.written.scalars.All {
		x := b.scalars[r]
		if !changed(r) || r%2 == 1 && changed(r-1) {
			continue
		} else if r%2 == 0 && changed(r+1) { // a load of the pair would stall on two separate stores
			x = b.Pack(x, b.scalars[r+1])
		}
		b.Pin(graph.Node{Op: graph.OpSetScalar, Imm: uint64(r), Args: [4]ref{x}})
	}
}

// virtualize finds the registers that need not be stored, and takes their lanes out of cares.
func (b *Builder) virtualize(cares *[wave.NumVectors]ref) {
	for r := range b.written.vectors.All {
		if cares[r] == 0 {
			continue
		}
		// The low half of an address must stay recognisable as that.
		if next := r + 1; next < wave.NumVectors && cares[next] != 0 && b.Joins(b.vectors[r], b.vectors[next]) {
			if word := b.virtual(b.Pack(b.vectors[r], b.vectors[next])); word != 0 {
				b.vectors[r], b.vectors[next] = b.Low(word), b.High(word)
				cares[r], cares[next] = 0, 0
				continue
			}
		}
		if x := b.virtual(b.vectors[r]); x != 0 {
			b.vectors[r], cares[r] = x, 0
		}
	}
}

// virtual returns x in a form that [graph.Evaluator.Vector] knows and that any block can compute, or else 0.
func (b *Builder) virtual(x ref) ref {
	inner, isHigh := b.Arg(x, 0), b.OpOf(x) == ir.OpHigh
	switch {
	case !b.Varies(x):
		return x
	case !isHigh && !b.IsSignOf(x, inner):
		inner = x
	}
	a := b.affine(inner)
	if a.base == 0 {
		return 0
	}
	switch form := b.commit(a); {
	case inner == x:
		return form
	case isHigh:
		return b.High(form)
	default:
		return b.SignOf(form)
	}
}

// capture returns the live registers of a state that are not in their homes.
func capture(s *state, live *flow.Live) *graph.Snapshot {
	snapshot := new(graph.Snapshot)
	for r, x := range s.scalars[:wave.FirstScalarProbe] {
		if r := ir.Reg(r); r == wave.Mode || r == wave.Index || live.Scalars.Has(r) {
			snapshot.Scalars = append(snapshot.Scalars, graph.Binding{Reg: r, Value: x})
		}
	}
	vectors := live.Vectors()
	for r := range vectors.All {
		if x := s.vectors[r]; x != 0 {
			snapshot.Vectors = append(snapshot.Vectors, graph.Binding{Reg: r, Value: x})
		}
	}
	return snapshot
}
