package hsa

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
)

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
			time.Sleep(hsatest.Moment)
			ended = errorOf(f.library.Runtime()) == nil
		}
		q, end := f.queue(func(abi.Handle, abi.Status) { slow() }), f.library.ShutDown
		if ending == "handler shut down" {
			f.Go(slow)
		} else {
			submit(q, f.launch(f.kernels(), "trap", 1), nil)
		}
		if ending == "queue destroyed" {
			end = q.Destroy
		}
		hsatest.Receive(t, began)
		f.want(end(), abi.STATUS_SUCCESS)
		if !ended {
			t.Errorf("%s: the callback did not end first", ending)
		}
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
		signals := []abi.Handle{late.Handle(), 0, early.Handle()}
		return testenv.Must(f.WaitAll(signals, []abi.Comparison{below, below, below}, []int64{8, 0, 8}, timeout))
	}
	if got := wait(hsatest.Moment); got != nil {
		t.Errorf("got %v too early", got)
	}
	time.AfterFunc(hsatest.Moment, func() { late.Swap(3) })
	if got := wait(hsatest.Patience); !slices.Equal(got, []int64{3, 0, 7}) {
		t.Errorf("got %v", got)
	}
}
