package signal

import (
	"math"
	"slices"
	"time"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// Forever is the timeout of a wait that has none.
const Forever time.Duration = math.MaxInt64

// Condition compares a signal's value with another.
type Condition struct {
	Signal  *Signal
	Compare abi.Comparison // the zero value is equality
	Value   int64
	Ignore  int64 // bits of the signal's value that count as zeros
}

// Holds reports whether c holds now.
func (c Condition) Holds() bool { return c.holdsFor(c.Signal.Load()) }

func (c Condition) holdsFor(value int64) bool {
	value &^= c.Ignore
	switch c.Compare {
	case abi.SIGNAL_CONDITION_EQ:
		return value == c.Value
	case abi.SIGNAL_CONDITION_NE:
		return value != c.Value
	case abi.SIGNAL_CONDITION_LT:
		return value < c.Value
	default:
		return value >= c.Value
	}
}

// Wait returns the signal's value once c holds or the timeout has passed.
func (c Condition) Wait(timeout time.Duration) int64 {
	_, value := c.Signal.set.WaitAny(nil, timeout, c)
	return value
}

// WaitAny waits until one of the conditions holds, and returns its index and
// the value for which it held. After a timeout, or once cancel or the set is
// closed, the index is -1 and the value is the last one seen.
func (set *Set) WaitAny(
	cancel <-chan struct{}, timeout time.Duration, conditions ...Condition,
) (index int, value int64) {
	entered := set.enter()
	if !entered {
		return -1, 0
	}
	defer set.leave()
	holds := func() bool {
		index = slices.IndexFunc(conditions, func(c Condition) bool {
			value = c.Signal.Load()
			return c.holdsFor(value)
		})
		return index >= 0
	}
	held := set.spinner.spin(min(timeout, set.spinner.limit), holds)
	if held || timeout <= set.spinner.limit {
		return index, value
	}
	alarm := newAlarm()
	for _, c := range conditions {
		w := &sleeper{c, alarm}
		c.Signal.watch(w)
		defer c.Signal.unwatch(w)
	}
	set.sleep(cancel, timeout, alarm, holds)
	return index, value
}

// WaitAll waits until each of the conditions has held, if not all at once. It
// reports false once cancel or the set is closed.
func (set *Set) WaitAll(cancel <-chan struct{}, conditions ...Condition) bool {
	for pending := slices.Clone(conditions); len(pending) > 0; {
		index, _ := set.WaitAny(cancel, Forever, pending...)
		if index < 0 {
			return false
		}
		pending = slices.Delete(pending, index, index+1)
	}
	return true
}

// Await waits until ready reports true, asking again at each update of s. It
// reports false once cancel or the set is closed.
func (s *Signal) Await(cancel <-chan struct{}, ready func() bool) bool {
	entered := s.set.enter()
	if !entered {
		return false
	}
	defer s.set.leave()
	// This outlasts the waking of the thread that it serves. Otherwise the two, once
	// asleep, would each fall asleep again while the other wakes, at every launch.
	const longer = 10
	met := s.set.spinner.spin(longer*s.set.spinner.limit, ready)
	if met {
		return true
	}
	alarm := newAlarm()
	s.watch(alarm)
	defer s.unwatch(alarm)
	return s.set.sleep(cancel, Forever, alarm, ready)
}

func (set *Set) sleep(cancel <-chan struct{}, timeout time.Duration, alarm alarm, ready func() bool) bool {
	var expired <-chan time.Time
	if timeout != Forever {
		timer := time.NewTimer(timeout)
		defer timer.Stop()
		expired = timer.C
	}
	for !ready() {
		select {
		case <-alarm:
		case <-expired:
			return ready()
		case <-cancel:
			return false
		case <-set.closed:
			return false
		}
	}
	return true
}

// alarm is a watcher that wakes a goroutine at every update.
type alarm chan struct{}

func newAlarm() alarm { return make(alarm, 1) }

func (a alarm) ring() {
	select {
	case a <- struct{}{}:
	default:
	}
}

func (a alarm) observe(int64) bool {
	a.ring()
	return false
}

// sleeper is a watcher that wakes a goroutine when its condition holds.
type sleeper struct {
	Condition
	alarm alarm
}

func (w *sleeper) observe(value int64) bool {
	if w.holdsFor(value) {
		w.alarm.ring()
	}
	return false
}
