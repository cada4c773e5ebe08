package process

import (
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestRuntimeLastsUntilItsLastUserLeaves(t *testing.T) {
	f := startProcess(t)
	f.want(f.library.Init(), abi.STATUS_SUCCESS)
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	f.want(errorOf(f.library.Runtime()), abi.STATUS_SUCCESS)
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	f.want(errorOf(f.library.Runtime()), abi.STATUS_ERROR_NOT_INITIALIZED)
	f.want(f.library.ShutDown(), abi.STATUS_ERROR_NOT_INITIALIZED)

	f.want(f.library.Init(), abi.STATUS_SUCCESS)
	f.want(errorOf(testenv.Must(f.library.Runtime()).Pools(f.gpu)), abi.STATUS_ERROR_INVALID_AGENT)
}

func TestExitWaitsForWorkButNotForEver(t *testing.T) {
	f := startProcess(t)
	gate := f.signal(1)
	submit(f.queue(nil), barrier(f.signal(1)))
	q := f.queue(nil)
	submit(q, barrier(gate))
	submit(q, f.launch("trap", 1))
	time.AfterFunc(hsatest.Moment, func() { gate.Swap(0) })
	f.library.Exiting()
	f.host.WantSaid(t, "s_trap")
}

func TestBadSettingEndsTheProcess(t *testing.T) {
	f := newProcess(t, "WAVETANK_CUS=many")
	f.want(f.library.Init(), abi.STATUS_ERROR)
	f.host.WantSaid(t, `WAVETANK_CUS: "many"`)
	if status := hsatest.Receive(t, f.host.Exited); status != 125 {
		t.Errorf("exited with %d", status)
	}
	if failures := f.saved().Failures; len(failures) != 1 || failures[0].Kind != record.Setup {
		t.Errorf("on record: %v", failures)
	}
}

func TestBadScratchVariableEndsTheProcess(t *testing.T) {
	f := newProcess(t, "HSA_SCRATCH_SINGLE_LIMIT=1G")
	f.want(f.library.Init(), abi.STATUS_ERROR)
	f.host.WantSaid(t, `HSA_SCRATCH_SINGLE_LIMIT: "1G" is not a whole number of bytes`)
}
