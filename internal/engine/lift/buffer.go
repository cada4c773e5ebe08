package lift

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A buffer is a decoded resource descriptor.
type buffer struct {
	base            U64
	stride, records U32
	scratch         Bool // it is the private segment's, perhaps with its base moved
	addsLane        Bool // to the index
	bound           Bool // otherwise all of it is out of range, to a vector instruction

	// A swizzled buffer interleaves the elements of 2^interleave records. Each has 2^element bytes.
	swizzled            Bool
	interleave, element U32

	check      U32 // RDNA's choice of range check
	dataFormat U32 // on GFX9
}

func (l *lifter) buffer() buffer { return l.bufferOf(l.dwords(l.in.Mem.Resource, l.allLanes())) }

func (l *lifter) bufferOf(d []U32) buffer {
	b := buffer{
		base: ir.Pack(d[0], field(d[1], 0, 16)), stride: field(d[1], 16, 14), records: d[2],
		interleave: plus(field(d[3], 21, 2), 3), addsLane: hasBit(d[3], 23),
	}
	if l.gpu.Generation == target.GFX9 {
		b.swizzled, b.element = hasBit(d[1], 31), l.U32(2)
		b.scratch = d[1].Equal(l.U32(wave.ScratchDescriptor[1]))
		b.dataFormat = field(d[3], 15, 4)
		b.bound = nonZero(d[3].And(l.U32(0xf<<15 | 1<<23))) // it has a data format, or adds the lane
		return b
	}
	swizzle := shr(d[1], 30)
	b.swizzled, b.element = nonZero(swizzle), plus(swizzle, 1)
	b.check = field(d[3], 28, 2)
	b.bound = nonZero(d[3].And(l.U32(0x3f<<12 | 1<<23)))
	return b
}

// An extent is an offset, and the bytes within which an access from there must end.
type extent struct{ offset, room U32 }

func (e extent) fits(size int) Bool { return e.holds(e.room.Const(uint32(size - 1))) }

// holds reports whether the byte at a distance from the offset is in range.
func (e extent) holds(distance U32) Bool { return e.offset.Less(subSat(e.room, distance)) }

// A bufferAccess is where the lanes of a vector instruction point in a buffer.
type bufferAccess struct {
	buffer
	extent
	index, scalarOffset U32
	indexed             bool
	mask                Bool // the active lanes whose index is in range
}

func (l *lifter) bufferAccess(b buffer) bufferAccess {
	m := &l.in.Mem
	a := bufferAccess{buffer: b, scalarOffset: uniform[U32](l, m.SOffset), indexed: take(&m.IdxEn)}
	a.mask = l.exec().And(b.bound)
	a.offset = l.U32(uint32(m.Offset))
	hasOffset := take(&m.OffEn)
	if hasOffset {
		a.offset = plus(l.dword(m.Addr, formatOf[U32](), int(m.Addr.Dwords)-1, l.exec()), l.offset())
	}
	a.index = orZero(b.addsLane, l.Lane())
	if a.indexed {
		a.index = a.index.Add(l.laneAddress())
	}
	if l.gpu.Generation == target.GFX9 {
		a.checkByKind()
	} else {
		a.checkAsChosen()
	}
	return a
}

// checkByKind checks an index if there is one and records have a size, and otherwise
// the offset. A buffer that only adds the lane is not checked at all.
func (a *bufferAccess) checkByKind() {
	unlimited := a.addsLane
	if a.indexed {
		unlimited = nonZero(a.stride)
		a.mask = a.mask.And(a.index.Less(a.records).Or(unlimited.Not()))
	}
	a.room = ir.Select(unlimited, a.records.Const(^uint32(0)), subSat(a.records, a.scalarOffset))
}

// checkAsChosen follows OOB_SELECT. A raw buffer that is swizzled counts as one of records.
func (a *bufferAccess) checkAsChosen() {
	const withinRecord, indexOnly, unlessEmpty, raw = 0, 1, 2, 3
	k := a.records.Const
	check := ir.Select(a.check.Equal(k(raw)).And(a.swizzled).And(nonZero(a.stride)), k(withinRecord), a.check)
	a.mask = a.mask.And(a.index.Less(a.records).Or(k(indexOnly).Less(check)))

	isRaw, restOfBuffer := check.Equal(k(raw)), subSat(a.records, a.scalarOffset)
	isWithinRecord := check.Equal(k(withinRecord))
	allOrNothing := orZero(check.Less(k(unlessEmpty)).Or(nonZero(a.records)), k(^uint32(0)))
	a.room = ir.Select(isRaw, restOfBuffer, ir.Select(isWithinRecord, a.stride, allOrNothing))
}

func (a bufferAccess) start() U64 { return a.base.Add(a.scalarOffset.Extend()) }

// address returns where the byte at a distance from the offset lies, in a buffer of any kind.
func (a bufferAccess) address(distance int) U64 {
	offset, within := plus(a.offset, distance), ones(a.offset, a.element)
	group, member := a.index.Shr(a.interleave), a.index.And(ones(offset, a.interleave))
	swizzled := wideProduct(group, a.stride).Add(andNot(offset, within).Extend()).Shl(a.interleave).
		Add(member.Shl(a.element).Or(offset.And(within)).Extend())
	return a.start().Add(ir.Select(a.swizzled, swizzled, a.linearAddress(distance)))
}

// linearAddress is like address, but counts from the start of a buffer that is not swizzled.
func (a bufferAccess) linearAddress(distance int) U64 {
	return wideProduct(a.index, a.stride).Add(plus(a.offset, distance).Extend())
}

// bufferRoutes gives the common cases a route each: a whole access in a plain
// buffer, and the private segment. The rest go dword by dword.
func bufferRoutes(l *lifter, t transfer) []route {
	b := l.buffer()
	if l.gpu.Generation == target.GFX9 {
		b.stride = b.stride.Or(orZero(b.addsLane, shl(b.dataFormat, 14))) // a format is of no use here
	}
	a := l.bufferAccess(b)

	plain, addr := b.swizzled.Or(b.addsLane).Not(), a.offset.Extend().Add(a.start())
	if a.indexed {
		addr = wideProduct(l.laneAddress(), b.stride).Add(addr)
	}
	whole := route{Place: l.vectorPlace(ir.Global, t), addr: addr, size: t.size, checked: true}
	whole.mask = a.mask.And(plain).And(a.fits(t.size))
	routes, unusual := []route{whole}, plain.Not()
	if !a.indexed && l.gpu.Generation == target.GFX9 {
		// The base and the scalar offset count the bytes of the whole wave.
		frame := shr(b.base.Lo().Add(a.scalarOffset), bits.TrailingZeros(uint(l.gpu.Lanes)))
		private := route{Place: inSpace(ir.Private, whole.Place), addr: l.dwordAddress(frame), size: t.size}
		private.mask = l.exec().And(b.scratch)
		routes = append(routes, private)
		unusual = unusual.And(b.scratch.Not())
	}
	if t.size > 4 && !t.atomic {
		unusual = unusual.Or(plain.And(a.fits(4)).And(a.fits(t.size).Not()))
	}
	return append(routes, whole.inPieces(t, a.mask.And(unusual), a.extent, a.address)...)
}

// inPieces returns routes like r for the lanes of mask: one for each dword, if
// that is in range. An atomic stays whole.
func (r route) inPieces(t transfer, mask Bool, within extent, address func(distance int) U64) (pieces []route) {
	if !t.atomic {
		r.size = min(t.size, 4)
	}
	for at := 0; at < t.size; at += r.size {
		r.first = at / 4
		r.addr, r.mask = address(at), mask.And(within.fits(at+r.size))
		pieces = append(pieces, r)
	}
	return pieces
}
