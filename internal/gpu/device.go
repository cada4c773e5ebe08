package gpu

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/host/buildinfo"
	"github.com/wavetank/wavetank/internal/host/diskcache"
	"github.com/wavetank/wavetank/internal/host/hostcpu"
	"github.com/wavetank/wavetank/internal/vm"
)

// Config describes a device. GPU, CUs, Threads and Spaces are required.
type Config struct {
	GPU      *target.GPU
	CUs      int // bounds how many workgroups of a dispatch are resident at once
	Threads  int
	Engine   engine.Kind
	MFMA     lift.MFMA
	Spaces   *vm.Registry
	Observer Observer
	Monitor  Monitor
	Tool     Tool
	Timeout  time.Duration // for each dispatch

	// Shuffle, unless it is 0, seeds a random order of waves and workgroups, which repeats on one thread.
	Shuffle uint64

	// Progress, if set, hears now and then of each long dispatch, and then of its end.
	Progress func(Progress)

	// Translated, if set, is shown each piece of generated code where it will
	// run, with the place in a GPU function at which it starts.
	Translated func(place string, code []byte)

	// Dump, if set, is shown each stage of each translation, with the name of the GPU function.
	Dump func(function string, stage fmt.Stringer)

	// Cache, if set, is the folder of Wavetank's cache, in which translations are kept.
	Cache string

	// Eager is as in [engine.Options].
	Eager bool
}

// Device runs the kernels of one or more equal GPUs. It is safe for concurrent use.
type Device struct {
	config          Config
	engine          engine.Engine
	workers         workerPool
	groups          groupPool
	programs        programTable
	maxProgramBytes int64
	cache           diskcache.Cache
	untrimmed       atomic.Int64 // bytes that have been written to that
	yielder         hostcpu.Yielder
	shuffled        atomic.Uint64 // dispatches

	mu     sync.Mutex
	closed chan struct{}           // closed under mu
	users  sync.WaitGroup          // goroutines; once New has returned, raised from 0 only under mu
	linked atomic.Pointer[[]*Code] // by address; replaced under mu, never modified
}

// New returns an idle device. It fails if the host cannot run the engine.
func New(config Config) (*Device, error) {
	if config.GPU == nil || config.Spaces == nil || config.CUs < 1 || config.Threads < 1 {
		return nil, errors.New("a device needs a GPU, a registry of address spaces, a compute unit and a thread")
	}
	e, err := engine.New(config.Engine)
	if err != nil {
		return nil, err
	}
	d := &Device{
		config:   config,
		engine:   e,
		workers:  workerPool{engine: e, busy: make(chan struct{}, config.Threads)},
		groups:   groupPool{keep: config.Threads + spareGroups},
		programs: programTable{all: map[programKey]*program{}}, maxProgramBytes: maxProgramBytes,
		cache:  translationsIn(config.Cache),
		closed: make(chan struct{}),
	}
	d.linked.Store(new([]*Code))
	d.users.Go(d.prepare)
	return d, nil
}

// prepare does what the first launch would wait for, while the program reads its code.
func (d *Device) prepare() {
	lift.Prepare(d.config.GPU)
	if d.cache.Dir != "" {
		buildinfo.ID()
	}
	first := d.workers.take() // which makes it
	d.workers.give(first)
}

// Engine returns the engine that runs kernels, never [engine.Auto].
func (d *Device) Engine() engine.Kind { return d.engine.Kind() }

// Run runs a dispatch to its end, or until ctx is done. Once it returns, no
// wave of the dispatch runs. Calls from several goroutines progress
// independently. The caller's goroutine runs waves too, so it must not be on
// a foreign thread, whose floating-point state is unknown.
func (d *Device) Run(ctx context.Context, dispatch *Dispatch) error {
	joined := d.join()
	if !joined {
		return ErrClosed
	}
	defer d.users.Done()
	l, err := d.admit(ctx, dispatch)
	if err != nil {
		return err
	}
	defer l.snapshot.Release()
	if limit := d.config.Timeout; limit > 0 {
		var cancel context.CancelFunc
		l.ctx, cancel = context.WithTimeoutCause(ctx, limit, ErrTimeout)
		defer cancel()
	}
	dispatch.reach(Running)
	if d.config.Shuffle != 0 {
		l.shuffle = newShuffle(d.config.Shuffle, d.shuffled.Add(1), l.schedule.capacity)
	}
	if monitor := d.config.Monitor; monitor != nil {
		monitor.Began(l.kernel)
		defer func() { monitor.Ended(errors.Is(l.err, ErrTimeout) || l.err != nil && ctx.Err() != nil) }()
	}
	if d.config.Tool != nil {
		l.watch = d.config.Tool.Begin(l.describe(dispatch))
		l.bounds, _ = l.watch.(BoundsWatch)
		defer l.watch.End()
	}
	l.run()
	<-l.done
	for _, p := range l.programs {
		d.release(p)
	}
	l.endProgress()
	err = l.err
	if errors.Is(err, ErrTimeout) {
		err = l.describeTimeout()
	}
	for _, g := range l.schedule.parked {
		d.groups.give(g)
	}
	for _, pages := range l.overflow {
		pages.Release()
	}
	if d.config.Observer != nil {
		l.reportWork()
	}
	return err
}

// join counts the caller among those that Close waits for, unless it is too late.
func (d *Device) join() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if isClosed(d.closed) {
		return false
	}
	d.users.Add(1)
	return true
}

// Close stops every dispatch with [ErrClosed], waits for them, and unloads all linked code.
func (d *Device) Close() {
	d.mu.Lock()
	if !isClosed(d.closed) {
		close(d.closed)
	}
	d.mu.Unlock()
	d.users.Wait()
	d.workers.close()
	d.groups.close()
	d.SaveTranslations()
	for _, c := range *d.linked.Load() {
		c.Unload()
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
