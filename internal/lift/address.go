package lift

import (
	"math/bits"
	"strings"

	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/isa"
	"github.com/wavetank/wavetank/internal/target"
	"github.com/wavetank/wavetank/internal/wave"
)

// A transfer is what each lane of a memory instruction moves.
type transfer struct {
	size   int // bytes
	atomic bool
}

// A route is where some of an instruction's lanes go, for some of their data.
// Where routes overlap, a lane takes at most one of them.
type route struct {
	ir.Place
	addr  ir.Word
	mask  Bool
	first int // the dword of the data at which it starts
	size  int // bytes
	// checked means that an active lane may have no route at all, and so reads zero.
	checked bool
}

// An addressing finds the routes of a transfer.
type addressing func(*lifter, transfer) []route

// byFamily is the addressing that the start of the mnemonic names.
func byFamily(l *lifter, t transfer) []route {
	family, _, _ := strings.Cut(l.in.Op.Mnemonic, "_")
	return families[family](l, t)
}

var families = map[string]addressing{
	"s": scalarRoutes, "ds": localRoutes, "global": globalRoutes,
	"scratch": scratchRoutes, "flat": flatRoutes, "buffer": bufferRoutes,
}

var localPlace = ir.Place{Space: ir.Local, Scope: ir.WorkgroupScope, Counters: ir.LocalCounter}

// vectorPlace decodes the cache policy of a vector access.
func (l *lifter) vectorPlace(space ir.Space, t transfer) ir.Place {
	cache := take(&l.in.Mem.Cache)
	p := ir.Place{Space: space, NonTemporal: cache&isa.NT != 0, Counters: ir.VectorCounter}
	low, high := cache&isa.SC0 != 0, cache&isa.SC1 != 0
	switch scopeBits := l.gpu.Has(target.ScopeBits); {
	case high && (low || t.atomic || !scopeBits):
		p.Scope = ir.SystemScope
	case high || t.atomic || low && !scopeBits: // an atomic's low bit only asks for the old value
		p.Scope = ir.DeviceScope
	case low:
		p.Scope = ir.WorkgroupScope
	}
	return p
}

func inSpace(space ir.Space, p ir.Place) ir.Place {
	p.Space = space
	return p
}

func (l *lifter) offset() int { return int(l.in.Mem.Offset) }

func (l *lifter) laneAddress() U32 { return read[U32](l, l.in.Mem.Addr, l.exec()) }

// dwordAddress adds the lanes' address if there is one, any uniform bases, and the offset.
func (l *lifter) dwordAddress(bases ...U32) U32 {
	terms := append(l.dwords(l.in.Mem.Addr, l.exec()), bases...)
	if len(terms) == 0 {
		return l.U32(uint32(l.offset()))
	}
	sum := terms[0]
	for _, x := range terms[1:] {
		sum = sum.Add(x)
	}
	return plus(sum, l.offset())
}

func globalRoutes(l *lifter, t transfer) []route {
	var addr U64
	if m := l.in.Mem; present(m.Base) {
		addr = l.laneAddress().Extend().Add(uniform[U64](l, m.Base))
	} else {
		addr = read[U64](l, m.Addr, l.exec())
	}
	return []route{{Place: l.vectorPlace(ir.Global, t), addr: plus(addr, l.offset()), mask: l.exec(), size: t.size}}
}

func scratchRoutes(l *lifter, t transfer) []route {
	addr := l.dwordAddress(l.dwords(l.in.Mem.Base, l.allLanes())...)
	return []route{{Place: l.vectorPlace(ir.Private, t), addr: addr, mask: l.exec(), size: t.size}}
}

// flatRoutes sorts the lanes by aperture, before the offset is added.
func flatRoutes(l *lifter, t transfer) []route {
	p := l.vectorPlace(ir.Global, t)
	p.Counters |= ir.LocalCounter
	low, high := l.laneAddress(), l.dword(l.in.Mem.Addr, formatOf[U64](), 1, l.exec())
	local := high.Equal(l.U32(uint32(wave.SharedAperture >> 32)))
	private := high.Equal(l.U32(uint32(wave.PrivateAperture >> 32)))
	return []route{
		{Place: p, addr: plus(ir.Pack(low, high), l.offset()), mask: l.exec().And(local.Or(private).Not()), size: t.size},
		{Place: inSpace(ir.Local, p), addr: plus(low, l.offset()), mask: l.exec().And(local), size: t.size},
		{Place: inSpace(ir.Private, p), addr: plus(low, l.offset()), mask: l.exec().And(private), size: t.size},
	}
}

func localRoutes(l *lifter, t transfer) []route {
	return []route{{Place: localPlace, addr: l.dwordAddress(), mask: l.exec(), size: t.size}}
}

// twoAddresses puts each half of the data at its own offset, which counts strides of such halves.
func twoAddresses(stride int) addressing {
	return func(l *lifter, t transfer) []route {
		size := t.size / 2
		at := func(offset int32) U32 { return plus(l.laneAddress(), int(offset)*stride*size) }
		return []route{
			{Place: localPlace, addr: at(l.in.Mem.Offset), mask: l.exec(), size: size},
			{Place: localPlace, addr: at(l.in.Mem.Offset1), mask: l.exec(), size: size, first: size / 4},
		}
	}
}

// byLane gives each lane its own dword of LDS, from the address in M0 on.
func byLane(l *lifter, t transfer) []route {
	own := l.PerLane(func(lane int) uint32 { return 4 * uint32(lane) })
	addr := plus(own.Add(field(l.Scalar(wave.M0), 0, 16)), l.offset())
	return []route{{Place: localPlace, addr: addr, mask: l.exec(), size: t.size}}
}

// scalarRoutes ignores the two low bits of the address, as the hardware does.
func scalarRoutes(l *lifter, t transfer) []route {
	m := l.in.Mem
	r := route{Place: ir.Place{Space: ir.Global, Counters: ir.LocalCounter}, mask: l.allLanes(), size: t.size}
	if take(&l.in.Mem.Cache) != 0 || t.atomic {
		r.Scope = ir.DeviceScope
	}
	address := func(base U64) U64 {
		if present(m.SOffset) {
			base = base.Add(uniform[U32](l, m.SOffset).Extend())
		}
		return plus(plus(base, l.offset()&3).And(l.U64(^uint64(3))), l.offset()&^3)
	}
	if !present(m.Resource) {
		r.addr = address(uniform[U64](l, m.Base))
		return []route{r}
	}
	b := l.buffer()
	return rangeChecked(r, t, address(b.base), address(l.U64(0)).Lo(), b.records.Mul(b.stride.Max(l.U32(1))))
}

// A buffer is a decoded resource descriptor.
type buffer struct {
	base            U64
	stride, records U32
	scratch         Bool // it is the private segment's, perhaps with its base moved
	linear          Bool // it is neither swizzled nor indexed by lane
}

func (l *lifter) buffer() buffer {
	const swizzleBit, addLaneBit = 31, 23
	d := l.dwords(l.in.Mem.Resource, l.allLanes())
	return buffer{
		base:    ir.Pack(d[0], field(d[1], 0, 16)),
		stride:  field(d[1], 16, 14),
		records: d[2],
		scratch: d[1].Equal(l.U32(wave.ScratchDescriptor[1])),
		linear:  hasBit(d[1], swizzleBit).Or(hasBit(d[3], addLaneBit)).Not(),
	}
}

func bufferRoutes(l *lifter, t transfer) []route {
	m, b := &l.in.Mem, l.buffer()
	scalarOffset := uniform[U32](l, m.SOffset)
	indexed := take(&m.IdxEn)
	offset := l.U32(uint32(m.Offset))
	if take(&m.OffEn) {
		offset = plus(l.dword(m.Addr, formatOf[U32](), int(m.Addr.Dwords)-1, l.exec()), l.offset())
	}
	global := route{Place: l.vectorPlace(ir.Global, t), mask: l.exec().And(b.linear), size: t.size}
	addr := offset.Extend().Add(b.base.Add(scalarOffset.Extend()))
	room := subSat(b.records, scalarOffset)

	const unsupported = "unsupported buffer descriptor: it is swizzled or adds the lane, and is not the private segment's"
	if indexed {
		// With a stride, records counts elements and only the index is checked.
		l.Require(b.linear, unsupported)
		index, strided := l.laneAddress(), nonZero(b.stride)
		global.mask = global.mask.And(index.Less(b.records).Or(strided.Not()))
		room = ir.Select(strided, l.U32(^uint32(0)), room)
		return rangeChecked(global, t, wideProduct(index, b.stride).Add(addr), offset, room)
	}

	// The base and the scalar offset count the bytes of the whole wave.
	l.Require(b.linear.Or(b.scratch), unsupported)
	frame := l.Scalar(register(m.Resource, 0)).Add(scalarOffset)
	frame = shr(frame, bits.TrailingZeros(uint(l.gpu.Lanes)))
	private := global
	private.Space, private.addr, private.mask = ir.Private, l.dwordAddress(frame), l.exec().And(b.scratch)
	return append(rangeChecked(global, t, addr, offset, room), private)
}

// rangeChecked sends each dword to addr only if it ends within room. Lanes
// that straddle the end are rare, so they have routes of their own.
func rangeChecked(r route, t transfer, addr U64, offset, room U32) []route {
	fits := func(size int) Bool { return offset.Less(subSat(room, room.Const(uint32(size-1)))) }
	straddling := r.mask.And(fits(t.size).Not())
	r.addr, r.mask, r.checked = addr, r.mask.And(fits(t.size)), true
	routes := []route{r}
	for end := 4; end < t.size && !t.atomic; end += 4 {
		r.addr, r.mask, r.first, r.size = plus(addr, end-4), straddling.And(fits(end)), end/4-1, 4
		routes = append(routes, r)
	}
	return routes
}
