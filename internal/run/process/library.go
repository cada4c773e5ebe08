package process

import (
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// exitGrace is the least time that a process which is ending waits for its queues.
const exitGrace = time.Second

// Library is the state of HSA in a C program. It outlives the runtime that hsa_init starts and hsa_shut_down ends,
// so one record covers every runtime of the process. It is safe for concurrent use.
type Library struct {
	host     Host
	recorder *recorder
	cpus     int // that the process could use at the start

	mu      sync.Mutex
	users   int
	runtime atomic.Pointer[Runtime]   // stored under mu; nil without users
	choice  atomic.Pointer[gpuChoice] // for the latest runtime
}

// NewLibrary returns a library that is not initialised.
func NewLibrary(host Host) *Library {
	return &Library{host: host, recorder: newRecorder(host), cpus: runtime.GOMAXPROCS(0)}
}

// Init adds a user, and starts the runtime for the first. If the settings or
// the program's code rule that out, it says why and ends the process.
func (l *Library) Init() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users == 0 {
		r, err := l.start()
		if err != nil {
			// Left to go on, HIP would say "no device" at best, and often crashes.
			l.recorder.fail(record.Setup, err)
			l.host.Exit(record.StatusFailed)
			return abi.STATUS_ERROR
		}
		l.runtime.Store(r)
	}
	l.users++
	return nil
}

func (l *Library) start() (*Runtime, error) {
	program, libraries := codeobj.FilesOfSelf()
	s, choice, err := l.chooseSettings(program, libraries)
	if err != nil {
		return nil, err
	}
	for _, warning := range choice.Warnings {
		l.recorder.Explain(fmt.Errorf("warning: %w", warning))
	}
	l.recorder.saveHints(choice.Hints)
	l.choice.Store(&gpuChoice{choice, libraries})
	if l.host.Configured != nil {
		l.host.Configured(s)
	}
	return start(l.host, l.recorder, s, l.joinMachine(s), hsa.NeedsOf(append(libraries, program)))
}

// joinMachine returns the GPUs that the process shares with the others of its run that have the same settings.
// Their files replace those that `run` has guessed at.
func (l *Library) joinMachine(s settings.Settings) topology.Machine {
	alone := topology.Machine{System: s.WithDefaults().System(l.cpus)}
	guessed := l.host.getenv(topology.FilesVariable)
	if guessed == "" {
		return alone
	}
	m, err := alone.Publish(filepath.Dir(guessed), s.Memory != 0)
	if err != nil {
		l.recorder.Explain(fmt.Errorf("warning: cannot write the driver's files for %v, "+
			"so no other process shares its GPUs: %w", alone.GPU, err))
		return alone
	}
	if l.host.ShowDriver != nil {
		l.host.ShowDriver(m.Folder)
	}
	return m
}

// chooseSettings returns those that a runtime would start with now, before their defaults.
func (l *Library) chooseSettings(program string, libraries []string) (settings.Settings, codeobj.Choice, error) {
	s, err := settings.FromEnv(l.host.getenv)
	if err != nil {
		return s, codeobj.Choice{}, err
	}
	choice, err := s.ChooseGPU(l.host.getenv, program, libraries...)
	if err != nil {
		return s, choice, err
	}
	s.GPU = choice.GPU
	if s.Threads == 0 { // not left to the default, since the host may have raised GOMAXPROCS
		s.Threads = min(l.cpus, settings.MaxThreads)
	}
	return s, choice, nil
}

// CheckModule explains and refuses a file that HIP is about to load, if that would fail. HIP may not have called
// hsa_init yet.
func (l *Library) CheckModule(path string) error {
	g := l.expectedGPU()
	if g == nil {
		return nil
	}
	err := hsa.CheckModule(path, g)
	l.recorder.explainIfFailed(err)
	return err
}

// expectedGPU returns the GPU that runs or that would start now. It returns nil if none would, which hsa_init reports.
func (l *Library) expectedGPU() *target.GPU {
	if r := l.runtime.Load(); r != nil {
		return r.settings.GPU
	}
	s, _, err := l.chooseSettings(codeobj.FilesOfSelf())
	if err != nil {
		return nil
	}
	return s.WithDefaults().GPU
}

// ShutDown removes a user, and ends the runtime after the last.
func (l *Library) ShutDown() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users == 0 {
		return abi.STATUS_ERROR_NOT_INITIALIZED
	}
	l.users--
	if l.users == 0 {
		r := l.runtime.Load()
		r.BeginShutDown() // while the program's callbacks can still find it
		l.runtime.Store(nil)
		r.stop()
	}
	return nil
}

// Runtime returns the running runtime.
func (l *Library) Runtime() (*hsa.Runtime, error) {
	if r := l.runtime.Load(); r != nil {
		return r.Runtime, nil
	}
	return nil, abi.STATUS_ERROR_NOT_INITIALIZED
}

// Exiting saves the process's record. Programs need not call hsa_shut_down,
// so the host calls this as the process ends.
//
// HIP 5.2 does not wait for kernels at exit. They get some time here, so that
// their output, faults and findings are not lost to our being slower than hardware.
func (l *Library) Exiting() {
	for start := time.Now(); l.busy() && time.Since(start) < l.exitWait(); {
		time.Sleep(time.Millisecond)
	}
	if r := l.runtime.Load(); r != nil {
		r.Device().SaveTranslations()
	}
	l.hintAtLateLibraries()
	l.recorder.findLeaks()
	if l.busy() {
		l.recorder.explainIfFailed(l.recorder.abandon())
	} else {
		l.recorder.explainIfFailed(l.recorder.finish())
	}
	l.recorder.printFindings()
}

// exitWait is longer under a check or a profile, whose point is to see each kernel to its end.
func (l *Library) exitWait() time.Duration {
	r := l.runtime.Load()
	if r == nil || r.settings.Check == 0 && !r.settings.Profile {
		return exitGrace
	}
	return max(r.settings.Wait.Or(settings.GPUWait), exitGrace)
}

func (l *Library) busy() bool {
	r := l.runtime.Load()
	return l.recorder.exitDelays.Load() > 0 || r != nil && r.Busy()
}

// Misused ends the process after a bad call that has no status to fail with.
func (l *Library) Misused(err error) {
	l.recorder.fail(record.Fault, err)
	l.host.Abort()
}
