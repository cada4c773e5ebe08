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
	// which covers a prompt answer from the host. Then they rest between
	// sweeps, for longer and longer, up to maxRest and restPerWave.
	spinTime    = 500 * time.Microsecond
	maxRest     = time.Millisecond
	restPerWave = 20 * time.Microsecond
)

// launch is an admitted dispatch. Its times count from its admission.
type launch struct {
	gpu *target.GPU // as it is for the kernel's size of wave
	// These never change once the dispatch is admitted.
	ctx       context.Context
	device    *Device
	space     vm.Handle
	agent     vm.Agents
	snapshot  *vm.Snapshot
	scratch   []byte // a berth for each resident workgroup
	interrupt func(payload uint32)
	pulse     func()
	admitted  time.Time
	code      *Code
	kernel    *codeobj.Kernel
	grid      grid
	needs     needs
	setup     setup
	watch     Watch         // nil without a tool
	shuffle   *shuffle      // nil for the usual order
	done      chan struct{} // closed, under mu, once no wave runs or ever will

	failed           atomic.Bool // err is set
	pulsed, reported chore
	observed         chore
	cpus             hostcpu.Occupied
	awaited          atomic.Int32 // recruits that have yet to start

	mu       sync.Mutex
	schedule schedule
	overflow []vm.Pages // the berths past those of scratch
	runners  int
	lull     lull
	work     Counts        // kept only for an observer, who has yet to hear of it
	told     time.Duration // the run time that the observer has heard of
	err      error         // the first; final once done
}

// lull is a stretch of time in which no turn has got anywhere.
type lull struct {
	began     time.Duration // 0 if there is no lull
	turns     int           // in the present sweep of the parked workgroups
	restUntil time.Duration
}

// outcome is how a turn went.
type outcome struct {
	berth     int
	parked    *workgroup
	rest      span // of its batch
	fruitless bool // the parked workgroup only went in circles
	work      Counts
	err       error
}

func (l *launch) age() time.Duration {
	if l.shuffle != nil {
		return l.shuffle.age()
	}
	return time.Since(l.admitted)
}

// scratchAt returns the memory of a berth. Batches that wait can hold more of
// them than hardware would, and the host pays for those itself.
func (l *launch) scratchAt(berth int) ([]byte, error) {
	size := l.needs.waves * l.needs.scratch
	if (berth+1)*size <= len(l.scratch) {
		return l.scratch[berth*size:], nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for berth -= len(l.scratch) / size; berth >= len(l.overflow); {
		pages, err := vm.Reserve(size)
		if err != nil {
			return nil, fmt.Errorf("no room for a workgroup's scratch: %w", err)
		}
		l.overflow = append(l.overflow, pages)
	}
	return l.overflow[berth], nil
}

// claim gives a runner its next turn, or dismisses it.
func (l *launch) claim(limit uint64, widen bool, now time.Duration) (t turn, p patience, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.schedule
	if l.err == nil {
		// Batches shrink toward the end, so that all runners finish together.
		share := s.unstarted().len() / uint64(2*l.device.config.Threads)
		t, ok = s.claim(max(min(limit, share), 1), widen)
	}
	if !ok {
		l.runners--
		if s.running == 0 && !isClosed(l.done) {
			close(l.done)
		}
		return turn{}, patience{}, false
	}
	if now >= soloTime {
		l.recruit()
	}
	if len(s.parked) > 0 && !s.canStart() {
		return t, crowdedPatience, true
	}
	return t, roomyPatience, true
}

// share offers the rest of a batch, and any other work, to more runners.
func (l *launch) share(rest span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.schedule.giveBack(rest)
	l.recruit()
}

// recruit starts a runner for each turn that nobody is about to claim.
func (l *launch) recruit() {
	s := &l.schedule
	wanted := min(l.device.config.Threads, s.running+len(s.parked)+s.room())
	if l.runners < wanted {
		l.cpus.ClaimCurrent()
	}
	for ; l.runners < wanted; l.runners++ {
		l.awaited.Add(1)
		l.device.users.Go(func() {
			l.awaited.Add(-1)
			l.cpus.ClaimFree()
			l.run()
		})
	}
}

// endTurn takes note of an outcome. It returns the lull that the dispatch is in.
func (l *launch) endTurn(o *outcome, now time.Duration) lull {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.schedule
	s.giveBack(o.rest)
	s.end(o.berth, o.parked)
	l.work.Add(o.work)
	if o.err != nil && l.err == nil {
		l.err = o.err
		l.failed.Store(true)
	}
	switch {
	case !o.fruitless || s.canStart():
		l.lull = lull{}
	case l.lull.began == 0:
		l.lull.began = now
	default:
		l.lull.turns++
		if length := now - l.lull.began; l.lull.turns >= s.turnsPerSweep() && length >= spinTime {
			longest := maxRest + time.Duration(len(s.parked)*l.needs.waves)*restPerWave
			l.lull.turns, l.lull.restUntil = 0, now+min(length/4, longest)
		}
	}
	return l.lull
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
