package jit

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/vm"
)

// site caches the range that a global access last used. The zero site holds no address.
type site struct {
	start, size uint64
	host        uintptr
}

// siteID is the index of a site. Accesses may share one, at the cost of misses.
type siteID uint32

// sitesOfAKind serve loads, and as many more hold only writable ranges.
const sitesOfAKind = 2048

var sitesMade [2]atomic.Uint32

func newSite(write bool) siteID {
	kind := 0
	if write {
		kind = 1
	}
	return siteID(kind*sitesOfAKind) + siteID(sitesMade[kind].Add(1)%sitesOfAKind)
}

// offset is that of the site from frameRegister.
func (id siteID) offset() int { return sitesOffset + int(id)*int(unsafe.Sizeof(site{})) }

func (id siteID) writes() bool { return id >= sitesOfAKind }

// maxSiteBytes lets a signed dword reach all of a site, with room for displacements.
const maxSiteBytes = 1<<31 - 1<<21

// siteAround returns the range that holds an address, or the nearest part of a huge one.
func siteAround(view *vm.View, address uint64, write bool) (site, bool) {
	r, ok := view.Resolve(vm.Addr(address))
	if !ok || write && !r.Writable {
		return site{}, false
	}
	size := min(uint64(len(r.Bytes)), maxSiteBytes)
	offset := address - uint64(r.Start)
	skip := min(offset-min(offset, size/2), uint64(len(r.Bytes))-size)
	return site{start: uint64(r.Start) + skip, size: size, host: uintptr(unsafe.Pointer(&r.Bytes[skip]))}, true
}

// miss is what a failed range guard leaves behind: offsets from its site's start.
type miss struct {
	low, high [maxWidth]uint32 // of one strip
	lanes     uint64           // those of the strip that missed; 0 if the access is uniform
	uniform   uint64
}

// take returns the offset of the first lane that missed.
func (m *miss) take() uint64 {
	if m.lanes == 0 {
		return m.uniform
	}
	lane := bits.TrailingZeros64(m.lanes)
	m.lanes = 0
	return uint64(m.low[lane]) | uint64(m.high[lane])<<32
}

func (m *Machine) emptySites(stamp vm.Stamp) {
	for _, id := range m.filled {
		m.frame.sites[id] = site{}
	}
	m.filled, m.stamp = m.filled[:0], stamp
}

// fillSite caches the range that lies at an offset from the site's present one.
func (m *Machine) fillSite(id siteID, offset uint64, view *vm.View) bool {
	cached := &m.frame.sites[id]
	s, ok := siteAround(view, cached.start+offset, id.writes())
	if ok {
		if cached.size == 0 {
			m.filled = append(m.filled, id)
		}
		*cached = s
	}
	return ok
}
