package check

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Machine code does not say which access releases what to whom. So happens-before is inferred generously, from
// two facts. A wave has released what it did before an atomic, a coherent store, or a store that another
// wave synchronised through. And a wave has acquired all that was released before it last synchronised.
// That leaves out which location they synchronised through: it may miss a race, but reports no ordered pair as one.

// raceState is what the race detector keeps for a dispatch.
type raceState struct {
	global  *history
	present lineAccess // here, so that no access allocates one
	sites   []*site    // by the numbers that entries have for them
	numbers map[*site]uint32

	waveReleases  map[waveID]*release
	groupReleases map[uint32]uint64 // the time up to which all of a workgroup's waves have released
}

type waveID struct {
	group uint32
	wave  uint8
}

// A release holds the times up to which a wave has released its accesses.
type release struct {
	all     uint64
	flushed uint64 // a later store was still on its way, as far as other workgroups can tell
}

// An acquisition holds the times up to which a wave knows what was released.
type acquisition struct {
	seen   uint64
	fenced uint64 // and has since dropped what its cache held
}

// waveOrder is what the race detector keeps for a wave.
type waveOrder struct {
	acquired acquisition
	released *release
	// By queue: when it last accessed the LDS, and what was complete at the last barrier.
	lastLocal, doneAtBarrier [unorderedQueue]uint64
}

// semantics say how a site's accesses take part in ordering.
type semantics struct {
	class        class
	queue        queueID
	synchronizes bool // it is an atomic, or its bits make it coherent
}

func semanticsOf(a *ir.Access) semantics {
	m := semantics{class: writing, synchronizes: a.Kind.Atomic()}
	switch {
	case a.Kind == ir.Load:
		m.class = reading
	case a.Kind > ir.CompareSwap:
		m.class = updating
	}
	// Every access to the LDS has the workgroup's scope, unless it could have gone elsewhere.
	id, flat := queueOf(a.Counters)
	if a.Space == ir.Global || flat {
		m.synchronizes = m.synchronizes || a.Scope >= ir.WorkgroupScope && !a.NonTemporal
	}
	m.queue = id
	if id == unorderedQueue || a.Space == ir.Local && flat {
		m.queue = localQueue
	}
	return m
}

func (r *raceState) releaseOf(id waveID) *release {
	if r.waveReleases == nil {
		r.waveReleases, r.groupReleases = map[waveID]*release{}, map[uint32]uint64{}
	}
	if r.waveReleases[id] == nil {
		r.waveReleases[id] = new(release)
	}
	return r.waveReleases[id]
}

// release makes all that a wave has done so far available to those that acquire later.
func (w *waveState) release() {
	id := waveID{uint32(w.group.index), uint8(w.index)}
	if w.released == nil {
		w.released = w.releaseOf(id)
	}
	if w.released.all < w.group.barrier {
		w.groupReleases[id.group] = max(w.groupReleases[id.group], w.group.barrier)
	}
	*w.released = release{w.clock, w.queue[w.stores].done}
}

// acquire synchronises through what an entry wrote. If that was a plain store,
// this is what shows it to have been a release.
func (w *waveState) acquire(e *entry) {
	known := e.observed || w.sites[e.site].synchronizes
	w.acquired.seen = w.clock
	e.observed = true
	if known {
		return
	}
	flushed := e.time
	if e.behind < math.MaxUint16 {
		flushed -= uint64(e.behind)
	}
	r := w.releaseOf(waveID{e.group, e.wave})
	r.all = max(r.all, e.time)
	r.flushed = max(r.flushed, flushed)
	w.groupReleases[e.group] = max(w.groupReleases[e.group], e.barrier())
}

// A relation is that of an earlier access to the present one.
type relation uint8

const (
	ordered relation = iota // it happens before
	unordered
	unawaited // in the LDS: a wait would order them
	unflushed // it was released before it was complete
	unfenced  // it was acquired, but a cache may hold what it replaced
)

// relate says whether an entry happens before the present access of a site, or else what is missing for that.
func (w *waveState) relate(e *entry, s *site) relation {
	earlier := w.sites[e.site]
	sameGroup := e.group == uint32(w.group.index)
	local := s.Space == ir.Local
	switch {
	case sameGroup && int(e.wave) == w.index:
		if local && earlier.queue == vectorQueue && s.queue != vectorQueue && e.time > w.queue[vectorQueue].done {
			return unawaited
		}
		return ordered
	case sameGroup && e.time <= w.group.barrier:
		if local && e.time > w.group.waves[e.wave].doneAtBarrier[earlier.queue] {
			return unawaited
		}
		return ordered
	case e.time > w.acquired.seen:
		return unordered
	}
	r := w.waveReleases[waveID{e.group, e.wave}]
	switch released := r != nil && e.time <= r.all; {
	case sameGroup && released:
		return ordered
	case e.time <= w.groupReleases[e.group]:
	case !released:
		return unordered
	case e.class != reading && earlier.queue != localQueue && !e.observed && !earlier.Used && e.time > r.flushed:
		return unflushed
	}
	if !sameGroup && e.class != reading && s.class == reading && e.time > w.acquired.fenced {
		return unfenced
	}
	return ordered
}
