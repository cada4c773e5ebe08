package signal

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// newSet returns a set that never spins, so that it can run on a fake clock.
func newSet(t *testing.T) *Set {
	root := vm.NewRoot()
	set := NewSet(root, 0)
	t.Cleanup(func() {
		if !set.isClosed() {
			set.Close()
		}
		root.Close()
	})
	return set
}

func newSignal(t *testing.T, set *Set, value int64) *Signal {
	t.Helper()
	s, err := set.New(value)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// pending runs f in the background. The result says, once all is quiet, whether f has yet to return.
func pending(f func()) func() bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	synctest.Wait()
	return func() bool {
		synctest.Wait()
		select {
		case <-done:
			return false
		default:
			return true
		}
	}
}

func TestWaitEndsOnlyWhenItsConditionHolds(t *testing.T) {
	for name, c := range map[string]struct {
		Condition
		fails, holds int64
	}{
		"equal":    {Condition{Compare: abi.SIGNAL_CONDITION_EQ, Value: 3}, 4, 3},
		"unequal":  {Condition{Compare: abi.SIGNAL_CONDITION_NE, Value: 3}, 3, 2},
		"less":     {Condition{Compare: abi.SIGNAL_CONDITION_LT, Value: 3}, 3, -1},
		"at least": {Condition{Compare: abi.SIGNAL_CONDITION_GTE, Value: 3}, -4, 3},
		"masked":   {Condition{Value: 0x30, Ignore: 0xf}, 0x43, 0x35},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c.Signal = newSignal(t, newSet(t), c.fails)
				var got int64
				waiting := pending(func() { got = c.Wait(Forever) })
				c.Signal.Swap(c.fails)
				if !waiting() {
					t.Fatalf("the wait ended at %d", got)
				}
				c.Signal.Swap(c.holds)
				if waiting() || got != c.holds {
					t.Fatalf("the wait did not end with %d", c.holds)
				}
			})
		})
	}
}

func TestWaitEndsAtTimeoutCancelAndClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := newSet(t)
		never := Condition{Signal: newSignal(t, set, 5)}
		start := time.Now()
		if got := never.Wait(time.Minute); got != 5 || time.Since(start) != time.Minute {
			t.Errorf("a wait of a minute gave %d after %v", got, time.Since(start))
		}
		cancel := make(chan struct{})
		var met bool
		cancelled := pending(func() { met = set.WaitAll(cancel, never) })
		closed := pending(func() { never.Wait(Forever) })
		close(cancel)
		if cancelled() || met || !closed() {
			t.Error("cancelling did not fail exactly one wait")
		}
		set.Close()
		if closed() {
			t.Error("a wait outlived its set")
		}
	})
}

func TestUnannouncedChangesAreFoundOnlyWhileTheyArePossible(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := newSet(t)
		found := func(s *Signal, then func()) bool {
			waiting := pending(func() { Condition{Signal: s}.Wait(Forever) })
			time.Sleep(time.Second)
			s.shared.Value.Store(0)
			then()
			time.Sleep(2 * pollPeriod)
			return !waiting()
		}
		if !found(newSignal(t, set, 1), set.KernelRunning) || !found(newSignal(t, set, 1), set.KernelEnded) {
			t.Error("missed a change by a kernel")
		}

		exposed := newSignal(t, set, 1)
		exposed.Expose()
		time.Sleep(time.Second)
		if !found(exposed, func() {}) {
			t.Error("missed a change through a pointer")
		}
		if found(newSignal(t, set, 1), func() {}) || set.polling.Load() {
			t.Error("an idle set polls")
		}
	})
}

func TestInterruptFindsAChangeAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSignal(t, newSet(t), 1)
		waiting := pending(func() { Condition{Signal: s}.Wait(Forever) })
		s.shared.Value.Store(0)
		s.set.Interrupt()
		if waiting() {
			t.Error("the waiter sleeps on")
		}
	})
}

func TestHandlerSeesAFleetingValueAndCanAskForMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := newSet(t)
		s := newSignal(t, set, 5)
		busy := make(chan struct{})
		set.Go(func() { <-busy })
		var heard []int64
		Condition{Signal: s, Compare: abi.SIGNAL_CONDITION_LT, Value: 2}.Notify(func(value int64) bool {
			heard = append(heard, value)
			s.Swap(5) // a handler may call back
			return len(heard) < 2
		})
		s.Swap(1)
		s.Swap(5)
		close(busy)
		for _, value := range []int64{0, -1} {
			synctest.Wait()
			s.Swap(value)
		}
		synctest.Wait()
		if len(heard) != 2 || heard[0] != 1 || heard[1] != 0 {
			t.Errorf("heard %v, want [1 0]", heard)
		}
	})
}

func TestNoWakeUpIsLost(t *testing.T) {
	const players, rounds = 4, 2000
	turn := newSignal(t, newSet(t), 0)
	var group sync.WaitGroup
	for player := range int64(players) {
		group.Go(func() {
			for mine := player; mine < players*rounds; mine += players {
				start := time.Now()
				Condition{Signal: turn, Value: mine}.Wait(time.Minute)
				if time.Since(start) >= time.Minute {
					t.Errorf("turn %d did not wake its player", mine)
					return
				}
				turn.Add(1)
			}
		})
	}
	group.Wait()
}

func TestDestroyedSignalIsReusedOnlyLateAndUnwatched(t *testing.T) {
	set := newSet(t)
	watched, plain := newSignal(t, set, -1), newSignal(t, set, -2)
	Condition{Signal: watched}.Notify(func(int64) bool { return false })
	if watched.Destroy() != nil || plain.Destroy() != nil || plain.Destroy() == nil {
		t.Fatal("a signal cannot be destroyed exactly once")
	}
	handles := map[abi.Handle]bool{}
	for i := range 4 * quarantine {
		s := newSignal(t, set, 1)
		handles[s.Handle()] = true
		if s.Destroy() != nil || i < quarantine/2 && plain.Load() != -2 {
			t.Fatalf("after %d signals, a destroyed one holds %d", i, plain.Load())
		}
	}
	if watched.Load() != -1 || len(handles) > 2*quarantine {
		t.Errorf("the watched signal holds %d, and %d addresses were used", watched.Load(), len(handles))
	}
}
