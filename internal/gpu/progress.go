package gpu

import (
	"sync/atomic"
	"time"
)

const (
	pulsePeriod = 2 * time.Millisecond

	// Progress is first reported after progressDelay, and then every progressPeriod.
	progressDelay  = 2 * time.Second
	progressPeriod = 250 * time.Millisecond
)

// A chore is something that runners take turns to do. It holds when it was last done.
type chore struct{ atomic.Int64 }

// due reports true to one runner in each period.
func (c *chore) due(now, period time.Duration) bool {
	last := c.Load()
	return now-time.Duration(last) >= period && c.CompareAndSwap(last, int64(now))
}

// reportProgress tells those who want to know that the dispatch goes on.
func (r *runner) reportProgress(now time.Duration) {
	l := r.launch
	if l.shuffle != nil {
		now = time.Since(l.admitted)
	}
	if l.pulse != nil && l.pulsed.due(now, pulsePeriod) {
		r.worker.view.Leave() // it may wait for one who frees memory
		l.pulse()
	}
	if now >= progressDelay && l.device.config.Progress != nil && l.reported.due(now, progressPeriod) {
		l.mu.Lock()
		finished := l.schedule.finished()
		l.mu.Unlock()
		l.device.config.Progress(Progress{Kernel: l.kernel, Finished: finished, Groups: l.grid.total, Elapsed: now})
	}
}

func (l *launch) endProgress() {
	if l.reported.Load() != 0 {
		l.device.config.Progress(Progress{Kernel: l.kernel, Ended: true})
	}
}
