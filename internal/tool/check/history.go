package check

import "slices"

// lineBytes is what one word has a bit each for.
const lineBytes = 64

// A class is a way to access memory. Reads commute with each other, and so do updates.
type class uint8

const (
	reading  class = iota
	updating       // an atomic whose old value is not used
	writing
)

// An entry is one access, as far as it lies in one line and has not been superseded.
type entry struct {
	bytes  uint64
	time   uint64
	next   uint32 // in the line's list; 0 ends it
	group  uint32
	site   uint32
	behind uint16 // how long before it its wave's vector accesses were all complete
	start  int16  // of its run, from the line's
	seat   uint8
	lane   uint8 // the first of its run
	step   int8
	class  class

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
	pageLines = 1024

	// A history that outgrows these, which take about 3 GB, starts over.
	maxPages, maxEntries = 1 << 15, 1 << 25
)

type page [pageLines]line

// A history has, for each byte, the last write, and an earlier read and update with nothing to order them.
type history struct {
	entries []entry
	free    uint32 // a list

	lds []line

	pages    map[uint64]*page
	last     *page
	lastPage uint64
	unused   []*page
}

func (h *history) resetLDS(bytes int) {
	if lines := (bytes + lineBytes - 1) / lineBytes; len(h.entries) != 1 || len(h.lds) != lines {
		h.lds = slices.Grow(h.lds[:0], lines)[:lines]
		clear(h.lds)
		h.entries, h.free = append(h.entries[:0], entry{}), 0
	}
}

func (h *history) resetGlobal() {
	for _, p := range h.pages {
		h.unused = append(h.unused, p)
	}
	h.pages, h.last = map[uint64]*page{}, nil
	h.entries, h.free = append(h.entries[:0], entry{}), 0
}

func (h *history) full() bool { return len(h.pages) >= maxPages || len(h.entries) >= maxEntries }

// line returns nil past the end of the LDS.
func (h *history) line(number uint64) *line {
	if h.pages == nil {
		if number >= uint64(len(h.lds)) {
			return nil
		}
		return &h.lds[number]
	}
	if h.last == nil || h.lastPage != number/pageLines {
		h.turnTo(number / pageLines)
	}
	return &h.last[number%pageLines]
}

func (h *history) turnTo(number uint64) {
	if h.last, h.lastPage = h.pages[number], number; h.last != nil {
		return
	}
	if n := len(h.unused) - 1; n >= 0 {
		h.last, h.unused = h.unused[n], h.unused[:n]
		clear(h.last[:])
	} else {
		h.last = new(page)
	}
	h.pages[number] = h.last
}

func (h *history) add(l *line, e *entry) {
	e.next = l.first
	if l.first = h.free; l.first != 0 {
		h.free, h.entries[l.first] = h.entries[l.first].next, *e
	} else {
		l.first, h.entries = uint32(len(h.entries)), append(h.entries, *e)
	}
	l.touched[e.class] |= e.bytes
	l.time, l.group = e.time, e.group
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

// span returns the bits of n bytes from an offset in a line, as far as they lie in it.
func span(offset, n int) uint64 { return (1<<min(n, lineBytes) - 1) << offset }
