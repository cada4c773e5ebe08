package frame

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/vm"
)

// A Site caches the range of memory that a global access last used. An address passes if it is less than
// Limit above Start, and then lies as far above Host. The zero Site passes none.
type Site struct {
	Start, Limit uint64
	Host         uintptr
	Ahead        int64 // the distance at which to prefetch
}

// SiteWords is the size of a [Site].
const SiteWords = int(unsafe.Sizeof(Site{}) / 8)

// MaxRange lets a signed dword reach all of a site's range, with room for displacements.
const MaxRange = 1<<31 - 1<<21

// SiteAround returns the range that holds an address, or the nearest part of a huge one.
func SiteAround(view *vm.View, address uint64, write bool) (Site, bool) {
	r, ok := view.Resolve(vm.Addr(address))
	if !ok || write && !r.Writable {
		return Site{}, false
	}
	size := min(uint64(len(r.Bytes)), MaxRange)
	offset := address - uint64(r.Start)
	skip := min(offset-min(offset, size/2), uint64(len(r.Bytes))-size)
	return Site{Start: uint64(r.Start) + skip, Limit: size, Host: uintptr(unsafe.Pointer(&r.Bytes[skip]))}, true
}

// Narrowed returns the site that passes an address if s holds the bytes between two distances from it.
func (s Site) Narrowed(from, to int) Site {
	reach := uint64(max(to-from-1, 0))
	return Site{Start: s.Start - uint64(from), Limit: s.Limit - min(reach, s.Limit), Host: s.Host - uintptr(from)}
}

// Only returns the site that passes no more of s than it must for an address and a span.
func (s Site) Only(address, span uint64) Site {
	return Site{Start: address, Limit: span + 1, Host: s.Host + uintptr(address-s.Start)}
}

// Passes reports whether s passes an address, and that which lies span above it.
func (s Site) Passes(address, span uint64) bool {
	offset := address - s.Start
	return offset < s.Limit && offset+span < s.Limit
}
