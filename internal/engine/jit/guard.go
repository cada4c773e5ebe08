package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// location is where an access goes, once its guards have passed: each active
// lane's host address is base + offsets + the request's displacement.
type location struct {
	base, offsets ref
	prediction
}

// group is the accesses of a unit that differ only in displacement and size.
// One range check covers them all.
type group struct {
	key groupKey
	location
	from, to     int // the least displacement, and the greatest plus its size
	span         int // from the lowest lane to the highest, if that is a constant
	start, reach ref // pending constants: from, and the distance from there to the last byte
	site         siteID
	lines        []int // that it is known to touch, as offsets from the base
	loaded       bool  // it stores where the unit has loaded, so there is nothing to prefetch
}

type groupKey struct {
	varying, uniform, mask ref
	scale                  uint64
	space                  ir.Space
	write                  bool
	prediction             prediction
}

// bounds are the addresses that an access may touch.
type bounds struct {
	start, size, host ref
	cache             uint64 // the site plus one; 0 if the bounds are not a site's
}

// require adds a guard that a uniform condition holds. Like all that add a
// guard, it returns 0 if none is needed.
func (b *builder) require(condition ref) ref {
	if b.is(condition, 1) {
		return 0
	}
	return b.scalar(opGuard, ir.Void, 0, condition)
}

// requireNone adds a guard that a mask is empty.
func (b *builder) requireNone(mask ref) ref {
	switch {
	case !b.varies(mask):
		return b.require(b.not(mask))
	case b.opOf(mask) == ir.OpLanes:
		return b.require(b.equal(b.ballot(mask), b.constant(ir.B64, 0)))
	}
	return b.vector(opGuardNone, ir.Void, 0, mask)
}

// requireZero adds a guard that a dword is zero in the lanes of a mask.
func (b *builder) requireZero(x, mask ref) ref {
	if b.is(mask, 1) && b.varies(x) {
		return b.vector(opGuardZero, ir.Void, 0, x)
	}
	return b.requireNone(b.and(mask, b.differ(x, b.dword(0))))
}

// assume guards that a mask is full or empty, and remembers it.
func (b *builder) assume(mask ref, full bool) {
	b.requireNone(b.xor(mask, b.boolean(full)))
	if b.opOf(mask) != ir.OpConst {
		b.facts[mask] = full
	}
}

func (b *builder) requireAligned(r *request, size int) ref {
	return b.requireZero(b.and(b.lowAddress(r), b.dword(size-1)), r.mask)
}

// after returns the uniform x, in a form that cannot be used before some guards.
func (b *builder) after(x ref, guards ...ref) ref {
	for _, guard := range guards {
		if guard != 0 {
			x = b.scalar(opCopy, b.typeOf(x), 0, x, guard)
		}
	}
	return x
}

// activeLanes returns the first and last lane of a mask that is not empty.
func (b *builder) activeLanes(mask ref) (first, last ref) {
	set := b.ballot(mask)
	return b.unary(ir.OpTrailingZeros, set), b.sub(b.dword(63), b.unary(ir.OpLeadingZeros, set))
}

// locate guards an access, along with the others of its group.
func (b *builder) locate(r *request, p prediction) location {
	key := groupKey{r.varying, r.uniform, r.mask, r.scale, r.Space, r.Space == ir.Global && r.Kind != ir.Load, p}
	g := b.groupOf(&key)
	if g == nil {
		pending := func() ref { return b.push(&node{op: opPending, typ: b.typeOf(r.uniform)}) }
		added := group{key: key, from: r.displacement, to: r.displacement, start: pending(), reach: pending()}
		b.groups = append(b.groups, added)
		g = &b.groups[len(b.groups)-1]
		within := b.boundsOf(r)
		g.prediction, g.site = p, siteID(within.cache-1)
		switch {
		case r.Space == ir.Private:
			b.locateFrame(r, g, within)
		case p.linear:
			b.locateLinear(r, g, within)
		case p.isFixed():
			b.locateFixed(r, g, within)
		default:
			b.locateScattered(r, g, within)
		}
		if key.write {
			key.write = false
			g.loaded = b.groupOf(&key) != nil
		}
	}
	b.noteLines(g, r)
	g.from, g.to = min(g.from, r.displacement), max(g.to, r.displacement+r.Size)
	return g.location
}

func (b *builder) groupOf(key *groupKey) *group {
	for i := range b.groups {
		if g := &b.groups[i]; g.key == *key {
			return g
		}
	}
	return nil
}

// closeGroups does what had to wait for all their accesses.
func (b *builder) closeGroups() {
	set := func(pending ref, x int) {
		n := &b.nodes[pending]
		n.op, n.imm = ir.OpConst, uint64(x)&n.typ.Ones()
	}
	for i := range b.groups {
		g := &b.groups[i]
		b.prefetch(g)
		set(g.start, g.from)
		set(g.reach, g.span+g.to-g.from-1)
	}
}

func (b *builder) boundsOf(r *request) bounds {
	switch r.Space {
	case ir.Local:
		return bounds{
			start: b.dword(0),
			size:  b.scalar(opWaveField, ir.B32, uint64(ldsOffset+lengthOffset)),
			host:  b.scalar(opWaveField, ir.B64, uint64(ldsOffset)),
		}
	case ir.Private:
		return b.scratchBounds()
	}
	id := newSite(r.Kind != ir.Load)
	field := func(offset uintptr) ref {
		return b.scalar(opFrameField, ir.B64, uint64(id.offset()+int(offset)))
	}
	var s site
	start, size := field(unsafe.Offsetof(s.start)), field(unsafe.Offsetof(s.size))
	return bounds{start, size, field(unsafe.Offsetof(s.host)), uint64(id) + 1}
}

// limit returns the least offset from which an access reaches past a range of some size.
func (b *builder) limit(size, reach ref) ref {
	return b.binary(ir.OpMaxS, b.sub(size, reach), b.constant(b.typeOf(size), 0))
}

// requireShape guards that the lanes in mask of a varying x differ as those of
// a table do. It returns the least of them, which is that of one lane, and lies
// at most span below the greatest.
func (b *builder) requireShape(x, mask, table, leastLane, span ref) ref {
	// Addresses that differ by a uniform value thus share this guard.
	varying, uniform := b.withoutUniform(b.lowDword(x), new(0))
	origin := b.readLane(varying, leastLane)
	wrong := b.xor(b.sub(varying, table), b.sub(origin, b.readLane(table, leastLane)))
	least := b.add(origin, uniform)
	if b.typeOf(x) == ir.B64 {
		high := b.readLane(b.high(x), leastLane)
		wrong = b.or(wrong, b.xor(b.high(x), high))
		b.require(b.not(b.below(b.add(least, span), least))) // no carry
		least = b.pack(least, high)
	}
	b.requireZero(wrong, mask)
	return least
}

// requireLinear guards that the active lanes of a varying x rise by stride,
// and returns its value in the first of them.
func (b *builder) requireLinear(x, mask ref, stride int) ref {
	first, last := b.activeLanes(mask)
	return b.requireShape(x, mask, b.laneSteps(stride), first, b.mul(b.sub(last, first), b.dword(stride)))
}

func (b *builder) requireSome(mask ref) ref {
	return b.require(b.differ(b.ballot(mask), b.constant(ir.B64, 0)))
}

// locateLinear checks only the first and last active lane against the range.
// The lanes between are then safe to touch, whatever the other guards find.
func (b *builder) locateLinear(r *request, g *group, within bounds) {
	some, lowest := b.requireSome(r.mask), b.constant(b.typeOf(r.uniform), 0)
	if r.varying != 0 {
		lowest = b.requireLinear(r.varying, r.mask, int(g.stride)/int(r.scale))
	}
	first, last := b.activeLanes(r.mask)
	step := b.dword(int(g.stride))
	g.base = b.after(b.requireInside(r, g, within, lowest, b.mul(first, step), b.mul(b.sub(last, first), step)), some)
	g.offsets = b.laneSteps(int(g.stride))
}

// locateFixed likewise checks only the lowest and the highest lane.
func (b *builder) locateFixed(r *request, g *group, within bounds) {
	table := g.fixed.Value()
	offset := func(lane int) int { return int(int32(table[lane])) }
	least, greatest := 0, 0
	for lane := range b.lanes {
		if offset(lane) < offset(least) {
			least = lane
		}
		greatest = max(greatest, offset(lane))
	}
	span, scale := greatest-offset(least), int(r.scale)
	indices := b.perLane(func(lane int) int { return offset(lane) / scale })
	lowest := b.requireShape(r.varying, r.mask, indices, b.dword(least), b.dword(span/scale))
	g.offsets = b.perLane(func(lane int) int { return offset(lane) - offset(least) })
	g.base = b.requireInside(r, g, within, lowest, b.dword(0), b.dword(span))
}

// requireInside guards the span of bytes from the lane whose varying part is
// lowest. It returns the host address that lies some bytes before that lane's.
func (b *builder) requireInside(r *request, g *group, within bounds, lowest, before, span ref) ref {
	if c, ok := b.known(span); ok {
		g.span, span = int(c), b.dword(0)
	}
	if r.Space == ir.Global {
		before, span = b.extend(before), b.extend(span)
	}
	address := b.add(r.uniform, b.mul(lowest, b.constant(b.typeOf(lowest), r.scale)))
	offset := b.sub(address, within.start)
	least := b.add(offset, g.start)
	// The second sum cannot wrap, once the first guard has passed.
	starts := b.scalar(opGuard, ir.Void, within.cache, b.below(least, within.size), least)
	ends := b.scalar(opGuard, ir.Void, within.cache, b.below(b.add(b.add(least, g.reach), span), within.size), least)

	// The offset may be slightly negative, by as much as the displacements make up for.
	base := b.sub(offset, before)
	if r.Space == ir.Local {
		base = b.scalar(opSignExtend, ir.B64, 0, base)
	}
	return b.after(b.add(within.host, base), starts, ends)
}

// locateScattered checks every lane against the range.
func (b *builder) locateScattered(r *request, g *group, within bounds) {
	varying, shift := b.scaled(r), b.sub(r.uniform, within.start)
	least := b.add(varying, b.add(shift, g.start))
	outside := b.not(b.below(b.lowDword(least), b.lowDword(b.limit(within.size, g.reach))))
	if r.Space == ir.Local {
		// These offsets are often a register as it is, which then needs no slot.
		g.base, g.offsets = b.after(within.host, b.requireNone(b.and(r.mask, outside))), b.add(varying, shift)
		return
	}
	outside = b.or(outside, b.differ(b.high(least), b.dword(0)))
	inside := b.vector(opGuardNone, ir.Void, within.cache, b.and(r.mask, outside), b.low(least), b.high(least))
	g.base, g.offsets = b.after(b.sub(within.host, g.start), inside), b.low(least)
}
