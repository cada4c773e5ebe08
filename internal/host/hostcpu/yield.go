// Package hostcpu asks the host's scheduler for what Go's cannot give, since that knows only its own threads.
package hostcpu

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

// A Yielder lets other threads have the CPU, for as long as they give it back soon.
// The zero value is ready, and safe for concurrent use.
type Yielder struct {
	restUntil atomic.Int64 // since the epoch
}

// Yield offers the CPU to another thread. It reports false, and does not, if the host is busy.
func (y *Yielder) Yield() bool {
	before := time.Since(epoch)
	if before < time.Duration(y.restUntil.Load()) {
		return false
	}
	Yield()
	if took := time.Since(epoch) - before; took >= slowYield {
		y.restUntil.Store(int64(before + min(restFactor*took, maxRest)))
	}
	return true
}
