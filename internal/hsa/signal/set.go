// Package signal implements HSA signals: 64-bit values in memory that the host
// and kernels share, and the ways to wait for them.
//
// An update through a [Signal] wakes its watchers at once. A value can also
// change behind our back, by a kernel's atomic, in another process, or through a pointer that the
// program asked for. Those changes are found at a [Set.Interrupt], or by
// polling, but only while one is possible, so that an idle set uses no CPU.
//
// Lock order:
//
//	Set.open
//	  Set.mu
//	    Set.firedMu
//
// Handlers run with no lock held.
package signal

import (
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/callback"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	slabSignals = 1024
	quarantine  = 1 << 14 // destroyed signals that are kept out of use
	pollPeriod  = 2 * time.Millisecond
)

// Set owns the signals of one address space. It is safe for concurrent use.
type Set struct {
	// Handlers is what each handler passes on its way to the handler thread.
	Handlers *callback.Gate

	root     *vm.Root
	spinner  spinner
	byHandle sync.Map // abi.Handle to *Signal

	// open is read-locked by whatever may read a value in the background.
	open   sync.RWMutex
	closed chan struct{}

	polling atomic.Bool // whether the timer is set

	mu      sync.Mutex
	slab    []abi.Signal // what is left of the newest
	retired []*Signal    // destroyed, the oldest first
	mailbox vm.Addr
	watched map[*Signal]struct{}

	retiredShared []*Signal // like retired

	firedMu sync.Mutex
	fired   []func() // what the handler thread has yet to run
	wake    alarm    // tells it so
}

// NewSet returns a set whose signals kernels can reach in root. A waiter spins
// for as long as spin before it sleeps.
func NewSet(root *vm.Root, spin time.Duration) *Set {
	set := &Set{
		Handlers: callback.NewGate(), root: root, spinner: spinner{limit: spin},
		closed: make(chan struct{}), wake: newAlarm(),
		watched: map[*Signal]struct{}{},
	}
	go set.runHandlers()
	return set
}

// Close ends all waits and drops all handlers. Once it returns, the set no
// longer touches its address space.
func (set *Set) Close() {
	close(set.closed)
	set.open.Lock()
	defer set.open.Unlock()
	set.byHandle.Clear()
	set.mu.Lock()
	defer set.mu.Unlock()
	clear(set.watched)
}

// enter reports whether the set is still open, and if so keeps it open until leave.
func (set *Set) enter() bool {
	set.open.RLock()
	if set.isClosed() {
		set.leave()
		return false
	}
	return true
}

func (set *Set) isClosed() bool {
	select {
	case <-set.closed:
		return true
	default:
		return false
	}
}

func (set *Set) leave() { set.open.RUnlock() }

// New creates a signal.
func (set *Set) New(value int64) (*Signal, error) {
	set.mu.Lock()
	defer set.mu.Unlock()
	s, err := set.take()
	if err != nil {
		return nil, err
	}
	s.exposed.Store(false)
	s.shared.StartTS.Store(0)
	s.shared.EndTS.Store(0)
	s.shared.Value.Store(value)
	s.live.Store(true)
	return s, nil
}

// take returns the signal that was destroyed longest ago, if that is long
// enough and nothing still watches it, or else a fresh one.
func (set *Set) take() (*Signal, error) {
	if len(set.retired) > quarantine {
		s := set.retired[0]
		set.retired = set.retired[1:]
		if len(s.watchers) == 0 {
			return s, nil
		}
		set.retired = append(set.retired, s)
	}
	if len(set.slab) == 0 {
		m, err := set.root.Allocate(slabSignals*uint64(unsafe.Sizeof(abi.Signal{})), vm.Runtime)
		if err != nil {
			return nil, err
		}
		// Kernels write to a mailbox before they interrupt. Nothing reads it.
		set.mailbox = m.Addr
		set.slab = unsafe.Slice((*abi.Signal)(unsafe.Pointer(&m.Bytes[0])), slabSignals)[1:]
	}
	s := &Signal{set: set, shared: &set.slab[0]}
	set.slab = set.slab[1:]
	s.shared.Kind = abi.AMD_SIGNAL_KIND_USER
	s.shared.EventMailboxPtr = uint64(set.mailbox)
	set.byHandle.Store(s.Handle(), s)
	return s, nil
}

// Lookup finds a signal by its handle, even one that has been destroyed. As on
// hardware, that keeps its last value for any packet that has yet to look at it.
func (set *Set) Lookup(h abi.Handle) (*Signal, error) {
	if s, ok := set.byHandle.Load(h); ok {
		return s.(*Signal), nil
	}
	return nil, abi.STATUS_ERROR_INVALID_SIGNAL
}

// KernelRunning looks for what a kernel has changed. Its workers call this now
// and then, since a timer's thread would take a CPU from one of them.
func (set *Set) KernelRunning() { set.poll() }

// KernelEnded looks once more, but not for each of many short kernels.
func (set *Set) KernelEnded() { set.pollSoon() }

// Interrupt hears that a kernel has changed some signal. The kernel is about to
// spin until the host answers, so the host gets the CPU first.
func (set *Set) Interrupt() {
	set.poll()
	set.spinner.Yield()
}

// poll wakes the watchers of every signal whose value has changed unannounced.
// It reports whether the program has a pointer to a watched signal.
func (set *Set) poll() (exposed bool) {
	entered := set.enter()
	if !entered {
		return false
	}
	defer set.leave()
	set.mu.Lock()
	defer set.mu.Unlock()
	for s := range set.watched {
		if value := s.Load(); value != s.announced {
			s.announceLocked(value)
		}
		exposed = exposed || s.exposed.Load()
	}
	return exposed
}

func (set *Set) pollSoon() {
	if set.polling.Load() { // spares most calls the write
		return
	}
	wasPolling := set.polling.Swap(true)
	if wasPolling {
		return
	}
	time.AfterFunc(pollPeriod, func() {
		set.polling.Store(false) // first, so that a poll follows the end of the last kernel
		exposed := set.poll()
		if exposed {
			set.pollSoon()
		}
	})
}
