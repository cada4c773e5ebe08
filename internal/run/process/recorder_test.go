package process

import (
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/run/record"
)

func TestStatisticsCoverEveryRuntimeOfTheProcess(t *testing.T) {
	f := startProcess(t, "WAVETANK_ENGINE=interp")
	f.run(f.queue(nil), f.launch("nothing", 128))
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	f.init()
	f.run(f.queue(nil), f.launch("nothing", 64))
	f.library.Exiting()

	got := f.saved()
	if got.GPU != "gfx90a" || got.Engine != "interp" || len(got.Kernels) != 1 {
		t.Fatalf("saved %+v", got)
	}
	if k := got.Kernels[0]; k.Name != "nothing" || k.Dispatches != 2 || k.WaveInstructions != 3 {
		t.Errorf("saved %+v, want 2 dispatches of one instruction for each of 3 waves", k)
	}
}

// However many faults a program handles, one that it does not is on record.
func TestHandledFaultsAreToldFromOthers(t *testing.T) {
	f := startProcess(t)
	trap := f.launch("trap", 1)
	for range maxFailures + 1 {
		told := make(chan struct{})
		q := f.queue(func(abi.Handle, abi.Status) { close(told) })
		submit(q, trap)
		hsatest.Receive(t, told)
		f.want(q.Destroy(), abi.STATUS_SUCCESS)
	}
	statuses := func() [2]int {
		report := record.Merge([]record.Record{f.saved()})
		return [2]int{report.Status(), report.WithoutHandledFaults().Status()}
	}
	if got := statuses(); got != [2]int{66, 0} {
		t.Errorf("after handled faults, the statuses are %v", got)
	}
	submit(f.queue(nil), trap)
	hsatest.Receive(t, f.host.Aborted)
	if got := statuses(); got != [2]int{66, 66} {
		t.Errorf("after one more, the statuses are %v", got)
	}
}

func TestRefusedQueryFailsOnlyAProcessThatLeavesTheGPUUnused(t *testing.T) {
	f := startProcess(t)
	f.library.Asked(Query{"hsa_agent_get_info", 0xa1ff}, errorOf(f.AgentInfo(f.gpu, 0xa1ff)))
	f.host.WantSaid(t, "hsa_agent_get_info for attribute 0xa1ff is refused")
	if failures := f.saved().Failures; len(failures) != 1 || failures[0].Kind != record.NoDevice {
		t.Errorf("on record before the GPU is used: %v", failures)
	}
	f.queue(nil)
	if failures := f.saved().Failures; len(failures) != 0 {
		t.Errorf("on record afterwards: %v", failures)
	}
}

func TestTimeoutEndsTheProcess(t *testing.T) {
	f := startProcess(t, "WAVETANK_TIMEOUT=50ms")
	q := f.queue(func(abi.Handle, abi.Status) { t.Error("the callback ran") })
	submit(q, f.launch("forever", 64))
	status := hsatest.Receive(t, f.host.Exited)
	if report := record.Merge([]record.Record{f.saved()}); status != 124 || report.Status() != 124 {
		t.Errorf("exited with %d, and recorded %+v", status, report.Processes)
	}
	f.host.WantSaid(t, "1 wave at ")
}
