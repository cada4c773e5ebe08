package signal

import (
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// Signal is a value that can be waited for. All its operations are
// sequentially consistent, and those that change it return its old value.
type Signal struct {
	set     *Set
	shared  *abi.Signal
	page    *vm.Mapping // nil unless other processes have the signal too
	live    atomic.Bool // it has not been destroyed
	exposed atomic.Bool // the program has a pointer to the value, or another process has

	isWatched atomic.Bool // stored under set.mu; spares most updates that lock
	watchers  []watcher   // guarded by set.mu
	announced int64       // the value that watchers last heard of; guarded by set.mu
}

// watcher hears of a signal's values.
type watcher interface {
	// observe reports whether the watcher needs no more values. It runs under Set.mu.
	observe(value int64) (done bool)
}

// Handle returns the address of the signal's amd_signal_t.
func (s *Signal) Handle() abi.Handle { return abi.Handle(uintptr(unsafe.Pointer(s.shared))) }

// Destroy makes the signal's memory free for another, in time.
func (s *Signal) Destroy() error {
	wasLive := s.live.Swap(false)
	if !wasLive {
		return abi.STATUS_ERROR_INVALID_SIGNAL
	}
	if s.page != nil {
		return s.set.retireShared(s)
	}
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	s.set.retired = append(s.set.retired, s)
	return nil
}

// Expose returns the address of the value, for the program to use as it likes.
func (s *Signal) Expose() *atomic.Int64 {
	s.exposed.Store(true)
	s.set.pollSoon()
	return &s.shared.Value
}

// EventID returns the number that a kernel's interrupt for the signal carries.
func (s *Signal) EventID() uint32 { return s.shared.EventID }

// Load returns the value.
func (s *Signal) Load() int64 { return s.shared.Value.Load() }

// Swap replaces the value.
func (s *Signal) Swap(value int64) int64 {
	defer s.announce()
	return s.shared.Value.Swap(value)
}

// Add adds to the value.
func (s *Signal) Add(n int64) int64 {
	defer s.announce()
	return s.shared.Value.Add(n) - n
}

// Update replaces the value by what f makes of it. It may call f more than once.
func (s *Signal) Update(f func(old int64) int64) int64 {
	defer s.announce()
	for {
		old := s.Load()
		swapped := s.shared.Value.CompareAndSwap(old, f(old))
		if swapped {
			return old
		}
	}
}

// Complete reports the end of a packet or copy: it records when that ran, and
// takes one from the value.
func (s *Signal) Complete(ran abi.Interval) {
	s.shared.StartTS.Store(ran.Start)
	s.shared.EndTS.Store(ran.End)
	s.Add(-1)
}

// Interval returns what [Signal.Complete] last recorded.
func (s *Signal) Interval() abi.Interval {
	return abi.Interval{Start: s.shared.StartTS.Load(), End: s.shared.EndTS.Load()}
}

// announce tells the watchers of an update. It reads the value afresh, since
// a watcher that has come since then must not hear of an older one.
func (s *Signal) announce() {
	if s.isWatched.Load() {
		s.set.mu.Lock()
		defer s.set.mu.Unlock()
		s.announceLocked(s.Load())
	}
}

func (s *Signal) announceLocked(value int64) {
	s.announced = value
	s.dropLocked(func(w watcher) bool { return w.observe(value) })
}

// watch adds w, and tells every watcher the present value.
func (s *Signal) watch(w watcher) {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	s.watchers = append(s.watchers, w)
	s.set.watched[s] = struct{}{}
	s.isWatched.Store(true) // before the load: an update sees this, or the load sees the update
	s.announceLocked(s.Load())
	if s.exposed.Load() {
		s.set.pollSoon()
	}
}

func (s *Signal) unwatch(w watcher) {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	s.dropLocked(func(other watcher) bool { return other == w })
}

func (s *Signal) dropLocked(drop func(watcher) bool) {
	s.watchers = slices.DeleteFunc(s.watchers, drop)
	if len(s.watchers) == 0 {
		s.isWatched.Store(false)
		delete(s.set.watched, s)
	}
}

// Live reports whether the signal has not been destroyed.
func (s *Signal) Live() bool { return s.live.Load() }
