package check

import (
	"math/bits"
	"slices"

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

	// A history that outgrows these, which take about 3 GB, starts over.
	maxPages, maxEntries = 1 << 15, 1 << 25
	// Past this many deferred reads, a page takes in its own.
	maxDeferred = 1 << 23
	maxLead     = 1 << 12
)

// A page has no lines until something but a read reaches it. Most never need them.
type page struct {
	number   uint64
	lines    []line
	deferred []deferredRead
}

// A deferredRead is a run that starts in a page without lines, and ends in it.
type deferredRead struct {
	access
	lanes
	offset, bytes uint16
}

// A leadingRead has come before anything else since a barrier. In most such stretches, nothing else comes.
type leadingRead struct {
	access
	base uint64
	runs []probe.Run
}

// A history has, for each byte, the last write, and an earlier read and update with nothing to order them.
type history struct {
	size     int // of a page, which is less for a small LDS
	entries  []entry
	free     uint32 // a list
	deferred int
	lead     []leadingRead

	pages  []*page // in use, and then spare ones up to the capacity
	byHash []*page // a cache of the next
	byName map[uint64]*page
}

// reset forgets everything, for memory of some size.
func (h *history) reset(bytes int) {
	if h.size = min(bytes, pageBytes); h.byName == nil {
		const cached = 4096
		h.byName, h.byHash = map[uint64]*page{}, make([]*page, min(cached, 1<<bits.Len(uint(bytes/pageBytes))))
	}
	for _, p := range h.pages {
		h.byHash[p.number&uint64(len(h.byHash)-1)] = nil
	}
	clear(h.byName)
	h.lead = h.lead[:0]
	h.pages, h.entries, h.free, h.deferred = h.pages[:0], append(h.entries[:0], entry{}), 0, 0
}

func (h *history) full() bool { return len(h.pages) >= maxPages || len(h.entries) >= maxEntries }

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

// postpone returns a read whose access is left to fill in.
func (h *history) postpone(p *page, offset int, run probe.Run) *deferredRead {
	d := grow(&p.deferred)
	d.first, d.step, d.offset, d.bytes = uint8(run.Lane), int8(run.Step), uint16(offset), uint16(run.Bytes)
	h.deferred++
	return d
}

// takeLead hands the leading reads to their pages.
func (h *history) takeLead() {
	for _, r := range h.lead {
		for _, run := range r.runs {
			start := r.base + uint64(run.Offset)
			h.postpone(h.page(start/pageBytes), int(start%pageBytes), run).access = r.access
		}
	}
	h.lead = h.lead[:0]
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
		at := int(d.offset) / lineBytes
		for start := int(d.offset) % lineBytes; start+int(d.bytes) > 0 && at < count; start, at = start-lineBytes, at+1 {
			l, all := &p.lines[at], piece(start, int(d.bytes))
			bytes := l.novel(&d.access, all)
			if l.touched[reading]&bytes != 0 {
				h.meet(l, bytes, func(e *entry) {
					if e.group == d.group && e.time <= d.barrier() {
						e.bytes &^= all
					} else {
						bytes &^= e.bytes
					}
				})
			}
			if l.recent[reading] |= all; bytes != 0 {
				h.add(l, &d.access, lanes{int16(start), d.first, d.step}, bytes)
			}
		}
	}
	h.deferred, p.deferred = h.deferred-len(p.deferred), p.deferred[:0]
	return p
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
