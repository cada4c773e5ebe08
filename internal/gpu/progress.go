package gpu

import "time"

// Progress is first reported after progressDelay, and then every progressPeriod.
const (
	progressDelay  = 2 * time.Second
	progressPeriod = 250 * time.Millisecond
)

func (l *launch) reportProgress(now time.Duration) {
	if l.shuffle != nil {
		now = time.Since(l.admitted)
	}
	if now < progressDelay || l.device.config.Progress == nil {
		return
	}
	if last := l.reported.Load(); now-time.Duration(last) >= progressPeriod && l.reported.CompareAndSwap(last, int64(now)) {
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
