package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/probe"
)

// A queueID names the instructions that complete in order among themselves, or those that keep no order at all.
type queueID uint8

const (
	vectorQueue queueID = iota
	storeQueue          // where stores are counted apart from loads
	sampleQueue         // and where samples are
	localQueue
	unorderedQueue
	numQueues
)

// queueDepth is more than a counter holds.
const queueDepth = 64

// A queue is the instructions that a wave has issued under one queueID.
type queue struct {
	times  [queueDepth]uint64 // of the last that were issued, in a ring
	issued uint
	done   uint64 // the time up to which all are complete
	loaded uint64 // when the last that delivers to a register was issued
}

// await leaves at most some pending.
func (q *queue) await(pending int) {
	q.done = max(q.done, q.times[(q.issued-uint(pending)-1)%queueDepth])
}

// between returns how many were issued after one time, up to another.
func (q *queue) between(after, upTo uint64) (n int) {
	for _, t := range q.times {
		if after < t && t <= upTo {
			n++
		}
	}
	return n
}

// A scoreboard has what a wave has yet to wait for. Times from an earlier wave count as complete.
type scoreboard struct {
	queue     [numQueues]queue
	lastLoads [probe.NumRegisters]lastLoad

	stores       queueID // the one that its stores take
	expectsLoads bool    // if not, no load is pending
}

// A lastLoad says what last delivered to a register.
type lastLoad struct {
	time  uint64
	queue queueID
	by    *step
}

// completeAll counts all that has been issued as complete.
func (s *scoreboard) completeAll(now uint64) {
	for i := range s.queue {
		s.queue[i].done = now
	}
	s.expectsLoads = false
}

func (w *waveState) checkUses(uses []use) {
	for _, u := range uses {
		if w.isPending(u.register) {
			w.reportEarlyUses(u.by)
		}
	}
}

func (w *waveState) await(waits []wait) {
	counters := [...]ir.Counters{
		vectorQueue: ir.VectorCounter,
		storeQueue:  ir.StoreCounter,
		sampleQueue: ir.SampleCounter,
		localQueue:  ir.LocalCounter,
	}
	for _, wait := range waits {
		for id, counter := range counters {
			if wait.counters&counter != 0 {
				w.queue[id].await(wait.pending)
			}
		}
		if wait.counters&ir.ScalarCounter != 0 && wait.pending == 0 {
			w.queue[unorderedQueue].done = w.clock
		}
	}
	w.expectsLoads = false
	for i := range w.queue {
		w.expectsLoads = w.expectsLoads || w.queue[i].loaded > w.queue[i].done
	}
}

func (w *waveState) isPending(r probe.Register) bool {
	t := &w.lastLoads[r]
	return t.time > w.queue[t.queue].done
}

// reportEarlyUses starts from the last load, since the wait for that covers those before it.
// It then counts that wait as done, so that one missing wait is one finding.
func (w *waveState) reportEarlyUses(st *step) {
	latestFirst := func(a, b probe.Register) int { return cmp.Compare(w.lastLoads[b].time, w.lastLoads[a].time) }
	for _, r := range slices.SortedFunc(slices.Values(st.uses), latestFirst) {
		if t := &w.lastLoads[r]; w.isPending(r) {
			w.reportEarlyUse(st, r, t)
			w.queue[t.queue].done = t.time
		}
	}
}

// queueOf returns the queue of what counters cover. A flat access is on that and on the LDS's.
func queueOf(c ir.Counters) (id queueID, flat bool) {
	flat = c&ir.LocalCounter != 0
	switch {
	case c&ir.ScalarCounter != 0:
		return unorderedQueue, false
	case c&ir.VectorCounter != 0:
		return vectorQueue, flat
	case c&ir.StoreCounter != 0:
		return storeQueue, flat
	case c&ir.SampleCounter != 0:
		return sampleQueue, false
	}
	return localQueue, false
}

// issue gives a memory instruction its time. One on two counters is awaited on that of the memory that it reached.
func (w *waveState) issue(st *step) {
	w.clock++
	id := st.queue
	w.queue[id].push(w.clock)
	if id == storeQueue {
		w.stores = id
	}
	if st.flat {
		w.queue[localQueue].push(w.clock)
		leftLDS := func(s *site) bool { return s.Space != ir.Local && s.Lanes(w.Wave) != 0 }
		if !slices.ContainsFunc(st.sites, leftLDS) {
			id = localQueue
		}
	}
	for _, r := range st.delivers {
		w.lastLoads[r] = lastLoad{w.clock, id, st}
		w.queue[id].loaded = w.clock
		w.expectsLoads = true
	}
}

func (q *queue) push(time uint64) {
	q.await(queueDepth - 1) // the hardware stalls before its counter would overflow
	q.times[q.issued%queueDepth] = time
	q.issued++
}

// suggestWait names the loosest wait that covers an instruction, once some more have been issued.
func (w *waveState) suggestWait(id queueID, later int) string {
	waits := &w.GPU.Waits
	byQueue := [...]target.Wait{
		vectorQueue:    waits.Load,
		storeQueue:     waits.Store,
		sampleQueue:    waits.Sample,
		localQueue:     waits.Local,
		unorderedQueue: waits.Scalar,
	}
	return byQueue[id].Leaving(later)
}

func (w *waveState) reportEarlyUse(st *step, r probe.Register, t *lastLoad) {
	w.report(findingKey{kind: finding.MissingWait, pc: st.PC, other: t.by.PC}, func(f *finding.Finding) {
		later := w.queue[t.queue].between(t.time, w.clock)
		if t.by.flat {
			later = 0 // such instructions may pass each other
		}
		verb := "overwritten"
		if st.Reads.Has(r) {
			verb = "read"
		}
		wait := w.suggestWait(t.queue, later)
		f.Message = fmt.Sprintf("%v is %s before its load is awaited: %s would do", r, verb, wait)
		who := w.id(wave.NoLane)
		f.Sites = []finding.Site{w.siteOf(st.Code, st.PC, "use", who), w.siteOf(t.by.Code, t.by.PC, "load", who)}
	})
}
