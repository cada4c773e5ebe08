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
	localQueue
	unorderedQueue
	numQueues
)

// queueDepth is more than a counter holds.
const queueDepth = 64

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

// queues follow what a wave has yet to wait for. Times from an earlier wave count as complete.
type queues struct {
	queue   [numQueues]queue
	tickets [probe.NumRegisters]ticket

	stores       queueID // the one that its stores take
	expectsLoads bool    // if not, no ticket is pending
}

// A ticket says what last delivered to a register.
type ticket struct {
	time  uint64
	queue queueID
	by    *step
}

func (q *queues) drain(now uint64) {
	for i := range q.queue {
		q.queue[i].done = now
	}
	q.expectsLoads = false
}

func (w *tracked) checkUses(uses []use) {
	for _, u := range uses {
		if w.isPending(u.register) {
			w.reportEarlyUses(u.by)
		}
	}
}

func (w *tracked) await(waits []wait) {
	for _, wait := range waits {
		for id, counter := range [...]ir.Counters{vectorQueue: ir.VectorCounter, storeQueue: ir.StoreCounter, localQueue: ir.LocalCounter} {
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

func (w *tracked) isPending(r probe.Register) bool {
	t := &w.tickets[r]
	return t.time > w.queue[t.queue].done
}

// reportEarlyUses starts from the last load, since the wait for that covers those before it, and cures all that follows.
func (w *tracked) reportEarlyUses(st *step) {
	for _, r := range slices.SortedFunc(slices.Values(st.uses), func(a, b probe.Register) int { return cmp.Compare(w.tickets[b].time, w.tickets[a].time) }) {
		if t := &w.tickets[r]; w.isPending(r) {
			w.reportEarlyUse(st, r, t)
			w.queue[t.queue].done = t.time
		}
	}
}

// queueOf returns the queue of what counters cover. A flat access straddles that and the LDS's.
func queueOf(c ir.Counters) (id queueID, straddles bool) {
	straddles = c&ir.LocalCounter != 0
	switch {
	case c&ir.ScalarCounter != 0:
		return unorderedQueue, false
	case c&ir.VectorCounter != 0:
		return vectorQueue, straddles
	case c&ir.StoreCounter != 0:
		return storeQueue, straddles
	}
	return localQueue, false
}

// issue gives a memory instruction its time. One on two counters is awaited on that of the memory that it reached.
func (w *tracked) issue(st *step) {
	w.clock++
	id := st.queue
	if w.queue[id].push(w.clock); id == storeQueue {
		w.stores = id
	}
	if st.straddles {
		w.queue[localQueue].push(w.clock)
		if !slices.ContainsFunc(st.sites, func(s *site) bool { return s.Space != ir.Local && s.Lanes(w.Wave) != 0 }) {
			id = localQueue
		}
	}
	for _, r := range st.delivers {
		w.tickets[r], w.queue[id].loaded, w.expectsLoads = ticket{w.clock, id, st}, w.clock, true
	}
}

func (q *queue) push(time uint64) {
	q.await(queueDepth - 1) // the hardware stalls before its counter would overflow
	q.times[q.issued%queueDepth] = time
	q.issued++
}

// remedy names the loosest wait that covers an instruction, once some more have been issued.
func (w *tracked) remedy(id queueID, later int) string {
	waits := &w.GPU.Waits
	return [...]target.Wait{vectorQueue: waits.Load, storeQueue: waits.Store, localQueue: waits.Local, unorderedQueue: waits.Scalar}[id].Leaving(later)
}

func (w *tracked) reportEarlyUse(st *step, r probe.Register, t *ticket) {
	w.report(occasion{kind: finding.MissingWait, pc: st.PC, other: t.by.PC}, func(f *finding.Finding) {
		later, verb := w.queue[t.queue].between(t.time, w.clock), "overwritten"
		if t.by.straddles {
			later = 0 // such instructions may pass each other
		}
		if st.Reads.Has(r) {
			verb = "read"
		}
		f.Message = fmt.Sprintf("%v is %s before its load is awaited: %s would do", r, verb, w.remedy(t.queue, later))
		f.Sites = []finding.Site{w.siteOf(st.Code, st.PC, "use", w.actor(wave.NoLane)), w.siteOf(t.by.Code, t.by.PC, "load", w.actor(wave.NoLane))}
	})
}
