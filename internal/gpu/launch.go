package gpu

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/hostcpu"
	"github.com/wavetank/wavetank/internal/vm"
)

const (
	// soloTime is how long a dispatch runs on its caller alone. Waking another
	// thread takes about as long.
	soloTime = 20 * time.Microsecond

	// When all resident workgroups wait, runners go on trying them for spinTime,
	// which covers a prompt answer from the host. Then they sleep between
	// sweeps, for longer and longer, up to maxBackOff and backOffPerWave.
	spinTime       = 500 * time.Microsecond
	maxBackOff     = time.Millisecond
	backOffPerWave = 20 * time.Microsecond
)

// launch is an admitted dispatch. Its times count from its admission.
type launch struct {
	// These never change once the dispatch is admitted.
	gpu       *target.GPU // as it is for the kernel's size of wave
	ctx       context.Context
	device    *Device
	space     vm.Handle
	agent     vm.Agents
	hasPeers  bool
	snapshot  *vm.Snapshot
	scratch   []byte // a slot for each resident workgroup
	interrupt func(payload uint32)
	heartbeat func()
	admitted  time.Time
	code      *Code
	kernel    *codeobj.Kernel
	grid      grid
	needs     needs
	setup     setup
	watch     Watch         // nil without a tool
	bounds    BoundsWatch   // the same, if it is one
	shuffle   *shuffle      // nil for the usual order
	done      chan struct{} // closed, under mu, once no wave runs or ever will

	failed               atomic.Bool // err is set
	heartbeats, reported periodic
	observed             periodic
	cpus                 hostcpu.Occupied
	starting             atomic.Int32 // runners that have yet to start

	acquiring sync.Mutex
	programs  []*program // one for each code object that its waves have reached

	mu       sync.Mutex
	schedule schedule
	overflow []vm.Pages // the slots past those of scratch
	runners  int
	stall    stall
	work     Counts        // kept only for an observer, who has yet to hear of it
	told     time.Duration // the run time that the observer has heard of
	err      error         // the first; final once done
}

// stall is a stretch of time in which no turn has got anywhere.
type stall struct {
	began      time.Duration // 0 if there is no stall
	turns      int           // in the present sweep of the parked workgroups
	sleepUntil time.Duration
}

// outcome is how a turn went.
type outcome struct {
	scratchSlot int
	parked      *workgroup
	rest        span // of its chunk
	spun        bool // the parked workgroup only spun
	work        Counts
	err         error
}

func (l *launch) age() time.Duration {
	if l.shuffle != nil {
		return l.shuffle.age()
	}
	return time.Since(l.admitted)
}

// scratchAt returns the memory of a scratch slot. Chunks that wait can hold more of
// them than hardware would, and the host pays for those itself.
func (l *launch) scratchAt(scratchSlot int) ([]byte, error) {
	size := l.needs.waves * l.needs.scratch
	if (scratchSlot+1)*size <= len(l.scratch) {
		return l.scratch[scratchSlot*size:], nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	extra := scratchSlot - len(l.scratch)/size
	for extra >= len(l.overflow) {
		pages, err := vm.Reserve(size)
		if err != nil {
			return nil, fmt.Errorf("no room for a workgroup's scratch: %w", err)
		}
		l.overflow = append(l.overflow, pages)
	}
	return l.overflow[extra], nil
}

// claim gives a runner its next turn, or dismisses it.
func (l *launch) claim(limit uint64, preferNew bool, now time.Duration) (t turn, p quantum, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.schedule
	if l.err == nil {
		// Chunks shrink toward the end, so that all runners finish together.
		share := s.unstarted().len() / uint64(2*l.device.config.Threads)
		t, ok = s.claim(max(min(limit, share), 1), preferNew)
	}
	if !ok {
		l.runners--
		if s.running == 0 && !isClosed(l.done) {
			close(l.done)
		}
		return turn{}, quantum{}, false
	}
	if now >= soloTime {
		l.addRunners()
	}
	if len(s.parked) > 0 && !s.canStart() {
		return t, shortQuantum, true
	}
	return t, longQuantum, true
}

// share offers the rest of a chunk, and any other work, to more runners.
func (l *launch) share(rest span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.schedule.giveBack(rest)
	l.addRunners()
}

// addRunners starts a runner for each turn that nobody is about to claim.
func (l *launch) addRunners() {
	s := &l.schedule
	wanted := min(l.device.config.Threads, s.running+len(s.parked)+s.room())
	if l.runners < wanted {
		l.cpus.ClaimCurrent()
	}
	for ; l.runners < wanted; l.runners++ {
		l.starting.Add(1)
		l.device.users.Go(func() {
			l.starting.Add(-1)
			l.cpus.ClaimFree()
			l.run()
		})
	}
}

// endTurn records an outcome. It returns the stall that the dispatch is in.
func (l *launch) endTurn(o *outcome, now time.Duration) stall {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.schedule
	s.giveBack(o.rest)
	s.end(o.scratchSlot, o.parked)
	l.work.Add(o.work)
	if o.err != nil && l.err == nil {
		l.err = o.err
		l.failed.Store(true)
	}
	switch {
	case !o.spun || s.canStart():
		l.stall = stall{}
	case l.stall.began == 0:
		l.stall.began = now
	default:
		l.stall.turns++
		if length := now - l.stall.began; l.stall.turns >= s.turnsPerSweep() && length >= spinTime {
			longest := maxBackOff + time.Duration(len(s.parked)*l.needs.waves)*backOffPerWave
			l.stall.turns = 0
			l.stall.sleepUntil = now + min(length/4, longest)
		}
	}
	return l.stall
}

// interrupted returns the reason, if there is one, for which all runners must stop.
func (l *launch) interrupted() error {
	switch {
	case l.failed.Load():
		return l.err
	case isClosed(l.device.closed):
		return ErrClosed
	case isClosed(l.ctx.Done()):
		return context.Cause(l.ctx)
	}
	return nil
}
