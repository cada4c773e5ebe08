package signal

import (
	"time"

	"github.com/wavetank/wavetank/internal/host/hostcpu"
)

// spinner starts each wait, since waking a thread costs more than a short
// kernel takes. It yields between looks, as the thread that it waits for may
// need this CPU. On a host that is busy with other work, sleepers are served
// sooner than spinners, so there it steps aside.
type spinner struct {
	hostcpu.Yielder
	limit time.Duration
}

// spin reports whether ready comes true within some time.
func (s *spinner) spin(limit time.Duration, ready func() bool) bool {
	if ready() {
		return true
	}
	for start := time.Now(); time.Since(start) < limit; {
		worthwhile := s.Yield()
		if !worthwhile {
			break
		}
		if ready() {
			return true
		}
	}
	return false
}
