package lift

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// A transfer is what each lane of a memory instruction moves.
type transfer struct {
	size   int // bytes
	atomic bool
}

// A route is one of the IR's accesses that make up a memory instruction: an address space, an address, the lanes that
// use them, and the part of the data that they move. A flat access, for example, has a route to each of three spaces.
// Where routes cover the same data, a lane takes at most one of them.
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
func byFamily(l *lifter, t transfer) []route { return families[l.family()](l, t) }

var families = map[string]addressing{
	scalarFamily: scalarRoutes(1), "ds": localRoutes, "global": globalRoutes,
	"scratch": scratchRoutes, "flat": flatRoutes, "buffer": bufferRoutes,
}

var localPlace = ir.Place{Space: ir.Local, Scope: ir.WorkgroupScope, Counters: ir.LocalCounter}

// vectorPlace decodes the cache policy of a vector access.
func (l *lifter) vectorPlace(space ir.Space, t transfer) ir.Place {
	cache := take(&l.in.Mem.Cache)
	p := ir.Place{Space: space, NonTemporal: cache&isa.NT != 0, Counters: ir.VectorCounter}
	if l.gpu.Generation != target.GFX9 && !present(l.in.Dst) {
		p.Counters = ir.StoreCounter
	}
	if l.gpu.Generation == target.GFX12 { // whose scopes are numbered as the IR's
		const nonTemporal = 1
		hint := take(&l.in.Mem.Hint)
		p.NonTemporal = hint == nonTemporal && !t.atomic
		p.Scope = ir.Scope(take(&l.in.Mem.Scope))
		if t.atomic {
			p.Scope = max(p.Scope, ir.DeviceScope)
		}
		return p
	}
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

// globalByLane gives each lane its own dword, from the base on.
func globalByLane(l *lifter, t transfer) []route {
	addr := shl(l.Lane(), 2).Extend()
	if present(l.in.Mem.Base) {
		addr = addr.Add(uniform[U64](l, l.in.Mem.Base))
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
	local := high.Equal(l.U32(uint32(target.SharedAperture >> 32)))
	private := high.Equal(l.U32(uint32(target.PrivateAperture >> 32)))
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
	return []route{{Place: localPlace, addr: l.ownPlace(field(l.Scalar(wave.M0), 0, 16), 4), mask: l.exec(), size: t.size}}
}

// directRoute is the LDS's end of a transfer that bypasses the registers. Three dwords take the room of four.
func (l *lifter) directRoute(dwords int) route {
	addr := l.ownPlace(l.localBase(), 4<<bits.Len(uint(dwords-1)))
	r := route{Place: localPlace, addr: addr, mask: l.exec(), size: 4 * dwords}
	r.Counters = ir.VectorCounter
	return r
}

// localBase returns as many low bits of M0 as an address in the LDS has.
func (l *lifter) localBase() U32 {
	return field(l.Scalar(wave.M0), 0, bits.Len(uint(l.gpu.LDSBytes-1)))
}

// ownPlace spaces the lanes evenly from a base and the offset on.
func (l *lifter) ownPlace(base U32, stride int) U32 {
	return plus(l.PerLane(func(lane int) uint32 { return uint32(stride * lane) }).Add(base), l.offset())
}

// scalarRoutes counts the register offset in units of some bytes. It ignores
// the low bits of the address, within a dword or a smaller element, as the hardware does.
func scalarRoutes(unit uint) addressing {
	return func(l *lifter, t transfer) []route {
		m := l.in.Mem
		r := route{Place: ir.Place{Space: ir.Global, Counters: ir.ScalarCounter}, mask: l.allLanes(), size: t.size}
		take(&l.in.Mem.Hint)
		r.Scope = ir.Scope(take(&l.in.Mem.Scope))
		cache := take(&l.in.Mem.Cache)
		if cache&^isa.NV != 0 || t.atomic {
			r.Scope = ir.DeviceScope
		}
		low := min(t.size, 4) - 1
		address := func(base U64) U64 {
			if present(m.SOffset) {
				base = base.Add(shl(uniform[U32](l, m.SOffset).Extend(), bits.TrailingZeros(unit)))
			}
			return plus(plus(base, l.offset()&low).And(l.U64(^uint64(low))), l.offset()&^low)
		}
		if !present(m.Resource) {
			r.addr = address(uniform[U64](l, m.Base))
			return []route{r}
		}
		b := l.buffer()
		addr, within := address(b.base), extent{address(l.U64(0)).Lo(), b.records.Mul(b.stride.Max(l.U32(1)))}
		r.addr, r.mask = addr, within.fits(t.size)
		r.checked = true
		return append([]route{r}, r.inPieces(t, r.mask.Not(), within, func(at int) U64 { return plus(addr, at) })...)
	}
}
