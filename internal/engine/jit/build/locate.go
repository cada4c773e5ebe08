package build

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/jit/graph"
	"github.com/wavetank/wavetank/internal/engine/jit/trace"
)

// location is where an access goes, once its guards have passed: each active lane's host address is
// base + offsets<<shift + the request's displacement.
type location struct {
	base, offsets ref
	shift         uint8
	rows          *trace.Pattern
	coversAll     bool // the guards have checked the inactive lanes too
}

// A group is the accesses of a block that differ only in displacement and size. One range check covers them all.
type group struct {
	key groupKey
	location
	from, to     int // the least displacement, and the greatest plus its size
	span         int // from the lowest lane to the highest, if that is a constant
	start, reach ref // pending constants: from, and the distance from there to the last byte

	site int // in the graph, if the range follows from and to; otherwise noSite
}

const noSite = -1

type groupKey struct {
	address
	mask  ref
	space ir.Space
	write bool
}

// locate guards an access, along with the others of its group.
func (b *Builder) locate(r *request, p trace.Prediction) location {
	if l, ok := b.locateStatic(r); ok {
		return l
	}
	g, isNew := b.groupOf(r)
	if isNew {
		stride, linear := b.strideOf(r.table)
		switch whole := r.mask == graph.True || r.sharesAddress() && r.occupied; {
		case r.index != 0:
			b.locateScattered(r, g, p)
		case whole:
			b.locateAllLanes(r, g, graph.Mispredicted)
		case !r.predicted && !b.cautious && !b.isStatic(r): // or else some lane is known to lie outside
			b.locateAllLanes(r, g, graph.Misspeculated)
		case linear && stride > 0:
			b.locateActiveLanes(r, g, stride)
		default:
			b.locateScattered(r, g, trace.Prediction{})
		}
	}
	return g.location
}

// groupOf adds an access to its group, which it makes if need be.
func (b *Builder) groupOf(r *request) (g *group, isNew bool) {
	key := groupKey{r.address, r.mask, r.Space, r.Space == ir.Global && r.Kind != ir.Load}
	key.displacement = 0
	i := slices.IndexFunc(b.groups, func(g group) bool { return g.key == key })
	isNew = i < 0
	if isNew {
		t := b.TypeOf(r.uniform)
		added := group{key: key, from: r.displacement, to: r.displacement, site: noSite}
		added.start, added.reach = b.Pending(t), b.Pending(t)
		i, b.groups = len(b.groups), append(b.groups, added)
	}
	g = &b.groups[i]
	g.from, g.to = min(g.from, r.displacement), max(g.to, r.displacement+r.Size)
	return g, isNew
}

// closeGroups does what had to wait for all their accesses.
func (b *Builder) closeGroups() {
	for i := range b.groups {
		g := &b.groups[i]
		b.Resolve(g.start, g.from)
		b.Resolve(g.reach, g.span+g.to-g.from-1)
		if g.site != noSite {
			b.Sites[g.site].From, b.Sites[g.site].To = g.from, g.to+g.span
			b.prefetch(g)
		}
	}
}

// strideOf returns the distance from each entry of a table to the next, if that is always the same.
func (b *Builder) strideOf(table graph.TableID) (stride int, linear bool) {
	stride = int(b.Entries(table)[1])
	return stride, b.laneSteps(stride) == table
}

func (b *Builder) ldsBytes() ref {
	if b.region != nil {
		return b.Scalar(graph.OpLDSBytes, ir.B32, 0)
	}
	return b.header(unsafe.Offsetof(frame.Header{}.LDSBytes), 4)
}

func (b *Builder) lds() ref { return b.header(unsafe.Offsetof(frame.Header{}.LDS), 8) }

// requireOutside guards that the lanes of a mask lie beyond the LDS, and that this is no fault.
func (b *Builder) requireOutside(address, mask ref) {
	b.require(b.IsZero(b.header(unsafe.Offsetof(frame.Header{}.Exact), 1)))
	b.requireAtMost(b.Not(address), b.Not(b.ldsBytes()), mask)
}

// isStatic reports whether an address in the LDS is known in every wave of a region.
func (b *Builder) isStatic(r *request) bool {
	return b.region != nil && r.Space == ir.Local && r.index == 0 && b.Static(r.uniform)
}

// locateStatic needs no guard for such an address.
func (b *Builder) locateStatic(r *request) (location, bool) {
	if !b.isStatic(r) {
		return location{}, false
	}
	l := location{base: b.Add(b.lds(), b.SignExtend(r.uniform)), offsets: b.Table(r.table)}
	size, end := uint64(b.region.LDSBytes), b.staticEnd(r, b.Ballot(graph.True))
	l.coversAll = end <= size
	if !l.coversAll && b.OpOf(r.mask) == ir.OpLanes && b.Static(b.Arg(r.mask, 0)) && !r.sharesAddress() {
		end = b.staticEnd(r, b.Arg(r.mask, 0))
	}
	if end > size {
		return location{}, false
	}
	b.region.ldsBytes = max(b.region.ldsBytes, end)
	return l, true
}

// staticEnd returns how much LDS such an access needs, for the lanes that a static word has.
func (b *Builder) staticEnd(r *request, lanes ref) (end uint64) {
	for wave := range b.waves.all {
		for lane, offset := range b.Entries(r.table)[:b.Lanes] {
			if b.InWave(lanes, wave)>>lane&1 != 0 {
				first := int64(int32(b.InWave(r.uniform, wave))) + int64(offset) + int64(r.displacement)
				end = max(end, uint64(first), uint64(first)+uint64(r.Size))
			}
		}
	}
	return end
}

// locateAllLanes checks the lowest and the highest lane. The lanes between are then safe to touch, whatever
// other guards find.
func (b *Builder) locateAllLanes(r *request, g *group, reason graph.Reason) {
	g.span, g.offsets, g.coversAll = int(b.span(r.table)), b.Table(r.table), true
	g.base = b.requireInside(r, g, r.uniform, 0, graph.False, reason)
}

// locateActiveLanes checks the first and the last active lane of a linear access.
func (b *Builder) locateActiveLanes(r *request, g *group, stride int) {
	t := b.TypeOf(r.uniform)
	first, last := b.activeLanes(r.mask)
	before, span := b.Times(first, stride), b.Resize(b.Times(b.Sub(last, first), stride), t)
	lowest := b.requireInside(r, g, b.Add(r.uniform, b.Resize(before, t)), span, b.isUnused(r), graph.Mispredicted)
	g.base, g.offsets = b.Sub(lowest, b.Extend(before)), b.Table(r.table)
}

// isUnused returns the condition that no lane makes an access.
func (b *Builder) isUnused(r *request) ref {
	if r.occupied {
		return graph.False
	}
	return b.isEmpty(r.mask)
}

// requireInside guards the bytes from the lowest lane's address to the group's end, and any span more, unless
// the access is unused. It returns the host's address for the lowest lane.
func (b *Builder) requireInside(r *request, g *group, lowest, span, unused ref, reason graph.Reason) ref {
	if r.Space == ir.Global {
		g.site = len(b.Sites)
		return b.newSite(r, lowest, span, unused, reason)
	}
	// The sum is made wide, so that it cannot wrap. The address itself may be slightly negative, by as much as
	// the displacements make up for.
	end := b.Add(b.Extend(b.Add(lowest, g.start)), b.Extend(g.reach))
	if span != 0 {
		end = b.Add(end, b.Extend(span))
	}
	inside := b.guard(b.Or(b.Less(end, b.Extend(b.ldsBytes())), unused), reason)
	return b.after(b.Add(b.lds(), b.SignExtend(lowest)), inside)
}

// newSite adds a site, and returns the host's address for a global one.
func (b *Builder) newSite(r *request, at, span, unused ref, reason graph.Reason) ref {
	site := graph.Site{Word: b.NewWords(frame.SiteWords), Write: r.Kind != ir.Load, Exit: b.sideExit(reason)}
	b.Sites = append(b.Sites, site)
	var needed ref
	if unused != graph.False {
		needed = b.Not(unused)
	}
	number := uint64(len(b.Sites) - 1)
	return b.Pin(graph.Node{Op: graph.OpLocate, Type: ir.B64, Imm: number, Args: [4]ref{at, span, needed}})
}

// locateScattered checks every active lane.
func (b *Builder) locateScattered(r *request, g *group, p trace.Prediction) {
	if !r.occupied && p.Mask == trace.SomeLanes && b.region != nil {
		b.requireSome(r.mask)
		r.occupied = true
	}
	if r.Space == ir.Local {
		least := b.Add(b.varyingPart(&r.address), b.Add(r.uniform, g.start))
		room := b.require(b.Or(b.Less(g.reach, b.ldsBytes()), b.isUnused(r)))
		inside := b.requireAtMost(least, b.Sub(b.ldsBytes(), b.Plus(g.reach, 1)), r.mask)
		g.base, g.offsets = b.after(b.Sub(b.lds(), b.SignExtend(g.start)), room, inside), least
	} else {
		b.locateIndices(r, g)
	}
	// The offset 0 is within the range, so the other lanes can load that, which costs less than a mask.
	g.offsets, g.coversAll = b.OrZero(r.mask, g.offsets), r.occupied
	const maxShift = 3 // that a host's address has
	if g.shift > maxShift {
		g.offsets, g.shift = b.Shl(g.offsets, int(g.shift-maxShift)), maxShift
	}
	if p.Rows && r.mask == graph.True {
		b.requireRows(g, p.Pattern)
	}
}

// locateIndices checks the lanes of a global access against the range that holds the first of them.
func (b *Builder) locateIndices(r *request, g *group) {
	index, shift := r.index, bits.TrailingZeros64(r.scale)
	if index == 0 {
		index = b.Table(r.table)
	} else if r.scale != 1<<shift || b.TypeOf(index) == ir.B64 {
		index, shift = b.varyingPart(&r.address), 0
	}
	unused := b.isUnused(r)
	lane, _ := b.activeLanes(r.mask)
	first := b.Resize(b.readLaneOf(r.mask, index, lane), ir.B64)
	probe := b.Add(r.uniform, b.Shl(first, shift))

	located := b.newSite(r, b.Plus(probe, r.displacement), 0, unused, graph.Mispredicted)
	site := b.Sites[len(b.Sites)-1].Word.Offset()
	field := func(offset uintptr) ref {
		at := b.Field(graph.Frame, graph.Control, site+offset, 8)
		at.Base = b.after(at.Base, located)
		return b.Load(at)
	}
	start, size := field(unsafe.Offsetof(frame.Site{}.Start)), field(unsafe.Offsetof(frame.Site{}.Limit))
	host := b.Sub(field(unsafe.Offsetof(frame.Site{}.Host)), g.start)

	// Offsets are those of the group's first byte from the range's start. The last is the greatest that fits.
	offset, last := b.Sub(b.Add(probe, g.start), start), b.Sub(size, b.Plus(g.reach, 1))
	fits := b.require(b.Or(b.And(b.Less(g.reach, size), b.AtMost(offset, last)), unused))
	if b.TypeOf(index) == ir.B64 {
		offsets := b.Add(index, b.Sub(offset, first))
		near := b.requireZero(b.High(offsets), r.mask)
		g.base, g.offsets = b.after(host, fits, near, b.requireAtMost(b.Low(offsets), b.Low(last), r.mask)), b.Low(offsets)
		return
	}

	// Finding the indices that fit, in scalar code, leaves one subtraction and one comparison for the vectors.
	back := b.Min(b.Shr(offset, shift), first)
	least := b.Low(b.Sub(first, back))
	most := b.Min(b.Low(b.Add(back, b.Shr(b.Sub(last, offset), shift))), b.Not(least))
	g.offsets = b.Sub(index, least)
	g.base = b.after(b.Add(host, b.Sub(offset, b.Shl(back, shift))), fits, b.requireAtMost(g.offsets, most, r.mask))
	g.shift = uint8(shift)
}

// requireRows guards that the lanes of each host vector have a pattern.
func (b *Builder) requireRows(g *group, p trace.Pattern) {
	g.offsets, g.shift = b.Shl(g.offsets, int(g.shift)), 0
	width := b.config.Width
	firsts := b.Shuffle(g.offsets, b.Table(b.Tabulate(func(lane int) uint32 { return uint32(lane - lane%width) })))
	pattern := b.Table(b.Tabulate(func(lane int) uint32 { return uint32(p[lane%width]) }))
	g.base, g.rows = b.after(g.base, b.requireZero(b.Xor(b.Sub(g.offsets, firsts), pattern), graph.True)), &p
}
