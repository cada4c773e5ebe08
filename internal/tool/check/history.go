package check

import (
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// lineBytes is what one word has a bit each for.
const lineBytes = 64

// A class is a way to access memory. Reads commute with each other, and so do updates.
type class uint8

const (
	reading  class = iota
	updating       // an atomic that combines its operand with memory
	writing
)

// An access is one run of a memory instruction by a wave.
type access struct {
	time   uint64
	group  uint32
	site   uint32
	since  uint32 // how long before it its workgroup last passed a barrier
	behind uint16 // how long before it its wave's vector accesses were all complete
	seat   uint8
	class  class
}

func (a *access) barrier() uint64 { return a.time - uint64(a.since) }

// lanes say whose the bytes of a run are.
type lanes struct {
	start int16 // of the run, from that of a line
	first uint8
	step  int8
}

// laneAt returns whose a byte of the line is, and which of that lane's.
func (l lanes) laneAt(b, size int) (lane, offset int) {
	b -= int(l.start)
	return int(l.first) + b/size*int(l.step), b % size
}

// An entry is an access, as far as it lies in one line and has not been superseded.
type entry struct {
	bytes uint64
	access
	lanes
	next uint32 // in the line's list; 0 ends it

	repeats  bool // it wrote what another wave just had
	observed bool // another wave has synchronised through it, so it is complete
}

// A line sums up its entries, so that most accesses need not look at them.
type line struct {
	touched [writing + 1]uint64 // by class; may have bytes that no entry has any more
	// recent are bytes of which one more access in the class would tell nothing new.
	recent [writing]uint64
	time   uint64 // of the last entry
	group  uint32 // likewise
	first  uint32
}

const (
	pageBytes = 64 << 10

	// A history that outgrows these starts over.
	maxPages, maxEntries = 1 << 15, 1 << 25
	// Past this many deferred reads, a page takes in its own.
	maxDeferred = 1 << 23
	// maxHistoryBytes is about what those three take.
	maxHistoryBytes = 4 << 30
)

// shrinkage returns how often the bounds of a history are halved, so that it fits the limits of the process.
func shrinkage() int {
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

// A history has, for each byte, the last write, and an earlier read and update with nothing to order them.
type history struct {
	size     int // of a page, which is less for a small LDS
	entries  []entry
	free     uint32 // a list
	deferred int
	halvings int // of its bounds

	pages  []*page // in use, and then spare ones up to the capacity
	byHash []*page // a cache of the next
	byName map[uint64]*page
}

// reset forgets everything, for memory of some size.
func (h *history) reset(bytes int) {
	if h.size = min(bytes, pageBytes); h.byName == nil {
		const cached = 4096
		h.halvings = shrinkage()
		h.byName, h.byHash = map[uint64]*page{}, make([]*page, min(cached, 1<<bits.Len(uint(bytes/pageBytes))))
	}
	for _, p := range h.pages {
		h.byHash[p.number&uint64(len(h.byHash)-1)] = nil
	}
	clear(h.byName)
	h.pages, h.entries, h.free, h.deferred = h.pages[:0], append(h.entries[:0], entry{}), 0, 0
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
	p := h.byName[number]
	if p == nil {
		spare := grow(&h.pages)
		if *spare == nil {
			*spare = new(page)
		}
		p = *spare
		*p, h.byName[number] = page{number, p.lines[:0], p.deferred[:0]}, p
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

// postpone returns a read of which all but the start is left to fill in.
func (h *history) postpone(p *page, start uint64) *deferredRead {
	d := grow(&p.deferred)
	d.offset = uint16(start % pageBytes)
	h.deferred++
	return d
}

// opened returns a page with its lines, in which the reads that were deferred have been entered.
func (h *history) opened(number uint64) *page {
	p, count := h.page(number), (h.size+lineBytes-1)/lineBytes
	if len(p.lines) > 0 {
		return p
	}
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
	h.deferred, p.deferred = h.deferred-len(p.deferred), p.deferred[:0]
	return p
}

// record enters a run that is known to conflict with nothing.
func (h *history) record(a *access, start uint64, run probe.Run) {
	for address, from := start&^(lineBytes-1), int(start%lineBytes); from+int(run.Bytes) > 0; address, from = address+lineBytes, from-lineBytes {
		lines, at := h.opened(address/pageBytes).lines, address%pageBytes/lineBytes
		if at >= uint64(len(lines)) {
			return
		}
		l := &lines[at]
		if bytes := h.makeWay(l, a, piece(from, int(run.Bytes))); bytes != 0 {
			h.add(l, a, lanes{int16(from), run.Lane, run.Step}, bytes)
		}
	}
}

// makeWay takes bytes from the entries that such an access replaces. It returns those for which it needs an entry.
func (h *history) makeWay(l *line, a *access, all uint64) (bytes uint64) {
	if a.class == writing {
		h.meet(l, all, func(e *entry) { e.bytes &^= all })
		l.forget(all)
		return all
	}
	if bytes = l.novel(a, all); l.touched[a.class]&bytes != 0 {
		h.meet(l, bytes, func(e *entry) {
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

// forget notes that no read or update has some bytes any more.
func (l *line) forget(bytes uint64) {
	for c := range writing {
		l.touched[c] &^= bytes
		l.recent[c] &^= bytes
	}
}

// novel returns those of some bytes for which a read or an update may tell something new.
func (l *line) novel(a *access, bytes uint64) uint64 {
	// After a barrier, an entry of the same workgroup no longer stands for it.
	if l.group == a.group && l.time <= a.barrier() {
		l.recent = [writing]uint64{}
	}
	return bytes &^ l.recent[a.class&1]
}

func (h *history) add(l *line, a *access, whose lanes, bytes uint64) *entry {
	at := h.free
	if at != 0 {
		h.free = h.entries[at].next
	} else {
		if at = uint32(len(h.entries)); len(h.entries) == cap(h.entries) {
			h.entries = slices.Grow(h.entries, len(h.entries))
		}
		h.entries = h.entries[:at+1]
	}
	e := &h.entries[at]
	e.bytes, e.next, e.repeats, e.observed = bytes, l.first, false, false
	// Field by field, since a wide load of what was just stored in pieces would stall.
	e.time, e.group, e.site, e.since, e.behind, e.seat, e.class = a.time, a.group, a.site, a.since, a.behind, a.seat, a.class
	e.start, e.first, e.step = whose.start, whose.first, whose.step
	l.touched[a.class] |= bytes
	l.time, l.group, l.first = a.time, a.group, at
	return e
}

// meet visits the entries that have some of these bytes, and drops those that are left with none.
func (h *history) meet(l *line, bytes uint64, visit func(*entry)) {
	for link := &l.first; *link != 0; {
		e := &h.entries[*link]
		if e.bytes&bytes != 0 {
			visit(e)
		}
		if e.bytes != 0 {
			link = &e.next
		} else {
			*link, e.next, h.free = e.next, h.free, *link
		}
	}
}

// span returns the bits of n bytes from an offset in a line, as far as they lie in it. n is at least 1.
func span(offset, n int) uint64 {
	return ^uint64(0) >> (uint(lineBytes-min(n, lineBytes)) % lineBytes) << (uint(offset) % lineBytes)
}

// piece is like span, for bytes that may start before the line.
func piece(start, n int) uint64 { return span(max(start, 0), n+min(start, 0)) }
