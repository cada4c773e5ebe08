package gpu

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/engine/jit"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	// batchTime is how long a batch should take: long enough to make the
	// schedule's lock rare, and short enough to balance the load.
	batchTime = 200 * time.Microsecond
	maxBatch  = 1 << 16

	// workerSlice is how long a runner keeps a worker that another wants.
	workerSlice = time.Millisecond

	// Ticks come after a count of engine runs, which is cheaper than a clock.
	// The count doubles up to maxTickRuns, unless they are tickTime apart.
	maxTickRuns = 128
	tickTime    = time.Millisecond

	never = time.Duration(math.MaxInt64)
)

// runner is a goroutine that works on one dispatch.
type runner struct {
	*launch

	worker   *worker
	borrowed time.Duration // when it got the worker
	reading  odometer      // of the worker, when its work was last counted
	spare    *workgroup    // storage for the next workgroup that it starts

	revoked bool         // the dispatch's snapshot is
	fetch   *vm.Snapshot // the fresh one that then keeps code mapped

	limit uint64 // on its next batch
	widen bool   // it has resumed a workgroup in vain, so should start another

	untilTick, tickRuns int
	ticked              time.Duration

	// The rest describes the present turn.
	outcome  outcome
	shareAt  time.Duration // when to offer work to other runners
	patience patience
	group    *workgroup
	origin   wave.Origin // of the workgroup that it started last
	convoy   jit.Convoy
	slot     *slot         // the wave that ran last
	timed    uint64        // the index of the workgroup that since is about
	since    time.Duration // about when it began to run
	waiting  bool          // a wave of the workgroup needs others to run
	headway  bool          // a wave may have got somewhere
}

// run claims turns until there is none to be had.
func (l *launch) run() {
	// Every address is checked, but the program may unmap memory that it has lent.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	r := runner{launch: l, limit: 1, untilTick: 1, tickRuns: 1}
	r.borrow()
	for now := r.borrowed; r.takeTurn(now); {
		now = r.finishTurn(now)
	}
	r.release()
	if r.fetch != nil {
		r.fetch.Release()
	}
	if r.spare != nil {
		l.device.groups.give(r.spare)
	}
}

// takeTurn claims a turn and plays it.
func (r *runner) takeTurn(now time.Duration) (claimed bool) {
	var t turn
	if t, r.patience, claimed = r.claim(r.limit, r.widen, now); !claimed {
		return false
	}
	defer r.survive()
	r.outcome = outcome{rest: t.batch, berth: t.berth}
	r.shareAt = now + 2*batchTime
	if now < soloTime {
		r.shareAt = soloTime
	}
	r.waiting, r.headway, r.widen, r.since = false, false, false, now
	switch {
	case !r.enter():
		r.outcome.parked = t.parked
	case t.parked != nil:
		r.resume(t.parked)
	default:
		r.startBatch()
	}
	return true
}

// startBatch runs workgroups until its batch is used up, or one does not finish.
func (r *runner) startBatch() {
	o := &r.outcome
	if r.spare == nil {
		if r.spare, o.err = r.device.groups.take(r.needs); o.err != nil {
			return
		}
	}
	var scratch []byte
	if scratch, o.err = r.scratchAt(o.berth); o.err != nil {
		return
	}
	g := r.spare
	g.moor(scratch, r.needs)
	r.group, r.timed, g.id = g, o.rest.first, r.grid.locate(o.rest.first)
	for o.rest.len() > 0 && o.err == nil {
		g.index = o.rest.first
		o.rest.first++
		if !r.startGroup(g) {
			o.parked, r.spare, r.limit = g, nil, 1
			return
		}
		r.grid.advance(&g.id)
	}
}

func (r *runner) resume(g *workgroup) {
	r.group, r.timed, r.outcome.parked = g, g.index, g
	if !r.continueGroup(g) {
		r.outcome.fruitless, r.widen = !r.headway, true
		return
	}
	r.outcome.parked = nil
	if r.spare != nil {
		r.device.groups.give(r.spare)
	}
	r.spare = g
}

// finishTurn reports the turn that began at start, and returns when the next may begin.
func (r *runner) finishTurn(start time.Duration) time.Duration {
	now := r.age()
	switch took := now - start; {
	case took > batchTime:
		r.limit = max(r.limit/2, 1)
	case took < batchTime/2 && r.outcome.parked == nil:
		r.limit = min(r.limit*2, maxBatch)
	}
	r.count()
	lull := r.endTurn(&r.outcome, now)
	if lull.began == 0 || now-lull.began < soloTime && !r.device.workers.wanted() {
		return now
	}
	// What the dispatch waits for may need this worker, or this thread.
	r.release()
	if lull.restUntil > now {
		r.rest(lull.restUntil - now)
	} else {
		runtime.Gosched()
	}
	r.borrow()
	return r.borrowed
}

func (r *runner) rest(d time.Duration) {
	select {
	case <-time.After(d):
	case <-r.done:
	case <-r.ctx.Done():
	case <-r.device.closed:
	}
}

// tick does what is too costly for every run of a wave. It returns how long
// the workgroup has been running.
func (r *runner) tick() time.Duration {
	now := r.age()
	if r.tickRuns = min(2*r.tickRuns, maxTickRuns); now-r.ticked >= tickTime {
		r.tickRuns = 1
	}
	r.untilTick, r.ticked = r.tickRuns, now
	if now >= r.shareAt {
		rest := &r.outcome.rest
		r.share(*rest)
		rest.end, r.shareAt = rest.first, never
	}
	if r.awaited.Load() > 0 {
		r.device.yielder.Yield() // a recruit may be queued behind this thread
	}
	if now-r.borrowed >= workerSlice && r.device.workers.wanted() {
		r.release()
		r.borrow()
	}
	r.reportProgress(now)
	r.enter()
	r.worker.machine.tune()
	if r.timed != r.group.index {
		r.timed, r.since = r.group.index, now
	}
	return now - r.since
}

// enter brings the worker's view up to date. It reports whether the dispatch goes on.
func (r *runner) enter() bool {
	o := &r.outcome
	if o.err == nil {
		o.err = r.interrupted()
	}
	if o.err == nil && !r.revoked {
		r.worker.view.ActFor(r.agent)
		r.revoked = !r.worker.view.Enter(r.snapshot)
	}
	if o.err == nil && r.revoked {
		o.err = r.enterToFetch()
	}
	return o.err == nil
}

// enterToFetch lets waves run on after a revocation, if their root can be had
// afresh. Fetching again does no harm, but any access to data now faults.
func (r *runner) enterToFetch() error {
	view := &r.worker.view
	for view.ActFor(vm.NoAgent); r.fetch == nil || !view.Enter(r.fetch); {
		fresh, err := r.device.config.Spaces.Snapshot(r.space)
		if err == nil && fresh.Root() != r.snapshot.Root() {
			fresh.Release()
			err = errors.New("it now has another root")
		}
		if err != nil {
			return fmt.Errorf("kernel %s was stopped: %w: %w", codeobj.Demangle(r.kernel.Name), ErrRevoked, err)
		}
		if r.fetch != nil {
			r.fetch.Release()
		}
		r.fetch = fresh
	}
	return nil
}

func (r *runner) borrow() {
	r.worker = r.device.workers.take()
	r.borrowed = r.age()
	if r.device.config.Observer != nil {
		r.reading = r.worker.machine.odometer()
	}
}

func (r *runner) release() {
	r.count()
	r.device.workers.give(r.worker)
}

// count adds to the outcome what the worker has done since the last count.
func (r *runner) count() {
	if r.device.config.Observer != nil {
		now := r.worker.machine.odometer()
		r.outcome.work.Add(now.since(r.reading))
		r.reading = now
	}
}

// survive, when deferred, turns a panic into the dispatch's error. The program
// that is being emulated has no use for a Go stack trace.
func (r *runner) survive() {
	if cause := recover(); cause != nil {
		r.outcome.err = r.describePanic(cause)
		r.count()
		// The machine was interrupted in an unknown state.
		r.worker.machine, r.reading = newMachine(r.device.config.Engine, r.worker.number), odometer{}
	}
}
