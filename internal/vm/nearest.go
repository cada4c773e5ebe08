package vm

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/host/hostmem"
)

// Neighbor relates an address to the allocation nearest to it.
type Neighbor struct {
	Addr  Addr // the address asked about
	Start Addr
	Size  uint64 // as requested; 0 if there is no allocation at all
	Kind  Kind
	Freed bool
}

// Nearest finds the allocation nearest to a, among the live ones and those
// freed recently.
func (r *Root) Nearest(a Addr) Neighbor {
	best := Neighbor{Addr: a}
	if r.base != nil {
		best = r.base.Nearest(a)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	consider := func(m *Mapping) {
		e := m.Extent()
		n := Neighbor{a, m.Addr, e.Size, e.Kind, e.Freed || m.regions == nil}
		if best.Size == 0 || n.distance() < best.distance() {
			best = n
		}
	}
	below, above := r.regions.Load().around(a)
	for _, g := range []*region{below, above} {
		if g != nil {
			consider(g.owner)
		}
	}
	for _, m := range slices.Backward(slices.Concat(r.freed, r.leaving)) {
		consider(m)
	}
	return best
}

// DeviceAddrOf returns the device address of a byte of host memory, if that is lent to
// the device or may have come from its pager. It visits every mapping.
func (r *Root) DeviceAddrOf(host Addr) (device Addr, ok bool) {
	r.regions.Load().each(func(g *region) {
		if offset := host - AddrOf(g.Bytes); g.owner.Kind == Registered && offset < Addr(len(g.Bytes)) {
			device, ok = g.Start+offset, true
		}
	})
	switch {
	case ok:
		return device, true
	case r.base != nil:
		return r.base.DeviceAddrOf(host)
	}
	_, isOwn := hostmem.OwnAt(uint64(host))
	return host, r.paged.pager.Load() != nil && !isOwn && host >= PageSize
}

// Dangles reports whether the address lies in memory of the root's own that has been freed.
func (n Neighbor) Dangles() bool { return n.Freed && n.Kind != Registered && n.distance() == 0 }

// InGap reports whether the address lies in the gap that follows memory of the root's own.
func (n Neighbor) InGap() bool {
	return n.Size > 0 && n.Kind != Registered && n.Addr >= n.Start && 0 < n.distance() && n.distance() <= guardBytes
}

// Far reports whether the distance is so great that it tells the reader nothing.
func (n Neighbor) Far() bool { return n.distance() >= 1<<30 }

// distance is how far the address lies from the nearest byte of the allocation.
func (n Neighbor) distance() uint64 {
	if n.Addr < n.Start {
		return uint64(n.Start - n.Addr)
	}
	return max(uint64(n.Addr-n.Start), n.Size-1) - (n.Size - 1)
}

// String says where the address lies: "16 bytes past the end of the 4096-byte
// device allocation at 0x7f3c20000000".
func (n Neighbor) String() string {
	if n.Size == 0 {
		return "in an address space with no allocations"
	}
	freed := ""
	if n.Freed {
		freed = "freed "
	}
	what := fmt.Sprintf("the %s%d-byte %v at %v", freed, n.Size, n.Kind, n.Start)
	switch offset := uint64(n.Addr - n.Start); {
	case n.Far() && n.Addr < slotAlign:
		return "a null pointer or close to one; the nearest allocation is " + what
	case n.Far():
		return "far from any allocation; the nearest is " + what
	case n.Addr < n.Start:
		return fmt.Sprintf("%d bytes before %s", n.distance(), what)
	case offset < n.Size:
		return fmt.Sprintf("%d bytes into %s", offset, what)
	default:
		return fmt.Sprintf("%d bytes past the end of %s", offset-n.Size, what)
	}
}
