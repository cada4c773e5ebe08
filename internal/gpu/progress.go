package gpu

import (
	"sync/atomic"
	"time"
)

const (
	heartbeatPeriod = 2 * time.Millisecond

	// workPeriod is how often an observer hears of a dispatch that goes on.
	workPeriod = 20 * time.Millisecond

	// Progress is first reported after progressDelay, and then every progressPeriod.
	progressDelay  = 2 * time.Second
	progressPeriod = 250 * time.Millisecond
)

// periodic spaces out a task that any runner may do. It holds when the task was last done.
type periodic struct{ atomic.Int64 }

// do runs the task, on one runner in each period.
func (p *periodic) do(now, period time.Duration, task func()) {
	last := p.Load()
	if now-time.Duration(last) < period {
		return
	}
	won := p.CompareAndSwap(last, int64(now))
	if won {
		task()
	}
}

// reportProgress tells those who want to know that the dispatch goes on.
func (r *runner) reportProgress(now time.Duration) {
	l := r.launch
	if l.shuffle != nil {
		now = time.Since(l.admitted)
	}
	if l.heartbeat != nil {
		l.heartbeats.do(now, heartbeatPeriod, func() {
			r.worker.view.Leave() // it may wait for one who frees memory
			l.heartbeat()
		})
	}
	if l.device.config.Observer != nil {
		l.observed.do(now, workPeriod, func() {
			r.flushWork()
			l.reportWork()
		})
	}
	if report := l.device.config.Progress; report != nil && now >= progressDelay {
		l.reported.do(now, progressPeriod, func() {
			l.mu.Lock()
			finished := l.schedule.finished()
			l.mu.Unlock()
			report(Progress{Kernel: l.kernel, Finished: finished, Groups: l.grid.total, Elapsed: now})
		})
	}
}

// flushWork adds to the dispatch's work that of the turn so far.
func (r *runner) flushWork() {
	r.count()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.work.Add(r.outcome.work)
	r.outcome.work = Counts{}
}

// reportWork tells the observer what it has yet to hear. The first part counts the dispatch itself.
func (l *launch) reportWork() {
	l.mu.Lock()
	defer l.mu.Unlock()
	work, elapsed := l.work, max(time.Since(l.admitted), 1)
	work.RunTime = elapsed - l.told
	if l.told == 0 {
		work.Dispatches = 1
	}
	l.work, l.told = Counts{}, elapsed
	l.device.config.Observer.Dispatched(l.kernel, work)
}

func (l *launch) endProgress() {
	if l.reported.Load() != 0 {
		l.device.config.Progress(Progress{Kernel: l.kernel, Ended: true})
	}
}
