package check

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// A touch is the part of the present access that lies in one line.
type touch struct {
	access
	lanes
	bytes   uint64
	site    *site
	history *history
	line    *line
	address uint64     // of the line
	met     []occasion // each counts once, however many lines the access has
}

// order compares an access with the earlier ones to its bytes, and adds it to them.
func (w *tracked) order(s *site) {
	if s.owner != w.follower {
		w.adopt(s)
	}
	if s.synchronizes && s.class != reading {
		w.publish()
	}
	base, shape := s.Base(w.Wave), s.Shape(w.Wave)
	if s.Space == ir.Global {
		w.orderGlobal(s, base, shape)
	} else if w.lastLocal[s.queue] = w.clock; !w.sifts(s, base, shape) {
		w.compare(s, &w.group.history, base, shape.Runs)
	}
	if s.class == updating && s.Used { // only now, or it would order itself after what it races with
		w.acquired.seen = w.clock
	}
}

// sifts reports whether the workgroup's sieve has let an access pass.
func (w *tracked) sifts(s *site, base uint64, shape *probe.Shape) bool {
	g := w.group
	if g.sieve.clogged {
		return false
	}
	w.stamp(g.sieve.add(base, shape), s)
	// The history looks at some accesses even within one wave.
	if s.queue == localQueue && (!s.synchronizes || s.class == updating) && g.sieve.passes() {
		return true
	}
	g.history.reset(max(w.LDSBytes, 1))
	g.sieve.clog(&g.history)
	return false
}

func (w *tracked) orderGlobal(s *site, base uint64, shape *probe.Shape) {
	const common = 32 // a rarer shape would take more memory than its runs
	h := w.globalHistory()
	if start := base + uint64(shape.Start); s.class == reading && shape.Times >= common {
		if p := h.page(start / pageBytes); h.mayDefer(p, start, shape.End-shape.Start) {
			d := h.postpone(p, start)
			w.stamp(&d.access, s)
			d.shape = shape
			return
		}
	}
	w.compare(s, h, base, shape.Runs)
}

// compare takes an access through the lines that it touches.
func (w *tracked) compare(s *site, h *history, base uint64, runs []probe.Run) {
	t := &w.touch
	t.site, t.history, t.met = s, h, t.met[:0]
	w.stamp(&t.access, s)
	class, p := s.class, h.page(base/pageBytes)
	for _, run := range runs {
		start, length := base+uint64(run.Offset), int(run.Bytes)
		if p.number != start/pageBytes {
			p = h.page(start / pageBytes)
		}
		if class == reading && h.mayDefer(p, start, int64(length)) {
			d := h.postpone(p, start)
			w.stamp(&d.access, s)
			d.shape, d.bytes, d.lane, d.step = nil, uint16(length), run.Lane, run.Step
			continue
		}
		for address, from := start&^(lineBytes-1), int(start%lineBytes); from+length > 0; address, from = address+lineBytes, from-lineBytes {
			at := address % pageBytes / lineBytes
			if p.number != address/pageBytes || at >= uint64(len(p.lines)) {
				if p = h.opened(address / pageBytes); at >= uint64(len(p.lines)) { // it is past the end of the LDS
					break
				}
			}
			l, bytes := &p.lines[at], piece(from, length)
			if class == writing || l.novel(&t.access, bytes) != 0 || l.conflicts(class, bytes) {
				t.line, t.address, t.bytes, t.lanes = l, address, bytes, lanes{int16(from), run.Lane, run.Step}
				w.enter(t)
			}
		}
	}
}

// stamp fills in the present access. To build one and copy it would stall on the narrow stores.
func (w *tracked) stamp(a *access, s *site) {
	now := w.clock
	a.time, a.group, a.seat, a.site, a.class = now, uint32(w.group.index), uint8(w.seat), s.number, s.class
	a.since, a.behind = uint32(min(now-w.barrier, math.MaxUint32)), uint16(min(now-w.queue[w.stores].done, math.MaxUint16))
}

// conflicts reports whether an entry may have some bytes, and not commute with a read or an update.
func (l *line) conflicts(c class, bytes uint64) bool {
	return (l.touched[writing]|l.touched[(updating-c)&1])&bytes != 0
}

func (w *tracked) globalHistory() *history {
	if w.global == nil {
		w.global, w.unused = cmp.Or(w.unused, new(history)), nil
		w.global.reset(math.MaxInt32)
	} else if w.global.full() {
		w.global.reset(math.MaxInt32)
	}
	return w.global
}

// adopt gives a site its number in this dispatch.
func (f *follower) adopt(s *site) {
	if f.numbers == nil {
		f.numbers = map[*site]uint32{}
	}
	if _, known := f.numbers[s]; !known {
		f.numbers[s], f.sites = uint32(len(f.sites)), append(f.sites, s)
	}
	s.owner, s.number = f, f.numbers[s]
}

func (w *tracked) enter(t *touch) {
	l, all := t.line, t.bytes
	if t.class == writing {
		repeats := (l.touched[reading]|l.touched[updating]|l.touched[writing])&all != 0 && w.supersede(t)
		t.history.add(l, &t.access, t.lanes, all).repeats = repeats
		return
	}
	if novel := all &^ l.recent[t.class]; l.conflicts(t.class, all) || l.touched[t.class]&novel != 0 {
		w.join(t)
	} else {
		t.bytes = novel
	}
	if l.recent[t.class] |= all; t.bytes != 0 {
		t.history.add(l, &t.access, t.lanes, t.bytes)
	}
}

// join leaves a read or an update with the bytes for which it replaces an earlier one, or is the first.
func (w *tracked) join(t *touch) {
	all := t.bytes
	t.history.meet(t.line, all, func(e *entry) {
		switch {
		case e.class != t.class:
			w.conflict(t, e, e.bytes&all, e.repeats)
		case w.relate(e, t.site) == ordered:
			e.bytes &^= all
		default:
			t.bytes &^= e.bytes
		}
	})
}

// supersede takes the bytes of a write from all earlier entries. It reports whether it only repeats another wave's.
func (w *tracked) supersede(t *touch) (repeats bool) {
	var repeated uint64
	if t.line.touched[writing]&t.bytes != 0 && t.site.Kind == ir.Store {
		t.history.meet(t.line, t.bytes, func(e *entry) {
			if e.class == writing && (e.repeats || w.relate(e, t.site) != ordered) {
				repeated |= w.unchanged(t, e.bytes&t.bytes)
			}
		})
	}
	t.history.meet(t.line, t.bytes, func(e *entry) {
		if common := e.bytes & t.bytes &^ repeated; common != 0 {
			w.conflict(t, e, common, false)
		}
		e.bytes &^= t.bytes
	})
	t.line.forget(t.bytes)
	return repeated == t.bytes
}

// unchanged returns those of some bytes in whose lanes a store changed none of them.
func (w *tracked) unchanged(t *touch, bytes uint64) uint64 {
	same := bytes
	for b := range probe.Bits(bytes) {
		if lane, offset := t.laneAt(b, t.site.Size); t.site.Changed(w.Wave, lane, offset) {
			same &^= piece(b-offset, t.site.Size)
		}
	}
	return same
}

// signals reports whether a site is there to synchronise. A plain access that meets it may be a relaxed atomic, or start a loop of swaps.
func (s *site) signals() bool {
	return s.synchronizes && s.class != updating || s.polls()
}

func (s *site) polls() bool { return s.Used && s.purpose() == polling }

// guards reports whether a load may be there to spare a minimum or a maximum that would change nothing.
func (s *site) guards(atomic *site) bool {
	return ir.AtomicMinU <= atomic.Kind && atomic.Kind <= ir.AtomicMaxS && s.Used && s.purpose() == branching
}

// conflict judges two accesses that do not commute.
func (w *tracked) conflict(t *touch, e *entry, bytes uint64, doubtful bool) {
	s, earlier := t.site, w.sites[e.site]
	r, o := ordered, occasion{kind: finding.Race, pc: s.PC, other: earlier.PC}
	if !s.synchronizes || !earlier.synchronizes {
		r = w.relate(e, s)
	}
	// An update's entry stands for the later ones too, so there may be news in one that is ordered.
	if s.Used && e.class != reading && (r != ordered || e.class == updating || s.synchronizes) && s.signals() {
		w.acquire(e)
	}
	switch {
	case r == ordered:
		return
	case r == unawaited:
		o.kind, doubtful = finding.MissingWait, e.class == reading
	case s.polls() || earlier.polls():
		return
	case s.signals() || earlier.signals() || s.guards(earlier) || earlier.guards(s):
		doubtful = true
	}
	if o.doubtful = doubtful || r == unfenced; !slices.Contains(t.met, o) {
		t.met = append(t.met, o)
		w.report(o, func(f *finding.Finding) { w.describeRace(f, t, e, bits.TrailingZeros64(bytes), r) })
	}
}

func (w *tracked) describeRace(f *finding.Finding, t *touch, e *entry, b int, r relation) {
	s, earlier := t.site, w.sites[e.site]
	for _, side := range []*entry{{access: t.access, lanes: t.lanes}, e} {
		of := w.sites[side.site]
		who := actor{uint64(side.group), int(side.seat), wave.NoLane}
		if !of.Uniform {
			who.lane, _ = side.laneAt(b, of.Size)
		}
		f.Sites = append(f.Sites, w.siteOf(of.Code, of.PC, actionOf(of.Access), who))
	}
	f.Sites[1].Action = "earlier " + f.Sites[1].Action
	reason := "and nothing orders them"
	switch r {
	case unawaited:
		upTo, where := w.group.barrier, "the barrier"
		if int(e.seat) == w.seat {
			upTo, where = w.clock-1, "this"
		}
		later := w.group.waves[e.seat].queue[earlier.queue].between(e.time, upTo)
		if earlier.queue == localQueue {
			later = 0 // the accesses that followed it need the wait as much
		}
		reason = fmt.Sprintf("which is not awaited: %s before %s would do", w.remedy(earlier.queue, later), where)
	case unflushed:
		reason = "which was signalled before it was complete: a fence is missing there"
	case unfenced:
		reason = "and no fence since then keeps it from reading a stale copy"
	}
	f.Message = fmt.Sprintf("this %s meets an %s, %s; they are at %s", actionOf(s.Access), f.Sites[1].Action, reason, w.placeOf(f, s.Space, t.address+uint64(b)))
}
