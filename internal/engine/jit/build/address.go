package build

import (
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// An address is uniform + scale*index + table[lane] + displacement. It has either an index or a table.
// Accesses that differ only in their displacements can share their guards.
type address struct {
	uniform      ref
	index        ref // varying. Where it can be, it is a dword, which is extended with zeros
	scale        uint64
	table        graph.TableID
	displacement int
}

const (
	// maxDisplacement bounds each constant that is left out of an address. Larger ones are likely to be
	// addresses in their own right.
	maxDisplacement = 1 << 16
	// maxScale keeps the product of a scale and an index, or a stride, far from overflowing.
	maxScale = 1 << 16
	// maxOpened bounds how far a sum is taken apart. Terms may be shared, so the work can double at each level.
	maxOpened = 64
)

// addressOf takes x apart.
func (b *Builder) addressOf(x ref) address {
	at := address{uniform: b.Const(b.TypeOf(x), 0), scale: 1}
	if a := b.affine(x); a.base != 0 && b.span(a.table) < maxSpan {
		b.commit(a)
		at.uniform, at.table = a.base, a.table
	} else {
		b.addTerms(&at, x)
		b.narrowIndex(&at)
	}
	b.splitDisplacement(&at)
	return at
}

// addTerms adds a sum to an address, term by term.
func (b *Builder) addTerms(at *address, sum ref) {
	opened := 0
	b.addTerm(at, sum, 1, &opened)
}

// addTerm adds x times a scale to an address. Only addresses of 64 bits are scaled, since their high halves are costly.
func (b *Builder) addTerm(at *address, x ref, scale uint64, opened *int) {
	n := b.Nodes[x]
	c, constant := b.Known(n.Args[1])
	if n.Op == ir.OpShl {
		c = 1 << c
	}
	*opened++
	switch opens := *opened < maxOpened; {
	case !n.Varying:
		at.uniform = b.Add(at.uniform, b.Times(x, int(scale)))
	case opens && n.Op == ir.OpAdd:
		b.addTerm(at, n.Args[0], scale, opened)
		b.addTerm(at, n.Args[1], scale, opened)
	case opens && n.Op == ir.OpPack && !b.Varies(n.Args[1]) && !b.Is(n.Args[1], 0):
		b.addTerm(at, b.Pack(b.Dword(0), n.Args[1]), scale, opened)
		b.addTerm(at, b.Extend(n.Args[0]), scale, opened)
	case opens && (n.Op == ir.OpShl || n.Op == ir.OpMul) && n.Type == ir.B64 && constant && c < maxScale/scale:
		b.addTerm(at, n.Args[0], scale*c, opened)
	case at.index == 0:
		at.index, at.scale = x, scale
	default:
		at.index, at.scale = b.Add(b.Times(at.index, int(at.scale)), b.Times(x, int(scale))), 1
	}
}

// narrowIndex makes the index a dword, if it is one that has been extended.
func (b *Builder) narrowIndex(at *address) {
	if b.OpOf(at.index) != ir.OpPack {
		return
	}
	switch low, high := b.Arg(at.index, 0), b.Arg(at.index, 1); {
	case b.Is(high, 0):
		at.index = low
	case b.IsSignOf(high, low):
		// With its top bit flipped, a signed index is an unsigned one that is 2³¹ too great.
		at.index = b.Plus(low, 1<<31)
		at.uniform = b.Plus(at.uniform, -int(at.scale<<31))
	}
}

// splitDisplacement moves a small constant out of the uniform part. Of one that depends on the wave, it
// moves what the first wave has, so that many addresses share the rest.
func (b *Builder) splitDisplacement(at *address) {
	at.uniform = b.narrow(at.uniform)
	t := b.TypeOf(at.uniform)
	constant := at.uniform
	if b.OpOf(constant) == ir.OpAdd {
		constant = b.Arg(constant, 1)
	}
	shift := 64 - t.Bits()
	value := int(b.InWave(constant, 0)<<shift) >> shift
	if b.Static(constant) && -maxDisplacement < value && value < maxDisplacement {
		at.uniform = b.Plus(at.uniform, -value)
		at.displacement += value
	}
}

// varyingPart returns the part of an address that depends on the lane, as wide as the whole.
func (b *Builder) varyingPart(at *address) ref {
	t := b.TypeOf(at.uniform)
	if at.index == 0 {
		return b.Resize(b.Table(at.table), t)
	}
	return b.Times(b.Resize(at.index, t), int(at.scale))
}

// lowDword returns that of each lane's address.
func (b *Builder) lowDword(at *address) ref {
	return b.Add(b.Low(b.varyingPart(at)), b.Plus(b.Low(at.uniform), at.displacement))
}

// activeLanes returns the first and last lane of a mask that is not empty.
func (b *Builder) activeLanes(mask ref) (first, last ref) {
	set := b.narrow(b.Ballot(mask))
	return b.Unary(ir.OpTrailingZeros, set), b.Sub(b.Dword(63), b.Unary(ir.OpLeadingZeros, set))
}

// readLaneOf reads a lane that a mask has. A block may skip the lanes that were inactive at its start, but not if
// it switches one on and reads that.
func (b *Builder) readLaneOf(mask, x, lane ref) ref {
	exec := b.Blocks[b.Current()].Exec
	if exec == 0 || b.IsWithin(mask, exec) {
		return b.ReadActiveLane(x, lane)
	}
	return b.ReadLane(x, lane)
}

func (b *Builder) laneSteps(stride int) graph.TableID {
	return b.Tabulate(func(lane int) uint32 { return uint32(lane * stride) })
}

// shapeKey identifies the guard on the shape of an index.
type shapeKey struct {
	index, mask ref
	scale       uint64
	space       ir.Space
	prediction  trace.Prediction
}

// requireShape turns an address's index into a table, if the prediction gives one. It guards that the lanes
// in mask follow that.
func (b *Builder) requireShape(at *address, space ir.Space, mask ref, p trace.Prediction) {
	p = p.InUnitsOf(at.scale)
	if at.index == 0 || !p.Linear && !p.IsFixed() {
		return
	}
	key := shapeKey{at.index, mask, at.scale, space, p}
	shape, ok := b.shapes[key]
	if !ok {
		shape = b.shapeOf(at, mask, p)
		b.shapes[key] = shape
	}
	if shape.base != 0 {
		*at = address{uniform: b.Add(at.uniform, shape.base), scale: 1, table: shape.table, displacement: at.displacement}
	}
}

func (b *Builder) shapeOf(at *address, mask ref, p trace.Prediction) affine {
	t, scale := b.TypeOf(at.uniform), int(at.scale)
	var bytes graph.TableID
	var lowest, span ref // the active lane with the least address, and how far above that the index goes
	if p.Linear {
		b.requireSome(mask)
		first, last := b.activeLanes(mask)
		bytes, lowest, span = b.laneSteps(int(p.Stride)), first, b.Times(b.Sub(last, first), int(p.Stride)/scale)
	} else {
		distances := p.Fixed.Value()
		fixed := b.tabulate(b.Dword(0), graph.True, func(lane int) uint64 { return uint64(distances[lane]) })
		if b.span(fixed.table) >= maxSpan {
			return affine{}
		}
		lane := 0
		for b.Entries(fixed.table)[lane] != 0 {
			lane++
		}
		bytes, lowest, span = fixed.table, b.Dword(lane), b.Dword(int(b.span(fixed.table))/scale)
	}
	steps := b.Tabulate(func(lane int) uint32 { return b.Entries(bytes)[lane] / uint32(scale) })

	// Indices that differ by a uniform value share the guard on the rest.
	parts := address{uniform: b.Dword(0)}
	b.addTerms(&parts, b.Low(at.index))
	if parts.index == 0 {
		parts.index = b.Dword(0)
	}
	origin, before := b.readLaneOf(mask, parts.index, lowest), b.Mul(lowest, b.Dword(int(p.Stride)/scale))
	if !p.Linear {
		before = b.Dword(0)
	}
	wrong := b.Xor(b.Sub(parts.index, b.Table(steps)), b.Sub(origin, before))
	least := b.Add(origin, parts.uniform)
	if t == ir.B64 {
		b.require(b.AtMost(least, b.Not(span))) // no carry
		high := b.Dword(0)
		if b.TypeOf(at.index) == ir.B64 {
			high = b.readLaneOf(mask, b.High(at.index), lowest)
			wrong = b.Or(wrong, b.Xor(b.High(at.index), high))
		}
		least = b.Pack(least, high)
	}
	b.requireZero(wrong, mask)
	if mask == graph.True && b.Varies(parts.index) {
		b.learnAffine(parts.index, b.Sub(origin, before), steps)
	}
	return affine{base: b.Times(b.Sub(least, b.Resize(before, t)), scale), table: bytes}
}
