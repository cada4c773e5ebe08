package vm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/host/nofork"
)

// Errors that a root's methods wrap.
var (
	ErrSize      = errors.New("bad size")
	ErrNoMemory  = errors.New("out of host address space")
	ErrNotMapped = errors.New("not mapped in this address space")
)

const (
	maxBytes = 1 << 46 // half of a host's address space

	// hostGranule is what lent memory is rounded outward to. Compilers widen
	// loads within an aligned 16 bytes, and those never cross a host page.
	hostGranule = 16

	// Freed addresses stay out of use for a while, so that a dangling pointer
	// faults instead of landing in the next allocation.
	quarantineCount = 256
	quarantineBytes = 16 << 30
)

// Root is an address space: a set of mappings with their backing memory. It
// is safe for concurrent use.
//
// Calls that take access away wait for every entered [View] of the root, so a
// goroutine must leave its own view before it calls them.
type Root struct {
	// Quarantine is how many more freed mappings than usual stay out of use. It is set before the first is freed.
	Quarantine int

	regions  atomic.Pointer[tree] // stored under mu
	base     *Root                // whose mappings it has too; may be nil
	*viewSet                      // shared with the base

	holds   atomic.Int64 // one for each snapshot that is held, and one until it is retired
	retired func()

	mu         sync.Mutex
	memory     heap
	aliases    heap // inaccessible, so that the host cannot mistake an alias for memory
	lastID     uint64
	leaving    []*Mapping // unmapped, but views may still hold their ranges
	freed      []*Mapping // the quarantine, oldest first
	freedBytes int

	mostFreedBytes int // 0 unless the process has a limit, of which the program needs the rest
}

// NewRoot returns an empty address space.
func NewRoot() *Root {
	r := newRoot(nil, new(viewSet))
	r.stamp.Store(lastStamp.Add(1))
	return r
}

// NewOverlay returns an address space that has the mappings of r, now and later,
// beside its own. It must be closed before r, and can have no overlay itself.
func (r *Root) NewOverlay() *Root {
	overlay := newRoot(r, r.viewSet)
	overlay.Quarantine = r.Quarantine
	return overlay
}

func newRoot(base *Root, views *viewSet) *Root {
	r := &Root{
		base: base, viewSet: views,
		memory:  heap{prot: readWrite},
		aliases: heap{prot: unix.PROT_NONE},
	}
	if reserve, limited := hostmem.Reserve(); limited {
		r.mostFreedBytes = int(min(reserve/2, quarantineBytes))
	}
	r.holds.Store(1)
	return r
}

// Allocate maps size bytes of zeros at the same address for host and device.
// As on hardware, the device can reach the rest of the last page. A gap that
// it cannot reach follows. An allocation of 2 MiB or more is aligned to 2 MiB,
// as the driver's are; malloc in a kernel relies on that.
func (r *Root) Allocate(size uint64, kind Kind) (*Mapping, error) {
	return r.AllocateFor(EveryAgent, size, kind)
}

// AllocateFor is like [Root.Allocate], for some agents only.
func (r *Root) AllocateFor(agents Agents, size uint64, kind Kind) (*Mapping, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	slot, err := r.take(&r.memory, size)
	if err != nil {
		return nil, err
	}
	if kind == Device && len(slot) > largestSlot {
		nofork.KeepMemory(slot) // or each page that a kernel writes after a fork would be copied
	}
	m := &Mapping{Addr: AddrOf(slot), Bytes: slot[:size:size], Kind: kind, home: &r.memory, slot: slot}
	paged := roundUp(size, PageSize)
	r.expose(m, part{Range{Start: m.Addr, Bytes: slot[:paged:paged]}, agents.Full()})
	return m, nil
}

// MapHost lends host memory to the device at its own address, rounded outward
// to 16 bytes. It may overlap other mappings.
func (r *Root) MapHost(host []byte) (*Mapping, error) {
	if err := checkSize(uint64(len(host))); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	m := &Mapping{Addr: AddrOf(host), Bytes: host, Kind: Registered}
	r.expose(m, m.lent())
	return m, nil
}

// MapAlias is like [Root.MapHost], but picks a new device address, at the
// same offset in its page. The host cannot use that address.
func (r *Root) MapAlias(host []byte) (*Mapping, error) {
	if err := checkSize(uint64(len(host))); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	slot, err := r.take(&r.aliases, uint64(len(host))+PageSize)
	if err != nil {
		return nil, err
	}
	m := &Mapping{Addr: AddrOf(slot) + AddrOf(host)%PageSize, Bytes: host, Kind: Registered, home: &r.aliases, slot: slot}
	r.expose(m, m.lent())
	return m, nil
}

// lent returns what the device sees of the host memory in m.
func (m *Mapping) lent() part {
	lead := m.Addr % hostGranule
	first := (*byte)(unsafe.Add(unsafe.Pointer(&m.Bytes[0]), -int(lead)))
	bytes := unsafe.Slice(first, roundUp(uint64(lead)+uint64(len(m.Bytes)), hostGranule))
	return part{Range{Start: m.Addr - lead, Bytes: bytes}, EveryAgent.Full()}
}

// Free unmaps m. Once it returns, no wave touches the memory through m.
func (r *Root) Free(m *Mapping) error {
	if err := r.withdraw(m); err != nil {
		return err
	}
	if m.home != nil {
		r.Discard(m)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.leaving = slices.DeleteFunc(r.leaving, func(other *Mapping) bool { return other == m })
	if m.Kind == Code {
		m.release() // a device knows which code is loaded, and needs no quarantine
		return nil
	}
	r.freed, r.freedBytes = append(r.freed, m), r.freedBytes+len(m.slot)
	r.shortenQuarantine(quarantineCount+r.Quarantine, cmp.Or(r.mostFreedBytes, max(quarantineBytes, len(m.slot))))
	return nil
}

// Retire has last called once no snapshot of r is held, by whoever releases
// the last. No handle may name r any more.
func (r *Root) Retire(last func()) {
	r.retired = last
	r.drop()
}

func (r *Root) drop() {
	left := r.holds.Add(-1)
	if left == 0 {
		r.retired()
	}
}

// Close frees every mapping and returns all address space to the host. No
// other method may be running, and the root's handles should be unregistered.
func (r *Root) Close() {
	all := r.regions.Swap(nil)
	r.synchronize()
	r.mu.Lock()
	defer r.mu.Unlock()
	all.each(func(g *region) {
		if m := g.owner; m.regions != nil {
			m.regions = nil
			m.release()
		}
	})
	r.shortenQuarantine(0, 0)
	r.memory.close()
	r.aliases.close()
}

// Find returns the mapping through which the device reaches a, or nil. Of
// several it returns the one that reaches furthest. It takes no lock.
func (r *Root) Find(a Addr) *Mapping {
	if g := r.find(a); g != nil {
		return g.owner
	}
	return nil
}

func (r *Root) find(a Addr) *region {
	if g := r.regions.Load().find(a); g != nil || r.base == nil {
		return g
	}
	return r.base.find(a)
}

func checkSize(size uint64) error {
	switch {
	case size == 0:
		return fmt.Errorf("%w: cannot map 0 bytes", ErrSize)
	case size > maxBytes:
		return fmt.Errorf("%w: cannot map %d bytes", ErrNoMemory, size)
	}
	return nil
}

// take gets a slot from h, emptying the quarantine if that is what it takes.
func (r *Root) take(h *heap, size uint64) ([]byte, error) {
	if err := checkSize(size); err != nil {
		return nil, err
	}
	slot, err := h.take(size)
	if err != nil {
		r.shortenQuarantine(0, 0)
		slot, err = h.take(size)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: mapping %d bytes: %w", ErrNoMemory, size, err)
	}
	return slot, nil
}

func (r *Root) shortenQuarantine(count, bytes int) {
	n := 0
	for ; len(r.freed)-n > count || r.freedBytes > bytes; n++ {
		r.freedBytes -= len(r.freed[n].slot)
		r.freed[n].release()
	}
	r.freed = slices.Delete(r.freed, 0, n)
}

func (m *Mapping) release() {
	switch {
	case m.ownsSlot:
		hostmem.Unmap(m.slot)
	case m.home != nil && (len(m.slot) > largestSlot || !m.inFile.Load()): // another process's memory is never reused
		m.home.give(m.slot)
	}
}

// expose replaces, in one step, all that the device sees of m.
func (r *Root) expose(m *Mapping, parts ...part) {
	t := r.regions.Load()
	for _, g := range m.regions {
		t = t.remove(g)
	}
	m.regions = nil
	for _, p := range parts {
		r.lastID++
		g := &region{p, m, r.lastID}
		m.regions, t = append(m.regions, g), t.insert(g)
	}
	r.regions.Store(t)
}

func (r *Root) check(m *Mapping) error {
	if m.regions == nil || !r.regions.Load().holds(m.regions[0]) {
		return fmt.Errorf("the %v at %v is %w", m.Kind, m.Addr, ErrNotMapped)
	}
	return nil
}

// withdraw hides m from the device, and waits until no view uses it.
func (r *Root) withdraw(m *Mapping) error {
	r.mu.Lock()
	err := r.check(m)
	if err == nil {
		r.expose(m)
		r.leaving = append(r.leaving, m)
	}
	r.mu.Unlock()
	if err == nil {
		r.synchronize()
	}
	return err
}
