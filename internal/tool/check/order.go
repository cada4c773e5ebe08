package check

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Machine code does not say which access releases what to whom. So order is inferred generously, from
// two facts. A wave has published what it did before an atomic, a coherent store, or a store that another
// wave synchronised through. And a wave has acquired all that was published before it last synchronised.
// That leaves out which location carried the news: it may miss a race, and reports no order as one.

// ordering is what a dispatch knows of that.
type ordering struct {
	global  *history
	touch   touch
	sites   []*site
	numbers map[*site]uint32

	waveNews  map[waveID]*publication
	groupNews map[uint32]uint64 // the time up to which all of a workgroup's waves have published
}

type waveID struct {
	group uint32
	seat  uint8
}

// A publication holds the times up to which a wave has published.
type publication struct {
	all     uint64
	flushed uint64 // a later store was still on its way, as far as other workgroups can tell
}

// An acquisition holds the times up to which a wave knows what was published.
type acquisition struct {
	seen   uint64
	fenced uint64 // and has since dropped what its cache held
}

// waveOrder is what a wave knows.
type waveOrder struct {
	acquired  acquisition
	published *publication
	// By queue: when it last accessed the LDS, and what was complete at the last barrier.
	lastLocal, cleared [unorderedQueue]uint64
}

// manner is how a site takes part in that.
type manner struct {
	class        class
	queue        queueID
	synchronizes bool // by its bits
}

func mannerOf(a *ir.Access) manner {
	m := manner{class: writing, synchronizes: a.Kind.Atomic()}
	switch {
	case a.Kind == ir.Load:
		m.class = reading
	case a.Kind > ir.CompareSwap:
		m.class = updating
	}
	// Every access to the LDS has the workgroup's scope, unless it could have gone elsewhere.
	id, straddles := queueOf(a.Counters)
	if a.Space == ir.Global || straddles {
		m.synchronizes = m.synchronizes || a.Scope >= ir.WorkgroupScope && !a.NonTemporal
	}
	if m.queue = id; id == unorderedQueue || a.Space == ir.Local && straddles {
		m.queue = localQueue
	}
	return m
}

func (o *ordering) publicationOf(id waveID) *publication {
	if o.waveNews == nil {
		o.waveNews, o.groupNews = map[waveID]*publication{}, map[uint32]uint64{}
	}
	if o.waveNews[id] == nil {
		o.waveNews[id] = new(publication)
	}
	return o.waveNews[id]
}

func (w *tracked) publish() {
	id := waveID{uint32(w.group.index), uint8(w.seat)}
	if w.published == nil {
		w.published = w.publicationOf(id)
	}
	if w.published.all < w.group.barrier {
		w.groupNews[id.group] = max(w.groupNews[id.group], w.group.barrier)
	}
	*w.published = publication{w.clock, w.queue[w.stores].done}
}

// acquire synchronises through what an entry wrote. If that was a plain store, this is what shows it to have been a release.
func (w *tracked) acquire(e *entry) {
	known := e.observed || w.sites[e.site].synchronizes
	if w.acquired.seen, e.observed = w.clock, true; known {
		return
	}
	p, flushed := w.publicationOf(waveID{e.group, e.seat}), e.time
	if e.behind < math.MaxUint16 {
		flushed -= uint64(e.behind)
	}
	p.all, p.flushed, w.groupNews[e.group] = max(p.all, e.time), max(p.flushed, flushed), max(w.groupNews[e.group], e.barrier())
}

// A relation is that of an earlier access to the present one.
type relation uint8

const (
	ordered relation = iota
	unordered
	unawaited // in the LDS: a wait would order them
	unflushed // it was published before it was complete
	unfenced  // it was acquired, but a cache may hold what it replaced
)

func (w *tracked) relate(e *entry, s *site) relation {
	earlier, sameGroup := w.sites[e.site], e.group == uint32(w.group.index)
	local := s.Space == ir.Local
	switch {
	case sameGroup && int(e.seat) == w.seat:
		if local && earlier.queue == vectorQueue && s.queue != vectorQueue && e.time > w.queue[vectorQueue].done {
			return unawaited
		}
		return ordered
	case sameGroup && e.time <= w.group.barrier:
		if local && e.time > w.group.waves[e.seat].cleared[earlier.queue] {
			return unawaited
		}
		return ordered
	case e.time > w.acquired.seen:
		return unordered
	}
	p := w.waveNews[waveID{e.group, e.seat}]
	switch published := p != nil && e.time <= p.all; {
	case sameGroup && published:
		return ordered
	case e.time <= w.groupNews[e.group]:
	case !published:
		return unordered
	case e.class != reading && earlier.queue != localQueue && !e.observed && !earlier.Used && e.time > p.flushed:
		return unflushed
	}
	if !sameGroup && e.class != reading && s.class == reading && e.time > w.acquired.fenced {
		return unfenced
	}
	return ordered
}
