package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// request is an access in the graph's terms. Its address is split into what
// varies by lane, what does not, and a small constant, since accesses that
// differ only in the last can share their guards.
type request struct {
	*ir.Access
	varying, uniform ref    // the first may be missing
	scale            uint64 // by which varying is multiplied
	displacement     int
	mask             ref
	data             []ref
}

// maxDisplacement bounds each constant that is left out of an address. Larger
// ones are likely to be addresses in their own right.
const maxDisplacement = 1 << 16

func (b *builder) request(in *ir.Instruction, a *ir.Access) request {
	values := b.values
	r := request{Access: a, scale: 1, mask: b.refine(values[a.Mask]), uniform: b.constant(b.typeOf(values[a.Addr]), 0)}
	for _, d := range a.Data {
		r.data = append(r.data, values[d])
	}
	// The graph has already broken 64-bit sums into dwords, so ask the IR first.
	var addSum func(ir.Ref)
	addSum = func(term ir.Ref) {
		if n := in.Nodes[term]; n.Op == ir.OpAdd {
			addSum(n.Args[0])
			addSum(n.Args[1])
		} else {
			b.addTerm(&r, values[term])
		}
	}
	addSum(a.Addr)
	if r.varying != 0 && a.Space == ir.Global {
		form := b.linearFormOf(r.varying, r.mask)
		b.addTerm(&r, form.uniform)
		r.varying, r.scale = form.varying, form.scale
	}
	return r
}

func (b *builder) addTerm(r *request, x ref) {
	c, constant := b.known(x)
	shift := 64 - b.typeOf(x).Bits()
	switch sum := int64(c<<shift)>>shift + int64(r.displacement); {
	case constant && -maxDisplacement < sum && sum < maxDisplacement:
		r.displacement = int(sum)
	case b.opOf(x) == ir.OpAdd && (b.opOf(b.arg(x, 1)) == ir.OpConst || b.varies(x) && !b.varies(b.arg(x, 1))):
		b.addTerm(r, b.arg(x, 0))
		b.addTerm(r, b.arg(x, 1))
	case !b.varies(x):
		r.uniform = b.add(r.uniform, x)
	case r.varying == 0:
		r.varying = x
	default:
		r.varying = b.add(r.varying, x)
	}
}

// scaled returns the part of the address that varies, or zero.
func (b *builder) scaled(r *request) ref {
	if t := b.typeOf(r.uniform); r.varying != 0 {
		return b.mul(r.varying, b.constant(t, r.scale))
	}
	return b.constant(b.typeOf(r.uniform), 0)
}

// lowAddress returns the low dword of each lane's address.
func (b *builder) lowAddress(r *request) ref {
	return b.add(b.lowDword(b.scaled(r)), b.add(b.lowDword(r.uniform), b.dword(r.displacement)))
}

func (b *builder) lowDword(x ref) ref {
	if b.typeOf(x) == ir.B64 {
		return b.low(x)
	}
	return x
}

// perform adds an access with the guards that make it safe, and returns the
// dwords that it reads.
func (b *builder) perform(in *ir.Instruction, a *ir.Access, p prediction) []ref {
	if mask := b.refine(b.values[a.Mask]); mask == never || p.mask == noLanes || a.Space == ir.Private && a.Kind.Atomic() {
		b.assume(mask, false)
		return slices.Repeat([]ref{b.dword(0)}, a.Dwords())
	}
	r := b.request(in, a)
	if p.mask == allLanes {
		b.assume(r.mask, true)
		r.mask = always
	}
	if r.varying == 0 {
		p.linear, p.stride = p.linear || b.is(r.mask, 1), 0
	}
	p = p.inUnitsOf(r.scale)
	if r.Uniform && (needsLanes(a) || !p.linear) {
		// Lane 0 acts for the wave.
		r.mask = b.and(r.mask, b.mask(b.constant(ir.B64, 1)))
	}
	if r.Kind.Atomic() {
		b.requireAligned(&r, r.Size)
	}

	var results []ref
	if r.Space == ir.Private {
		results = b.accessScratch(&r, p)
	} else {
		results = b.move(&r, b.locate(&r, p))
	}
	if r.Uniform {
		for i, x := range results {
			results[i] = b.readLane(x, b.dword(0))
		}
	}
	return results
}

// needsLanes reports whether an access is more than general registers can do, even at one address.
func needsLanes(a *ir.Access) bool { return a.Kind.Atomic() || a.Indivisible() && a.Size == quadBytes }

// move transfers the data in the fastest way that the location allows.
func (b *builder) move(r *request, l location) []ref {
	b.accesses = append(b.accesses, accessInfo{space: r.Space, kind: r.Kind, size: r.Size})
	at := place{base: l.base, displacement: r.displacement, access: int32(len(b.accesses) - 1)}
	if l.linear && l.stride == 0 && !needsLanes(r.Access) {
		return b.moveScalar(r, at)
	}

	full := b.is(r.mask, 1)
	var shape *pattern
	switch {
	case l.linear && (int(l.stride) >= r.Size || full):
		shape = new(b.linearPattern(int(l.stride)))
	case !l.linear && l.rows:
		shape, at.base = &l.pattern, b.after(at.base, b.requireRows(l))
	}
	if full {
		b.accesses[at.access].pattern = shape
	}
	strip := at
	if shape != nil {
		strip.offset = b.stripOffset(l.offsets, 0)
	}

	switch packed := full && shape != nil && *shape == b.linearPattern(r.Size); {
	case r.Kind.Atomic(), r.Kind == ir.Load && r.Indivisible():
	case r.Size < 4 && packed && r.Kind == ir.Load:
		return []ref{b.access(opLoadNarrow, strip, 0, 0)}
	case r.Size == 2 && packed:
		b.access(opStoreWords, strip, 0, r.data[0])
		return nil
	case r.Size < 4:
	case r.Kind == ir.Load:
		return b.loadDwords(r, l, strip, shape)
	case r.Size == quadBytes && full && b.target.width == 8:
		b.storeQuads(b.placesOfLanes(l, strip, shape), r.data)
		return nil
	case r.Indivisible() && !full && b.target.masks == 0: // AVX2 may do a masked store by the dword
	case shape != nil:
		if w := b.cover(*shape, r.Dwords()); w != nil && (!full || w.contiguous || w.dense(b.target) || b.target.masks > 0) {
			b.storeWindows(strip, w, r.mask, r.data)
			return nil
		}
	}
	return b.moveLanes(r, at, l.offsets)
}

// requireRows guards that each strip has the predicted pattern, unless that is known.
func (b *builder) requireRows(l location) ref {
	if l.isFixed() {
		return 0
	}
	first := b.permute(l.offsets, b.dword(0))
	return b.requireZero(b.xor(b.sub(l.offsets, first), b.perStrip(func(i int) int { return int(l.pattern[i]) })), always)
}

// loadDwords picks the cheapest of windows, pieces and gathers. With a shape, at is the place of each strip.
func (b *builder) loadDwords(r *request, l location, at place, shape *pattern) []ref {
	n := r.Dwords()
	inPieces := b.is(r.mask, 1) && (n > 1 || shape != nil && !b.target.broadcasts)
	if shape != nil {
		if w := b.cover(*shape, n); w != nil && (!inPieces || w.cost(b.target) <= b.piecesCost(n)) {
			return b.loadWindows(at, w, r.mask)
		}
	}
	if inPieces {
		return b.loadPieces(b.placesOfLanes(l, at, shape), n)
	}
	at.offset = b.splat(l.offsets)
	results := make([]ref, n)
	for d := range results {
		results[d] = b.access(opGather, at.plus(4*d), r.mask, 0)
	}
	return results
}

// placesOfLanes returns a function for the place of lane i of each strip.
func (b *builder) placesOfLanes(l location, at place, shape *pattern) func(i int) place {
	return func(i int) place {
		if shape != nil {
			return at.plus(int(shape[i]))
		}
		at.offset = b.stripOffset(l.offsets, i)
		return at
	}
}

// moveScalar does an access whose lanes share one address. The last lane's store wins.
func (b *builder) moveScalar(r *request, at place) []ref {
	var results []ref
	for d := 0; d < r.Dwords(); d++ {
		n := node{op: opScalarLoad, typ: ir.B32, access: at.access, imm: uint64(at.displacement + 4*d), args: [4]ref{at.base}}
		paired := r.Space == ir.Global && d+1 < r.Dwords()
		if paired {
			n.typ = ir.B64
		}
		switch {
		case r.Kind == ir.Store:
			_, last := b.activeLanes(r.mask)
			n.op, n.args[1] = opScalarStore, b.readLane(r.data[d], last)
			if paired {
				n.args[1] = b.pack(n.args[1], b.readLane(r.data[d+1], last))
			}
			b.intern(&n)
		case paired:
			results = append(results, b.low(b.intern(&n)), b.high(b.intern(&n)))
		default:
			results = append(results, b.intern(&n))
		}
		if paired {
			d++
		}
	}
	return results
}

// moveLanes does an access one lane at a time.
func (b *builder) moveLanes(r *request, at place, offsets ref) []ref {
	var data, results []ref
	for _, x := range r.data {
		data = append(data, b.whole(x))
	}
	args := [4]ref{at.base, b.whole(offsets), b.ballot(r.mask)}
	loop := b.push(&node{op: opLaneLoop, access: at.access, imm: uint64(at.displacement), args: args})
	if r.Kind == ir.Load || r.Used {
		for range r.Dwords() {
			results = append(results, b.push(&node{op: ir.OpResult, typ: ir.B32, varying: true, args: [4]ref{loop}}))
		}
	}
	b.accesses[at.access].data, b.accesses[at.access].results = data, slices.Clone(results)
	return results
}
