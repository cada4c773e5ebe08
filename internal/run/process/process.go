// Package process assembles the emulated GPU in the process that uses it.
//
// It turns the settings into an HSA runtime, builds the tools that they ask for, and keeps the process's record, from
// which the wavetank command learns the outcome. There are two ways in. A C program reaches the one [Library] of its
// process through cmd/libhsa. The Go API calls [Open] for each device.
//
// A process may abort or be killed at any time. So each fault and each finding is saved before the program can hear
// of it, and the counts are saved now and then while kernels run.
//
// Lock order:
//
//	Library.mu
//	  those of package hsa
//	    recorder.mu
//	      the checker's, the profiler's, monitor.mu
package process

import (
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/host/diskcache"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/host/interval"
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/perfmap"
)

// leastRoom holds the queues, signals, code and buffers of a small program. HIP would take a failure
// to get those for a lack of devices.
const leastRoom = 128 << 20

// Host is the program that the GPU serves.
type Host struct {
	LookupEnv func(name string) (string, bool)
	Stderr    io.Writer
	// MemoryAtHand is a function such as [hostmem.Unused].
	MemoryAtHand func() (bytes uint64, known bool)
	// Progress, if set, hears of long dispatches.
	Progress func(gpu.Progress)
	// Stack, if set, captures the calling thread's stack.
	Stack func() lines.Stack
	// PromisesZeros means that the program may rely on new device memory holding zeros.
	PromisesZeros bool

	// Only a [Library] needs the rest.

	// Configured, if set, learns the settings of each runtime before it starts.
	Configured func(settings.Settings)
	// ShowDriver, if set, is given a folder with the driver's files for the process's GPUs.
	ShowDriver func(folder string)
	// GoMemoryAt is as in [hsa.Config].
	GoMemoryAt func(address uint64) (same interval.Span, isGo bool)
	// Abort ends the process after a fault that the program has no way to hear of.
	Abort func()
	// Exit ends the process with a status.
	Exit func(status int)
}

func (h Host) getenv(name string) string {
	value, _ := h.LookupEnv(name)
	return value
}

// A Runtime is an HSA runtime with its tools and its record.
type Runtime struct {
	*hsa.Runtime
	settings settings.Settings // with their defaults
	recorder *recorder
	tools    *tools
	perfMap  *os.File // may be nil
}

// Open starts a runtime with a record of its own, apart from any [Library].
func Open(host Host, s settings.Settings) (*Runtime, error) {
	rec := newRecorder(host)
	alone := topology.Machine{System: s.WithDefaults().System(runtime.GOMAXPROCS(0))}
	r, err := start(host, rec, s, alone, hsa.Needs{})
	if err != nil {
		rec.keeper.Close() // or the process would count as using the GPU until it ends
	}
	return r, err
}

// start takes the settings as they were given, since a default size of memory binds the runtime more than a chosen one.
func start(host Host, rec *recorder, given settings.Settings, on topology.Machine, needs hsa.Needs) (*Runtime, error) {
	s := given.WithDefaults()
	config, err := runtimeConfig(host, s, on.System)
	if err != nil {
		return nil, err
	}
	config.UsageFile = on.UsageFile()
	config.Overcommit = given.Memory != 0
	config.Needs = needs
	config.Reporter = rec
	if err := hostmem.CheckMapping(leastRoom); err != nil {
		return nil, fmt.Errorf("cannot start the GPU: %w", err)
	}

	if s.DumpJIT != "" {
		config.Device.Dump, err = dumper(host.Stderr, s.DumpJIT)
		if err != nil {
			return nil, err
		}
	}

	r := &Runtime{settings: s, recorder: rec}
	r.tools, err = rec.open(s)
	if err != nil {
		return nil, err
	}
	r.tools.attach(&config)
	if s.PerfMap {
		r.perfMap, err = perfmap.Open()
		if err != nil {
			return nil, fmt.Errorf("--perf-map: %w", err)
		}
		config.Device.Translated = perfmap.Namer(r.perfMap)
	}
	r.Runtime, err = hsa.New(config)
	if err != nil {
		_ = r.perfMap.Close() // nothing is written yet
		return nil, err
	}
	rec.started(s.GPU, r.Device())
	return r, nil
}

// runtimeConfig puts settings that have their defaults in the terms of package hsa.
func runtimeConfig(host Host, s settings.Settings, system topology.System) (hsa.Config, error) {
	scratch, err := hsa.ScratchFromEnv(system, host.getenv)
	if err != nil {
		return hsa.Config{}, err
	}
	if s.ScratchPool.Given {
		scratch.Aperture = uint64(s.ScratchPool.Size)
	}
	device := gpu.Config{
		Threads:  s.Threads,
		Engine:   s.Engine,
		MFMA:     s.MFMA,
		Timeout:  s.Timeout,
		Shuffle:  uint64(s.Shuffle),
		Progress: host.Progress,
		Cache:    diskcache.Dir(host.getenv("WAVETANK_CACHE")),
	}
	if s.Shuffle != 0 { // its order repeats only on one thread
		device.Threads = 1
	}
	return hsa.Config{
		System:       system,
		Scratch:      scratch,
		Device:       device,
		CopyThreads:  s.Threads,
		Inject:       hsa.Injection(s.Inject),
		Tools:        hsa.Tools{Stack: host.Stack},
		LookupEnv:    host.LookupEnv,
		MemoryAtHand: host.MemoryAtHand,
		GoMemoryAt:   host.GoMemoryAt,
		Abort:        host.Abort,
	}, nil
}

// Report returns what the checks have found and hidden so far. It works after [Runtime.Close] too.
func (r *Runtime) Report() finding.Report { return r.tools.report() }

// Close ends a runtime from [Open], and saves its complete record.
func (r *Runtime) Close() error {
	r.recorder.findLeaks()
	r.stop()
	return r.recorder.finish()
}

// stop ends the runtime, and leaves the record open for another.
func (r *Runtime) stop() {
	r.Runtime.Close()
	_ = r.perfMap.Close() // nothing is buffered
}
