package gpu

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/host/hostcpu"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	// chunkTime is how long a chunk should take: long enough to make the
	// schedule's lock rare, and short enough to balance the load.
	chunkTime = 200 * time.Microsecond
	maxChunk  = 1 << 16

	// workerSlice is how long a runner keeps a worker that another wants.
	workerSlice = time.Millisecond
	// A wave that polls may be waiting for a kernel of another queue or process, as in a collective. Its runner steps
	// aside after a share of the dispatch's age, so that a short exchange is prompt and a long one is rarely broken up.
	pollingShare    = 16
	minPollingSlice = 10 * time.Microsecond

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
	yielded  time.Duration // when it last offered its CPU
	counted  engine.Work   // the worker's, when it was last counted
	program  *program      // that it has run last
	spare    *workgroup    // storage for the next workgroup that it starts

	revoked bool         // the dispatch's snapshot has been revoked
	fetch   *vm.Snapshot // a fresh snapshot, which then keeps code mapped

	limit     uint64 // on its next chunk
	preferNew bool   // it has resumed a workgroup in vain, so should start another

	untilTick, tickRuns int
	ticked              time.Duration

	// The rest describes the present turn.
	outcome    outcome
	shareAt    time.Duration // when to offer work to other runners
	quantum    quantum
	group      *workgroup
	batch      wave.Batch
	slot       *slot         // the wave that ran last
	timed      uint64        // the index of the workgroup that since is about
	since      time.Duration // about when it began to run
	waiting    bool          // a wave of the workgroup needs others to run
	progressed bool          // a wave may have got somewhere
}

// run claims turns until there is none to be had.
func (l *launch) run() {
	// Every address is checked, but the program may unmap memory that it has lent.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	r := runner{launch: l, limit: 1, untilTick: 1, tickRuns: 1}
	r.borrow()
	now := r.borrowed
	for {
		t, quantum, claimed := l.claim(r.limit, r.preferNew, now)
		if !claimed {
			break
		}
		r.quantum = quantum
		r.takeTurn(t, now)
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

// takeTurn runs the workgroups of a turn, and leaves the result in r.outcome.
func (r *runner) takeTurn(t turn, now time.Duration) {
	defer r.recoverPanic()
	r.outcome = outcome{rest: t.chunk, scratchSlot: t.scratchSlot}
	r.shareAt = now + 2*chunkTime
	if now < soloTime {
		r.shareAt = soloTime
	}
	r.waiting, r.progressed, r.preferNew = false, false, false
	r.since = now
	r.enterView()
	switch {
	case r.outcome.err != nil:
		r.outcome.parked = t.parked
	case t.parked != nil:
		r.resume(t.parked)
	default:
		r.startChunk()
	}
}

// startChunk runs workgroups until its chunk is used up, or one does not finish.
func (r *runner) startChunk() {
	o := &r.outcome
	if r.spare == nil {
		r.spare, o.err = r.device.groups.take(r.needs)
		if o.err != nil {
			return
		}
	}
	scratch, err := r.scratchAt(o.scratchSlot)
	if err != nil {
		o.err = err
		return
	}
	g := r.spare
	g.bindScratch(scratch, r.needs)
	g.id = r.grid.locate(o.rest.first)
	r.group, r.timed = g, o.rest.first
	for o.rest.len() > 0 && o.err == nil {
		g.index = o.rest.first
		o.rest.first++
		finished := r.startGroup(g)
		if !finished {
			o.parked, r.spare = g, nil
			r.limit = 1
			return
		}
		r.grid.advance(&g.id)
	}
}

func (r *runner) resume(g *workgroup) {
	r.group, r.timed = g, g.index
	r.outcome.parked = g
	finished := r.continueGroup(g)
	if !finished {
		r.outcome.spun = !r.progressed
		r.preferNew = true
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
	case took > chunkTime:
		r.limit = max(r.limit/2, 1)
	case took < chunkTime/2 && r.outcome.parked == nil:
		const maxGrowth = 8
		r.limit = min(r.limit*uint64(min(chunkTime/max(took, 1), maxGrowth)), maxChunk)
	}
	r.count()
	r.letRunnersStart()
	stall := r.endTurn(&r.outcome, now)
	if stall.began == 0 || now-stall.began < soloTime && !r.device.workers.wanted() {
		return now
	}
	// What the dispatch waits for may need this worker, or this thread.
	r.release()
	if stall.sleepUntil > now {
		r.sleep(stall.sleepUntil - now)
	} else {
		runtime.Gosched()
	}
	r.borrow()
	return r.borrowed
}

// letRunnersStart yields the CPU to any new runner that is queued behind this thread.
func (r *runner) letRunnersStart() {
	if r.starting.Load() > 0 {
		r.device.yielder.Yield()
	}
}

func (r *runner) sleep(d time.Duration) {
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
	r.tickRuns = min(2*r.tickRuns, maxTickRuns)
	if now-r.ticked >= tickTime {
		r.tickRuns = 1
	}
	r.untilTick, r.ticked = r.tickRuns, now
	if now >= r.shareAt {
		rest := &r.outcome.rest
		r.share(*rest)
		rest.end = rest.first
		r.shareAt = never
	}
	r.letRunnersStart()
	if now-r.borrowed >= workerSlice && r.device.workers.wanted() {
		r.release()
		r.borrow()
	}
	r.reportProgress(now)
	r.enterView()
	r.worker.machine.Tune()
	if r.timed != r.group.index {
		r.timed, r.since = r.group.index, now
	}
	return now - r.since
}

// stepAside lets other kernels run, if it is a while since it did.
func (r *runner) stepAside() {
	slice := min(max(r.ticked/pollingShare, minPollingSlice), workerSlice)
	if r.ticked-r.yielded < slice || r.shuffle != nil {
		return
	}
	switch {
	case r.device.workers.wanted():
		r.release()
		r.borrow()
		r.enterView()
	case r.hasPeers: // a busy CPU is then likely to be busy with what the wave waits for
		hostcpu.Yield()
	default:
		r.device.yielder.Yield()
	}
	r.yielded = r.age()
}

// enterView brings the worker's view up to date. If the dispatch cannot go on, the outcome says why.
func (r *runner) enterView() {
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
}

// enterToFetch lets waves run on after a revocation, if their root can be had
// afresh. Fetching again does no harm, but any access to data now faults.
func (r *runner) enterToFetch() error {
	view := &r.worker.view
	view.ActFor(vm.NoAgent)
	for {
		if r.fetch != nil {
			entered := view.Enter(r.fetch)
			if entered {
				return nil
			}
		}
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
}

func (r *runner) borrow() {
	r.worker = r.device.workers.take()
	r.borrowed = r.age()
	if r.device.config.Observer != nil {
		r.counted = r.worker.machine.Work()
	}
}

func (r *runner) release() {
	r.count()
	r.device.workers.give(r.worker)
}

// count adds to the outcome what the worker has done since the last count.
func (r *runner) count() {
	if r.device.config.Observer != nil {
		work := r.worker.machine.Work()
		r.outcome.work.Add(workBetween(r.counted, work))
		r.counted = work
	}
}

// recoverPanic, when deferred, turns a panic into the dispatch's error. The program
// that is being emulated has no use for a Go stack trace.
func (r *runner) recoverPanic() {
	if cause := recover(); cause != nil {
		r.outcome.err = r.describePanic(cause)
		r.count()
		// The machine was interrupted in an unknown state.
		r.worker.machine = r.device.engine.NewMachine()
		r.counted = engine.Work{}
	}
}
