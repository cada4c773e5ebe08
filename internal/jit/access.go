package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/ir"
)

// request is an access in the graph's terms. Its address is split into what
// varies by lane, what does not, and a small constant, since accesses that
// differ only in the last can share their guards.
type request struct {
	*ir.Access
	varying, uniform ref // the first may be missing
	displacement     int
	mask             ref
	data             []ref
}

// maxDisplacement bounds each constant that is left out of an address. Larger
// ones are likely to be addresses in their own right.
const maxDisplacement = 1 << 16

func (b *builder) request(in *ir.Instruction, a *ir.Access, values []ref) request {
	r := request{Access: a, mask: b.refine(values[a.Mask]), uniform: b.constant(b.typeOf(values[a.Addr]), 0)}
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

// lowAddress returns the low dword of each lane's address.
func (b *builder) lowAddress(r *request) ref {
	sum := b.add(b.lowDword(r.uniform), b.dword(r.displacement))
	if r.varying == 0 {
		return sum
	}
	return b.add(b.lowDword(r.varying), sum)
}

func (b *builder) lowDword(x ref) ref {
	if b.typeOf(x) == ir.B64 {
		return b.low(x)
	}
	return x
}

// perform adds an access with the guards that make it safe, and returns the
// dwords that it reads.
func (b *builder) perform(r request, p prediction) []ref {
	if b.is(r.mask, 0) || p.mask == noLanes || r.Space == ir.Private && r.Kind.Atomic() {
		b.assume(r.mask, false)
		return slices.Repeat([]ref{b.dword(0)}, r.Dwords())
	}
	if p.mask == allLanes || p.mask == someLanes && !b.varies(r.mask) {
		b.assume(r.mask, true)
		r.mask = b.boolean(true)
	}
	if r.varying == 0 {
		p.linear, p.stride = p.linear || b.is(r.mask, 1), 0
	}
	p.stride = max(p.stride, 0)
	if r.Uniform && (r.Kind.Atomic() || !p.linear) {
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

// accessScratch moves one dword at a time, since a lane's dwords lie a whole
// register apart.
func (b *builder) accessScratch(r *request, p prediction) []ref {
	at, piece := b.locateScratch(r, p), *r.Access
	piece.Size = min(r.Size, 4)
	var results []ref
	for d := range r.Dwords() {
		part := request{Access: &piece, mask: r.mask, displacement: 4 * b.lanes * d}
		if r.Kind == ir.Store {
			part.data = r.data[d : d+1]
		}
		results = append(results, b.move(&part, at)...)
	}
	return results
}

// move transfers the data in the fastest way that the location allows.
func (b *builder) move(r *request, l location) []ref {
	b.accesses = append(b.accesses, accessInfo{space: r.Space, kind: r.Kind, size: r.Size})
	at := place{base: l.base, displacement: r.displacement, access: int32(len(b.accesses) - 1)}
	// Other workers may look at such a word, and must not see it torn.
	indivisible := r.Kind.Atomic() || r.Size > 4 && r.Space == ir.Global && r.Scope >= ir.DeviceScope

	switch {
	case l.linear && l.stride == 0 && !r.Kind.Atomic():
		return b.moveScalar(r, at)
	case indivisible || r.Size < 4:
		return b.moveLanes(r, at, l.offsets)
	}
	if w := b.windowsFor(r, l); w != nil {
		at.offset = b.stripOffset(l.offsets)
		if !l.linear {
			first := b.permute(l.offsets, b.dword(0))
			inRows := b.requireNone(b.differ(b.sub(l.offsets, first), b.perStrip(func(i int) int { return int(l.pattern[i]) })))
			at.base = b.after(at.base, inRows)
		}
		if r.Kind == ir.Load {
			return b.loadWindows(at, w, r.mask)
		}
		b.storeWindows(at, w, r.mask, r.data)
		return nil
	}
	if r.Kind == ir.Store {
		return b.moveLanes(r, at, l.offsets)
	}
	at.offset = b.splat(l.offsets)
	results := make([]ref, r.Dwords())
	for d := range results {
		results[d] = b.access(opGather, at.plus(4*d), r.mask, 0)
	}
	return results
}

func (b *builder) windowsFor(r *request, l location) *windows {
	switch {
	case l.linear && (int(l.stride) >= r.Size || b.is(r.mask, 1)):
		return b.cover(b.linearPattern(int(l.stride)), r.Dwords())
	case !l.linear && l.rows:
		return b.cover(l.pattern, r.Dwords())
	}
	return nil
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
			b.intern(n)
		case paired:
			results = append(results, b.low(b.intern(n)), b.high(b.intern(n)))
		default:
			results = append(results, b.intern(n))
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
	loop := b.push(node{op: opLaneLoop, access: at.access, imm: uint64(at.displacement), args: args})
	if r.Kind != ir.Store {
		for range r.Dwords() {
			results = append(results, b.push(node{op: ir.OpResult, typ: ir.B32, varying: true, args: [4]ref{loop}}))
		}
	}
	b.accesses[at.access].data, b.accesses[at.access].results = data, slices.Clone(results)
	return results
}
