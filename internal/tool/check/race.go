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

// A lineAccess is the part of the present access that lies in one line.
type lineAccess struct {
	access
	laneMap
	bytes   uint64 // a bit for each byte of the line
	site    *site
	history *history
	line    *line
	address uint64       // of the line
	judged  []findingKey // each counts once, however many lines the access has
}

// checkOrder compares an access with the earlier ones to its bytes, and adds it to them.
func (w *waveState) checkOrder(s *site) {
	if s.owner != w.probeWatch {
		w.numberSite(s)
	}
	if s.synchronizes && s.class != reading {
		w.release()
	}
	base, shape := s.Base(w.Wave), s.Shape(w.Wave)
	if s.Space == ir.Global {
		w.checkGlobal(s, base, shape)
	} else {
		w.checkLocal(s, base, shape)
	}
	if s.class == updating && s.Used { // only now, or it would order itself after what it races with
		w.acquired.seen = w.clock
	}
}

// checkLocal takes an access to the LDS through the workgroup's filter, and to its history if that is not enough.
func (w *waveState) checkLocal(s *site, base uint64, shape *probe.Shape) {
	w.lastLocal[s.queue] = w.clock
	g := w.group
	if !g.filter.flushed {
		w.stamp(g.filter.add(base, shape), s)
		// The history looks at some accesses even within one wave.
		if s.queue == localQueue && (!s.synchronizes || s.class == updating) {
			passes := g.filter.update()
			if passes {
				return
			}
		}
		g.history.reset(max(w.LDSBytes, 1))
		g.filter.flush(&g.history)
	}
	w.compare(s, &g.history, base, shape.Runs)
}

// checkGlobal defers a whole read of a common shape if it can, and takes any other access to the history.
func (w *waveState) checkGlobal(s *site, base uint64, shape *probe.Shape) {
	const common = 32 // a rarer shape would take more memory than its runs
	h := w.globalHistory()
	if start := base + uint64(shape.Start); s.class == reading && shape.Times >= common {
		if p := h.page(start / pageBytes); h.mayDefer(p, start, shape.End-shape.Start) {
			d := h.deferRead(p, start)
			w.stamp(&d.access, s)
			d.shape = shape
			return
		}
	}
	w.compare(s, h, base, shape.Runs)
}

// compare takes an access through the lines that it touches.
func (w *waveState) compare(s *site, h *history, base uint64, runs []probe.Run) {
	a := &w.present
	a.site = s
	a.history = h
	a.judged = a.judged[:0]
	w.stamp(&a.access, s)
	class := s.class
	p := h.page(base / pageBytes)
	for _, run := range runs {
		start, length := base+uint64(run.Offset), int(run.Bytes)
		if p.number != start/pageBytes {
			p = h.page(start / pageBytes)
		}
		if class == reading && h.mayDefer(p, start, int64(length)) {
			d := h.deferRead(p, start)
			w.stamp(&d.access, s)
			d.shape = nil
			d.bytes, d.lane, d.step = uint16(length), run.Lane, run.Step
			continue
		}
		address, from := splitAtLine(start)
		for ; from+length > 0; address, from = address+lineBytes, from-lineBytes {
			at := address % pageBytes / lineBytes
			if p.number != address/pageBytes || at >= uint64(len(p.lines)) {
				p = h.pageWithLines(address / pageBytes)
				if at >= uint64(len(p.lines)) { // it is past the end of the LDS
					break
				}
			}
			l, bytes := &p.lines[at], clippedMask(from, length)
			if class == writing || l.notRecent(&a.access, bytes) != 0 || l.conflicts(class, bytes) {
				a.line, a.address, a.bytes = l, address, bytes
				a.laneMap = laneMap{int16(from), run.Lane, run.Step}
				w.enter(a)
			}
		}
	}
}

// stamp fills in the present access. To build one and copy it would stall on the narrow stores.
func (w *waveState) stamp(a *access, s *site) {
	now := w.clock
	a.time = now
	a.group, a.wave = uint32(w.group.index), uint8(w.index)
	a.site, a.class = s.number, s.class
	a.since = uint32(min(now-w.barrier, math.MaxUint32))
	a.behind = uint16(min(now-w.queue[w.stores].done, math.MaxUint16))
}

// conflicts reports whether an entry may have some bytes, and not commute with a read or an update.
func (l *line) conflicts(c class, bytes uint64) bool {
	return (l.touched[writing]|l.touched[(updating-c)&1])&bytes != 0
}

func (w *waveState) globalHistory() *history {
	if w.global == nil {
		w.global = cmp.Or(w.idleHistory, new(history))
		w.idleHistory = nil
		w.global.reset(math.MaxInt32)
	} else if w.global.full() {
		w.global.reset(math.MaxInt32)
	}
	return w.global
}

// numberSite gives a site its number in this dispatch.
func (p *probeWatch) numberSite(s *site) {
	if p.numbers == nil {
		p.numbers = map[*site]uint32{}
	}
	if _, known := p.numbers[s]; !known {
		p.numbers[s] = uint32(len(p.sites))
		p.sites = append(p.sites, s)
	}
	s.owner, s.number = p, p.numbers[s]
}

// enter judges an access against the entries of its line, and gives it an entry if it needs one.
func (w *waveState) enter(a *lineAccess) {
	l, all := a.line, a.bytes
	if a.class == writing {
		repeats := false
		if (l.touched[reading]|l.touched[updating]|l.touched[writing])&all != 0 {
			repeats = w.supersede(a)
		}
		a.history.add(l, &a.access, a.laneMap, all).repeats = repeats
		return
	}
	if fresh := all &^ l.recent[a.class]; l.conflicts(a.class, all) || l.touched[a.class]&fresh != 0 {
		w.join(a)
	} else {
		a.bytes = fresh
	}
	l.recent[a.class] |= all
	if a.bytes != 0 {
		a.history.add(l, &a.access, a.laneMap, a.bytes)
	}
}

// join leaves a read or an update with the bytes for which it replaces an earlier one, or is the first.
func (w *waveState) join(a *lineAccess) {
	all := a.bytes
	a.history.visit(a.line, all, func(e *entry) {
		switch {
		case e.class != a.class:
			w.conflict(a, e, e.bytes&all, e.repeats)
		case w.relate(e, a.site) == ordered:
			e.bytes &^= all
		default:
			a.bytes &^= e.bytes
		}
	})
}

// supersede takes the bytes of a write from all earlier entries. It reports whether it only repeats another wave's.
func (w *waveState) supersede(a *lineAccess) (repeats bool) {
	var repeated uint64
	if a.line.touched[writing]&a.bytes != 0 && a.site.Kind == ir.Store {
		a.history.visit(a.line, a.bytes, func(e *entry) {
			if e.class == writing && (e.repeats || w.relate(e, a.site) != ordered) {
				repeated |= w.unchanged(a, e.bytes&a.bytes)
			}
		})
	}
	a.history.visit(a.line, a.bytes, func(e *entry) {
		if common := e.bytes & a.bytes &^ repeated; common != 0 {
			w.conflict(a, e, common, false)
		}
		e.bytes &^= a.bytes
	})
	a.line.forget(a.bytes)
	return repeated == a.bytes
}

// unchanged returns those of some bytes in whose lanes a store changed none of them.
func (w *waveState) unchanged(a *lineAccess, bytes uint64) uint64 {
	same := bytes
	for b := range probe.Bits(bytes) {
		if lane, offset := a.laneAt(b, a.site.Size); a.site.Changed(w.Wave, lane, offset) {
			same &^= clippedMask(b-offset, a.site.Size)
		}
	}
	return same
}

// signals reports whether a site is there to synchronise. A plain access that meets it may be
// a relaxed atomic, or start a loop of swaps.
func (s *site) signals() bool {
	return s.synchronizes && s.class != updating || s.polls()
}

func (s *site) polls() bool { return s.Used && s.purpose() == polling }

// guards reports whether a load may be there to spare a minimum or a maximum that would change nothing.
func (s *site) guards(atomic *site) bool {
	return ir.AtomicMinU <= atomic.Kind && atomic.Kind <= ir.AtomicMaxS && s.Used && s.purpose() == branching
}

// conflict judges two accesses that do not commute.
func (w *waveState) conflict(a *lineAccess, e *entry, bytes uint64, doubtful bool) {
	s, earlier := a.site, w.sites[e.site]
	key := findingKey{kind: finding.Race, pc: s.PC, other: earlier.PC}
	r := ordered
	if !s.synchronizes || !earlier.synchronizes {
		r = w.relate(e, s)
	}
	// An update's entry stands for the later ones too, so even one that is ordered may have more to acquire.
	if s.Used && e.class != reading && (r != ordered || e.class == updating || s.synchronizes) && s.signals() {
		w.acquire(e)
	}
	switch {
	case r == ordered:
		return
	case r == unawaited:
		key.kind = finding.MissingWait
		doubtful = e.class == reading
	case s.polls() || earlier.polls():
		return
	case s.signals() || earlier.signals() || s.guards(earlier) || earlier.guards(s):
		doubtful = true
	}
	key.doubtful = doubtful || r == unfenced
	if !slices.Contains(a.judged, key) {
		a.judged = append(a.judged, key)
		w.report(key, func(f *finding.Finding) { w.describeRace(f, a, e, bits.TrailingZeros64(bytes), r) })
	}
}

func (w *waveState) describeRace(f *finding.Finding, a *lineAccess, e *entry, b int, r relation) {
	s, earlier := a.site, w.sites[e.site]
	for _, side := range []*entry{{access: a.access, laneMap: a.laneMap}, e} {
		of := w.sites[side.site]
		who := laneID{uint64(side.group), int(side.wave), wave.NoLane}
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
		if int(e.wave) == w.index {
			upTo, where = w.clock-1, "this"
		}
		later := w.group.waves[e.wave].queue[earlier.queue].between(e.time, upTo)
		if earlier.queue == localQueue {
			later = 0 // the accesses that followed it need the wait as much
		}
		wait := w.suggestWait(earlier.queue, later)
		reason = fmt.Sprintf("which is not awaited: %s before %s would do", wait, where)
	case unflushed:
		reason = "which was signalled before it was complete: a fence is missing there"
	case unfenced:
		reason = "and no fence since then keeps it from reading a stale copy"
	}
	place := w.placeOf(f, s.Space, a.address+uint64(b))
	f.Message = fmt.Sprintf("this %s meets an %s, %s; they are at %s",
		actionOf(s.Access), f.Sites[1].Action, reason, place)
}
