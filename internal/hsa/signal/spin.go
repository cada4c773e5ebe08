package signal

import (
	"sync/atomic"
	"time"
)

const (
	// A yield that takes this long gave a whole time slice to other work.
	slowYield = 500 * time.Microsecond
	// Yielding then stops for restFactor times as long, up to maxRest, which
	// bounds the share of time that slow yields can cost.
	restFactor = 20
	maxRest    = time.Second
)

var epoch = time.Now()

// spinner starts each wait, since waking a thread costs more than a short
// kernel takes. It yields between looks, as the thread that it waits for may
// need this CPU. On a host that is busy with other work, sleepers are served
// sooner than spinners, so there it steps aside.
type spinner struct {
	limit     time.Duration
	restUntil atomic.Int64 // since the epoch
}

// spin reports whether ready comes true within some time.
func (s *spinner) spin(limit time.Duration, ready func() bool) bool {
	if ready() {
		return true
	}
	for start := time.Now(); time.Since(start) < limit && s.yield(); {
		if ready() {
			return true
		}
	}
	return false
}

// yield offers the CPU to another thread, unless the host is busy.
func (s *spinner) yield() bool {
	before := time.Since(epoch)
	if before < time.Duration(s.restUntil.Load()) {
		return false
	}
	yieldCPU()
	if took := time.Since(epoch) - before; took >= slowYield {
		s.restUntil.Store(int64(before + min(restFactor*took, maxRest)))
	}
	return true
}
