package gpu

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/testenv"
)

var (
	// forever counts in word 0.
	forever = kernel{body: `
		v_mov_b32 v1, 0
		v_mov_b32 v2, 0
	again:
		v_add_u32 v2, 1, v2
		global_store_dword v1, v2, s[0:1]
		s_branch again`}

	// setWord1 releases [arriveAndWait].
	setWord1 = kernel{body: `
		v_mov_b32 v1, 4
		global_store_dword v1, v1, s[0:1] glc`}
)

func TestDispatchesProgressIndependently(t *testing.T) {
	for _, wait := range []string{"sleeping", "unseen"} {
		t.Run(wait, func(t *testing.T) {
			onEngines(t, Config{CUs: 1, Threads: 1}, func(r *rig) {
				data := r.words(3)
				waiter := r.start(r.dispatch(r.load(arriveAndWait(waits[wait])), data, 40, 64))
				r.await(&data[0], 1)
				r.run(r.dispatch(r.load(setWord1), data, 1, 64))
				testenv.Check(r, <-waiter)
				r.wantPrefix(data, 40, 4, 40)
			})
		})
	}
}

func TestManyQueues(t *testing.T) {
	onEngines(t, Config{Threads: 3}, func(r *rig) {
		code := r.load(chain(-1, waits["polling"]))
		var queues sync.WaitGroup
		results := make([]words, 8)
		for q := range results {
			data := r.words(1 + 10*(q+1))
			results[q] = data
			queues.Go(func() {
				for range 3 {
					clear(data)
					data[0] = 1
					if err := r.try(r.dispatch(code, data, len(data)-1, 32*(q+1))); err != nil {
						r.Error(err)
					}
				}
			})
		}
		queues.Wait()
		for _, data := range results {
			r.wantWords(data, func(i int) uint32 { return uint32(i + 1) })
		}
	})
}

func TestStoppingADispatch(t *testing.T) {
	errBored := errors.New("bored")
	kernels := map[string]kernel{
		"computing": forever,
		"waiting":   arriveAndWait(waits["sleeping"]),
		"barriers":  arriveAndWait(waits["barrier"]),
	}
	for name, k := range kernels {
		for _, want := range []error{errBored, ErrRevoked, ErrClosed, ErrNoCode} {
			t.Run(name+"/"+want.Error(), func(t *testing.T) {
				onEngines(t, Config{CUs: 1}, func(r *rig) {
					code, data := r.load(k), r.words(3)
					ctx, cancel := context.WithCancelCause(r.Context())
					defer cancel(nil)
					result := make(chan error, 1)
					go func() { result <- r.device.Run(ctx, r.dispatch(code, data, 1000, 128)) }()
					r.await(&data[0], 2)
					map[error]func(){
						errBored:   func() { cancel(errBored); result <- <-result },
						ErrRevoked: func() { testenv.Check(r, r.spaces.Unregister(r.space)) },
						ErrClosed:  r.device.Close,
						ErrNoCode:  code.Unload,
					}[want]()
					atomic.StoreUint32(&data[0], 0)
					if err := <-result; !errors.Is(err, want) {
						r.Errorf("got %v, want %v", err, want)
					}
					if data[0] != 0 {
						r.Error("a wave stored after it was stopped")
					}
				})
			})
		}
	}
}

func TestInterruptsReachTheRuntime(t *testing.T) {
	k := kernel{body: `
		s_add_u32 m0, s2, 40
		s_nop 0
		s_sendmsg sendmsg(MSG_INTERRUPT)
		s_lshl_b32 s2, s2, 2
		v_mov_b32 v1, s2
		` + waits["sleeping"]}
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(5)
		d := r.dispatch(r.load(k), data, 5, 64)
		d.Interrupt = func(payload uint32) {
			// Freeing waits for every view, so the caller must have left its own.
			if err := r.root.Free(r.root.Find(r.words(1).addr())); err != nil {
				r.Error(err)
			}
			atomic.AddUint32(&data[payload-40], 1)
		}
		r.run(d)
		r.wantWords(data, all(1))
	})
}

func TestAWaitingKernelKeepsItsHeartbeat(t *testing.T) {
	for name, wait := range waits {
		t.Run(name, func(t *testing.T) {
			onEngines(t, Config{}, func(r *rig) {
				data, heartbeats := r.words(1), new(atomic.Int32)
				d := r.dispatch(r.load(kernel{body: "s_mov_b32 s2, 0\nv_mov_b32 v1, 0\n" + wait}), data, 1, 64)
				d.Heartbeat = func() {
					if err := r.root.Free(r.root.Find(r.words(1).addr())); err != nil { // which waits for every view
						r.Error(err)
					}
					if heartbeats.Add(1) == 3 {
						atomic.StoreUint32(&data[0], 1)
					}
				}
				r.run(d)
				r.wantWords(data, all(1))
			})
		})
	}
}

func TestALongDispatchUsesAllThreadsAndNoMore(t *testing.T) {
	const threads = 3
	k := kernel{body: `
		s_mov_b32 s4, 100000
	again:
		s_sub_u32 s4, s4, 1
		s_cbranch_scc0 again
		s_sendmsg sendmsg(MSG_INTERRUPT)`}
	onEngines(t, Config{Threads: threads}, func(r *rig) {
		data, gate := r.words(1), make(chan struct{})
		open := sync.OnceFunc(func() { close(gate) })
		defer open()
		d := r.dispatch(r.load(k), data, 4, 64)
		d.Interrupt = func(uint32) {
			atomic.AddUint32(&data[0], 1)
			<-gate
		}
		first, second := r.start(d), r.start(d)
		r.await(&data[0], threads)
		time.Sleep(20 * time.Millisecond) // for any that should not start
		if got := atomic.LoadUint32(&data[0]); got != threads {
			r.Errorf("%d waves run at once on %d threads", got, threads)
		}
		open()
		testenv.Check(r, errors.Join(<-first, <-second))
		r.device.users.Wait() // an idle device has no goroutine
	})
}

// workLog is an [Observer] that sums the parts of each dispatch. Dispatches must not overlap.
type workLog struct {
	mu         sync.Mutex
	dispatches []kernelWork
}

func (*workLog) Executed(ir.Label, uint64) {}

func (l *workLog) Dispatched(kernel *codeobj.Kernel, work Counts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if work.Dispatches > 0 {
		l.dispatches = append(l.dispatches, kernelWork{Name: kernel.Name})
	}
	l.dispatches[len(l.dispatches)-1].Add(work)
}

type kernelWork struct {
	Name string
	Counts
}

func (l *workLog) take() []kernelWork {
	l.mu.Lock()
	defer l.mu.Unlock()
	taken := l.dispatches
	l.dispatches = nil
	return taken
}

func (l *workLog) hasInstructions() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.dispatches) > 0 && l.dispatches[0].WaveInstructions > 0
}

func TestObserver(t *testing.T) {
	var log workLog
	k := kernel{body: "s_mov_b32 s4, 0\ns_barrier\ns_sleep 1"} // and s_endpgm
	onEngines(t, Config{Observer: &log}, func(r *rig) {
		code := r.load(k)
		for _, groups := range []int{1000, 1} {
			r.run(r.dispatch(code, r.words(1), groups, 130))
		}
		var instructions []uint64
		for _, got := range log.take() {
			instructions = append(instructions, got.WaveInstructions)
			if got.Name != "_Z5probePi" || got.Dispatches != 1 || got.RunTime <= 0 ||
				r.device.Engine() == engine.Interp && got.NativeWaveInstructions != 0 {
				r.Errorf("observed %+v", got)
			}
		}
		if want := []uint64{1000 * 3 * 4, 3 * 4}; !slices.Equal(instructions, want) {
			r.Errorf("observed %d instructions, want %d", instructions, want)
		}
	})
}

func TestObserverHearsOfADispatchThatStillRuns(t *testing.T) {
	var log workLog
	onEngines(t, Config{Observer: &log}, func(r *rig) {
		data, began := r.words(3), time.Now()
		done := r.start(r.dispatch(r.load(arriveAndWait(waits["sleeping"])), data, 4, 64))
		for !log.hasInstructions() && time.Since(began) < hang {
			time.Sleep(time.Millisecond)
		}
		heard := log.hasInstructions()
		atomic.StoreUint32(&data[1], 1)
		testenv.Check(r, <-done)
		if all := log.take(); !heard || len(all) != 1 || all[0].RunTime > time.Since(began) {
			r.Errorf("heard of it while it ran: %v; in the end observed %+v", heard, all)
		}
	})
}

// A runner that did not rest would poll hundreds of thousands of times.
func TestWaitingForTheHostRests(t *testing.T) {
	var log workLog
	onEngines(t, Config{Observer: &log}, func(r *rig) {
		data := r.words(3)
		done := r.start(r.dispatch(r.load(arriveAndWait(waits["sleeping"])), data, 4, 64))
		r.await(&data[0], 4)
		time.Sleep(200 * time.Millisecond)
		atomic.StoreUint32(&data[1], 1)
		testenv.Check(r, <-done)
		work := log.take()[0]
		const perPoll = 5
		if polls, most := work.WaveInstructions/perPoll, 20_000+50*uint64(work.RunTime.Milliseconds()); polls > most {
			r.Errorf("%d polls in %v, want at most %d", polls, work.RunTime, most)
		}
	})
}

func TestWavesCostNoAllocation(t *testing.T) {
	r := newRig(t, Config{Threads: 1})
	code, data := r.load(kernel{body: "s_barrier"}), r.words(1)
	allocations := func(groups int) float64 {
		d := r.dispatch(code, data, groups, 256)
		return testing.AllocsPerRun(3, func() { testenv.Check(t, r.device.Run(t.Context(), d)) })
	}
	if few, many := allocations(1), allocations(2000); many > few+100 {
		t.Errorf("%v allocations for 2000 workgroups, and %v for one", many, few)
	}
}
