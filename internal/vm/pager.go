package vm

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/host/interval"
)

// A Pager gives the device memory of the program's own as kernels ask for it, as the driver's handler of page faults
// does. Its methods are called from entered views, so they must wait for none.
type Pager interface {
	// PageIn returns the memory around an address that has one access, if the device has any there.
	PageIn(a Addr) (interval.Span, Access, bool)
	// Unchanged reports whether an earlier answer still holds.
	Unchanged(interval.Span, Access) bool
}

const (
	// longestAccess is at least as many bytes as one lane moves.
	longestAccess = 64
	// maxPaged bounds the ranges that each dispatch has to check.
	maxPaged = 64
)

// pagedMemory is the answers of a pager. The program changes its memory without telling us, so each new snapshot
// checks them. A change while a kernel runs shows as a fault on the host, which the scheduler recovers from.
type pagedMemory struct {
	pager atomic.Pointer[Pager]

	mu    sync.Mutex
	parts []part
}

// SetPager has views ask p for what the root lacks, and forgets earlier answers. Once it returns, no wave uses those.
func (r *Root) SetPager(p Pager) {
	r.paged.mu.Lock()
	r.paged.pager.Store(&p)
	r.paged.parts = nil
	r.paged.mu.Unlock()
	r.synchronize()
}

func (r Range) span() interval.Span {
	return interval.Span{Start: uint64(r.Start), End: uint64(r.End())}
}

func (set *viewSet) pageIn(a Addr) (part, bool) {
	pager := set.paged.pager.Load()
	if pager == nil {
		return part{}, false
	}
	set.paged.mu.Lock()
	defer set.paged.mu.Unlock()
	for _, p := range set.paged.parts {
		if p.Start <= a && a < p.End()-longestAccess { // nearer to its end, it matters whether the memory has grown
			return p, true
		}
	}
	span, access, ok := (*pager).PageIn(a)
	if !ok {
		return part{}, false
	}
	set.paged.parts = slices.DeleteFunc(set.paged.parts, func(p part) bool { return span.Covers(p.span()) })
	bytes := unsafe.Slice((*byte)(unsafe.Add(nil, span.Start)), span.Len())
	p := part{Range{Start: Addr(span.Start), Bytes: bytes}, access}
	set.paged.parts = append(set.paged.parts, p)
	return p, true
}

func (set *viewSet) checkPaged() {
	pager := set.paged.pager.Load()
	if pager == nil {
		return
	}
	set.paged.mu.Lock()
	defer set.paged.mu.Unlock()
	before := len(set.paged.parts)
	set.paged.parts = slices.DeleteFunc(set.paged.parts, func(p part) bool {
		return before > maxPaged || !(*pager).Unchanged(p.span(), p.access)
	})
	if len(set.paged.parts) < before {
		set.restamp()
	}
}
