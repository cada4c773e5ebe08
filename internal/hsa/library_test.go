package hsa

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

// saved returns the record that the process has on disk.
func (f *fixture) saved() record.Record {
	records := testenv.Must(record.Collect(f.records))
	if len(records) != 1 {
		f.tb.Errorf("there are %d records", len(records))
		return record.Record{}
	}
	return records[0]
}

func TestRuntimeLastsUntilItsLastUserLeaves(t *testing.T) {
	f := start(t)
	f.want(f.library.Init(), abi.STATUS_SUCCESS)
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	f.want(errorOf(f.library.Runtime()), abi.STATUS_SUCCESS)
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	f.want(errorOf(f.library.Runtime()), abi.STATUS_ERROR_NOT_INITIALIZED)
	f.want(f.library.ShutDown(), abi.STATUS_ERROR_NOT_INITIALIZED)

	f.want(f.library.Init(), abi.STATUS_SUCCESS)
	f.want(errorOf(testenv.Must(f.library.Runtime()).Pools(f.gpu.handle)), abi.STATUS_ERROR_INVALID_AGENT)
}

func TestShutDownRevokesAndFreesAll(t *testing.T) {
	f := start(t)
	snapshot := testenv.Must(f.spaces.Snapshot(f.space.Load().handle))
	defer snapshot.Release()
	memory := f.virtual.physicals[testenv.Must(f.CreatePhysical(f.gpu.pools[0], 1<<16, 0))].Bytes
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	if err := unix.Msync(memory, unix.MS_ASYNC); !snapshot.Revoked() || err == nil {
		t.Errorf("revoked: %v; memory without an address: %v", snapshot.Revoked(), err)
	}
}

// The program frees what its callback uses, as soon as the call returns.
func TestNoCallbackOutlivesItsOwner(t *testing.T) {
	for _, ending := range []string{"queue destroyed", "queue shut down", "handler shut down"} {
		f, began, ended := start(t), make(chan struct{}), false
		slow := func() {
			close(began)
			time.Sleep(moment)
			ended = errorOf(f.library.Runtime()) == nil
		}
		q, end := f.queue(func(abi.Handle, abi.Status) { slow() }), f.library.ShutDown
		if ending == "handler shut down" {
			f.Go(slow)
		} else if submit(q, f.launch(f.kernels(), "trap", 1), nil); ending == "queue destroyed" {
			end = q.Destroy
		}
		receive(t, began)
		if f.want(end(), abi.STATUS_SUCCESS); !ended {
			t.Errorf("%s: the callback did not end first", ending)
		}
	}
}

func TestStatisticsCoverEveryRuntimeOfTheProcess(t *testing.T) {
	f := start(t, "WAVETANK_ENGINE=interp")
	f.run(f.queue(nil), f.launch(f.kernels(), "nothing", 128))
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	f.init()
	f.run(f.queue(nil), f.launch(f.kernels(), "nothing", 64))
	f.library.Exiting()

	got := f.saved()
	if got.GPU != "gfx90a" || got.Engine != "interp" || len(got.Kernels) != 1 {
		t.Fatalf("saved %+v", got)
	}
	if k := got.Kernels[0]; k.Name != "nothing" || k.Dispatches != 2 || k.WaveInstructions != 3 {
		t.Errorf("saved %+v, want 2 dispatches of one instruction for each of 3 waves", k)
	}
}

func TestExitWaitsForWorkButNotForEver(t *testing.T) {
	f := start(t)
	gate := f.signal(1)
	submit(f.queue(nil), barrier(abi.PACKET_TYPE_BARRIER_AND, f.signal(1)), nil)
	q := f.queue(nil)
	submit(q, barrier(abi.PACKET_TYPE_BARRIER_AND, gate), nil)
	submit(q, f.launch(f.kernels(), "trap", 1), nil)
	time.AfterFunc(moment, func() { gate.Swap(0) })
	f.library.Exiting()
	f.wantSaid("s_trap")
}

func TestBadSettingEndsTheProcess(t *testing.T) {
	f := newProcess(t, "WAVETANK_CUS=many")
	f.want(f.library.Init(), abi.STATUS_ERROR)
	f.wantSaid(`WAVETANK_CUS: "many"`)
	if status := receive(t, f.exited); status != 125 {
		t.Errorf("exited with %d", status)
	}
	if failures := f.saved().Failures; len(failures) != 1 || failures[0].Kind != record.Setup {
		t.Errorf("on record: %v", failures)
	}
}

func TestHandlersHearOfTheShutDown(t *testing.T) {
	f := start(t)
	var heard []abi.EventType
	f.OnEvent(func(e abi.Event) bool {
		heard = append(heard, e.EventType)
		return false
	})
	f.want(f.library.ShutDown(), abi.STATUS_SUCCESS)
	if !slices.Equal(heard, []abi.EventType{abi.AMD_SYSTEM_SHUTDOWN_EVENT}) {
		t.Errorf("heard %v", heard)
	}
}

func TestWaitAllGivesEachSatisfyingValue(t *testing.T) {
	f := start(t)
	early, late := f.signal(7), f.signal(9)
	wait := func(timeout time.Duration) []int64 {
		const below = abi.SIGNAL_CONDITION_LT
		return testenv.Must(f.WaitAll([]abi.Handle{late.Handle(), 0, early.Handle()}, []abi.Comparison{below, below, below}, []int64{8, 0, 8}, timeout))
	}
	if got := wait(moment); got != nil {
		t.Errorf("got %v too early", got)
	}
	time.AfterFunc(moment, func() { late.Swap(3) })
	if got := wait(patience); !slices.Equal(got, []int64{3, 0, 7}) {
		t.Errorf("got %v", got)
	}
}

// However many faults a program handles, one that it does not is on record.
func TestHandledFaultsAreToldFromOthers(t *testing.T) {
	f := start(t)
	trap := f.launch(f.kernels(), "trap", 1)
	for range maxFailures + 1 {
		told := make(chan struct{})
		q := f.queue(func(abi.Handle, abi.Status) { close(told) })
		submit(q, trap, nil)
		receive(t, told)
		f.want(q.Destroy(), abi.STATUS_SUCCESS)
	}
	statuses := func() [2]int {
		report := record.Merge([]record.Record{f.saved()})
		return [2]int{report.Status(), report.WithoutHandledFaults().Status()}
	}
	if got := statuses(); got != [2]int{66, 0} {
		t.Errorf("after handled faults, the statuses are %v", got)
	}
	submit(f.queue(nil), trap, nil)
	f.wantAbort()
	if got := statuses(); got != [2]int{66, 66} {
		t.Errorf("after one more, the statuses are %v", got)
	}
}

func TestRefusedQueryFailsOnlyAProcessThatLeavesTheGPUUnused(t *testing.T) {
	f := start(t)
	f.library.Asked(Query{"hsa_agent_get_info", 0xa1ff}, errorOf(f.AgentInfo(f.gpu.handle, 0xa1ff)))
	f.wantSaid("hsa_agent_get_info for attribute 0xa1ff is refused")
	if failures := f.saved().Failures; len(failures) != 1 || failures[0].Kind != record.NoDevice {
		t.Errorf("on record before the GPU is used: %v", failures)
	}
	f.queue(nil)
	if failures := f.saved().Failures; len(failures) != 0 {
		t.Errorf("on record afterwards: %v", failures)
	}
}
