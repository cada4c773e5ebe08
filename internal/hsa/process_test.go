package hsa_test

import (
	"math"

	"github.com/wavetank/wavetank/internal/host/interval"
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/run/process"
)

// The tests start their runtimes as the product does. Those inside package hsa cannot import package process,
// which imports it, so they get the function from here.
func init() {
	hsa.NewLibrary = func(h *hsatest.Host) hsa.Library {
		return process.NewLibrary(process.Host{
			LookupEnv: h.LookupEnv, MemoryAtHand: h.MemoryAtHand, Stderr: h, Abort: h.Abort, Exit: h.Exit,
			GoMemoryAt: func(uint64) (interval.Span, bool) { return interval.Span{End: math.MaxUint64}, false },
		})
	}
}
