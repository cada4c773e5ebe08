package check

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// lineBytes is the size of a line of memory, so that one word has a bit for each of its bytes.
const lineBytes = 64

// A class is a way to access memory. Reads commute with each other, and so do updates.
type class uint8

const (
	reading  class = iota
	updating       // an atomic that combines its operand with memory
	writing
)

// An access is one execution of a memory instruction by a wave. Its time and its wave are what race detectors
// call an epoch.
type access struct {
	time   uint64
	group  uint32
	site   uint32
	since  uint32 // how long before it its workgroup last passed a barrier
	behind uint16 // how long before it its wave's vector accesses were all complete
	wave   uint8  // its index in the workgroup
	class  class
}

func (a *access) barrier() uint64 { return a.time - uint64(a.since) }

// A laneMap says which lane each byte of a run belongs to.
type laneMap struct {
	start int16 // of the run, from that of a line
	first uint8
	step  int8
}

// laneAt returns whose a byte of the line is, and which of that lane's.
func (l laneMap) laneAt(b, size int) (lane, offset int) {
	b -= int(l.start)
	return int(l.first) + b/size*int(l.step), b % size
}

// An entry is an access, as far as it lies in one line and has not been superseded.
type entry struct {
	bytes uint64
	access
	laneMap
	next uint32 // in the line's list; 0 ends it

	repeats  bool // it wrote what another wave just had
	observed bool // another wave has synchronised through it, so it is complete
}

// A line has the list of entries for 64 bytes. It sums them up, so that most accesses need not look at them.
type line struct {
	touched [writing + 1]uint64 // by class; may have bytes that no entry has any more
	// recent are bytes of which one more access in the class would tell nothing new.
	recent [writing]uint64
	time   uint64 // of the last entry
	group  uint32 // likewise
	first  uint32 // of the list
}

const (
	pageBytes = 64 << 10

	// A history that outgrows these starts over.
	maxPages, maxEntries = 1 << 15, 1 << 25
	// Past this many deferred reads, a page gets its lines at its next read.
	maxDeferred = 1 << 23
	// maxHistoryBytes is about what those three take.
	maxHistoryBytes = 4 << 30
)

// historyHalvings returns how often the bounds of a history are halved, so that it fits the limits of the process.
func historyHalvings() int {
	reserve, _ := hostmem.Reserve()
	return bits.Len64(maxHistoryBytes / (reserve/4 + 1))
}

// A page has no lines until something but a read reaches it. Most never need them.
type page struct {
	number   uint64
	lines    []line
	deferred []deferredRead
}

// A deferredRead lies in a page without lines. It is a whole access of some shape, or else one run.
type deferredRead struct {
	access
	shape         *probe.Shape
	offset, bytes uint16
	lane          uint8
	step          int8
}

// A history is the race detector's shadow of some memory. For each byte it has the last write, and an earlier
// read and update with nothing to order them.
type history struct {
	size     int // of a page, which is less for a small LDS
	entries  []entry
	free     uint32 // a list
	deferred int
	halvings int // of its bounds

	pages    []*page // in use, and then spare ones up to the capacity
	byHash   []*page // a cache of the next
	byNumber map[uint64]*page
}

// reset forgets everything, for memory of some size.
func (h *history) reset(bytes int) {
	h.size = min(bytes, pageBytes)
	if h.byNumber == nil {
		const cached = 4096
		h.halvings = historyHalvings()
		h.byNumber = map[uint64]*page{}
		h.byHash = make([]*page, min(cached, 1<<bits.Len(uint(bytes/pageBytes))))
	}
	for _, p := range h.pages {
		h.byHash[p.number&uint64(len(h.byHash)-1)] = nil
	}
	clear(h.byNumber)
	h.pages = h.pages[:0]
	h.entries = append(h.entries[:0], entry{}) // so that no entry has the index 0
	h.free = 0
	h.deferred = 0
}

func (h *history) full() bool {
	return len(h.pages) >= maxPages>>h.halvings || len(h.entries) >= maxEntries>>h.halvings
}

func (h *history) page(number uint64) *page {
	if p := h.byHash[number&uint64(len(h.byHash)-1)]; p != nil && p.number == number {
		return p
	}
	return h.lookUp(number)
}

func (h *history) lookUp(number uint64) *page {
	p := h.byNumber[number]
	if p == nil {
		spare := grow(&h.pages)
		if *spare == nil {
			*spare = new(page)
		}
		p = *spare
		*p = page{number, p.lines[:0], p.deferred[:0]}
		h.byNumber[number] = p
	}
	h.byHash[number&uint64(len(h.byHash)-1)] = p
	return p
}

// grow returns a new last element, of any contents.
func grow[T any](s *[]T) *T {
	*s = slices.Grow(*s, 1)[:len(*s)+1]
	return &(*s)[len(*s)-1]
}

func (h *history) mayDefer(p *page, start uint64, bytes int64) bool {
	return len(p.lines) == 0 && uint64(bytes) <= pageBytes-start%pageBytes && h.deferred < maxDeferred>>h.halvings
}

// deferRead returns a read of which all but the start is left to fill in.
func (h *history) deferRead(p *page, start uint64) *deferredRead {
	d := grow(&p.deferred)
	d.offset = uint16(start % pageBytes)
	h.deferred++
	return d
}

// pageWithLines returns a page with its lines, in which the reads that were deferred have been entered.
func (h *history) pageWithLines(number uint64) *page {
	p := h.page(number)
	if len(p.lines) > 0 {
		return p
	}
	count := (h.size + lineBytes - 1) / lineBytes
	p.lines = slices.Grow(p.lines, count)[:count]
	clear(p.lines)
	for i := range p.deferred {
		d := &p.deferred[i]
		start := number*pageBytes + uint64(d.offset)
		if d.shape == nil {
			h.record(&d.access, start, probe.Run{Bytes: int32(d.bytes), Lane: d.lane, Step: d.step})
			continue
		}
		for _, run := range d.shape.Runs {
			h.record(&d.access, start+uint64(run.Offset-d.shape.Start), run)
		}
	}
	h.deferred -= len(p.deferred)
	p.deferred = p.deferred[:0]
	return p
}

// record enters a run that is known to conflict with nothing.
func (h *history) record(a *access, start uint64, run probe.Run) {
	address, from := splitAtLine(start)
	for ; from+int(run.Bytes) > 0; address, from = address+lineBytes, from-lineBytes {
		lines := h.pageWithLines(address / pageBytes).lines
		at := address % pageBytes / lineBytes
		if at >= uint64(len(lines)) {
			return
		}
		l := &lines[at]
		bytes := h.evict(l, a, clippedMask(from, int(run.Bytes)))
		if bytes != 0 {
			h.add(l, a, laneMap{int16(from), run.Lane, run.Step}, bytes)
		}
	}
}

// evict takes bytes from the entries that such an access replaces. It returns those for which it needs an entry.
func (h *history) evict(l *line, a *access, all uint64) (bytes uint64) {
	if a.class == writing {
		h.visit(l, all, func(e *entry) { e.bytes &^= all })
		l.forget(all)
		return all
	}
	bytes = l.notRecent(a, all)
	if l.touched[a.class]&bytes != 0 {
		h.visit(l, bytes, func(e *entry) {
			switch {
			case e.class != a.class:
			case e.group == a.group && e.time <= a.barrier():
				e.bytes &^= all
			default:
				bytes &^= e.bytes
			}
		})
	}
	l.recent[a.class] |= all
	return bytes
}

// forget records that no read or update has some bytes any more.
func (l *line) forget(bytes uint64) {
	for c := range writing {
		l.touched[c] &^= bytes
		l.recent[c] &^= bytes
	}
}

// notRecent returns those of some bytes for which a read or an update may tell something new.
func (l *line) notRecent(a *access, bytes uint64) uint64 {
	// After a barrier, an entry of the same workgroup no longer stands for it.
	if l.group == a.group && l.time <= a.barrier() {
		l.recent = [writing]uint64{}
	}
	return bytes &^ l.recent[a.class&1]
}

// add puts a new entry at the head of a line's list.
func (h *history) add(l *line, a *access, whose laneMap, bytes uint64) *entry {
	at := h.free
	if at != 0 {
		h.free = h.entries[at].next
	} else {
		at = uint32(len(h.entries))
		if len(h.entries) == cap(h.entries) {
			h.entries = slices.Grow(h.entries, len(h.entries))
		}
		h.entries = h.entries[:at+1]
	}
	e := &h.entries[at]
	e.bytes = bytes
	e.next = l.first
	e.repeats, e.observed = false, false
	// Field by field, since a wide load of what was just stored in pieces would stall.
	e.time, e.since, e.behind = a.time, a.since, a.behind
	e.group, e.wave = a.group, a.wave
	e.site, e.class = a.site, a.class
	e.start, e.first, e.step = whose.start, whose.first, whose.step
	l.touched[a.class] |= bytes
	l.time, l.group = a.time, a.group
	l.first = at
	return e
}

// visit calls f for the entries that have some of these bytes, and drops those that are left with none.
func (h *history) visit(l *line, bytes uint64, f func(*entry)) {
	for link := &l.first; *link != 0; {
		e := &h.entries[*link]
		if e.bytes&bytes != 0 {
			f(e)
		}
		if e.bytes != 0 {
			link = &e.next
		} else {
			dropped := *link
			*link = e.next
			e.next = h.free
			h.free = dropped
		}
	}
}

// splitAtLine returns the address of the line that holds a byte, and the byte's offset in it.
func splitAtLine(address uint64) (line uint64, offset int) {
	return address &^ (lineBytes - 1), int(address % lineBytes)
}

// byteMask returns the bits of n bytes from an offset in a line, as far as they lie in it. n is at least 1.
func byteMask(offset, n int) uint64 {
	return ^uint64(0) >> (uint(lineBytes-min(n, lineBytes)) % lineBytes) << (uint(offset) % lineBytes)
}

// clippedMask is like byteMask, for bytes that may start before the line.
func clippedMask(start, n int) uint64 { return byteMask(max(start, 0), n+min(start, 0)) }
