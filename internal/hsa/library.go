// Package hsa is an HSA runtime for the emulated GPU: agents, memory pools,
// AQL queues, copies and the loader.
//
// A process has one [Library], which outlives the [Runtime] that hsa_init
// starts and hsa_shut_down ends. Methods mirror the C calls. They take handles,
// check every one, and return errors that [abi.StatusOf] turns into statuses.
//
// Lock order:
//
//	Library.mu
//	  executable.mu, hostcallDoorbell.mu, virtualMemory.mu
//	    memory.mu
//	      journal.mu
//	        the tool's, monitor.mu
//
// None is held while the program's callbacks run.
//
// A stale handle, or one of the wrong type, names nothing; only those of signals and queues are
// addresses, and may come again. A fault is on record before the program hears of it.
package hsa

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/format/lines"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

const exitGrace = time.Second

// Host is the process that the library serves.
type Host struct {
	LookupEnv func(name string) (string, bool)
	Stderr    io.Writer
	// MemoryAtHand is a function such as [hostmem.Unused].
	MemoryAtHand func() (bytes uint64, known bool)
	// Progress, if set, hears of long dispatches.
	Progress func(gpu.Progress)
	// Configured, if set, learns the settings of each runtime before it starts.
	Configured func(settings.Settings)
	// ShowDriver, if set, is given a folder with the driver's files for the process's GPUs.
	ShowDriver func(folder string)
	// Stack, if set, notes where the calling thread stands.
	Stack func() lines.Stack
	// PromisesZeros means that the program may rely on new device memory holding zeros.
	PromisesZeros bool
	// Abort ends the process after a fault that the program has no way to hear of.
	Abort func()
	// Exit ends the process with a status.
	Exit func(status int)
}

func (h Host) getenv(name string) string {
	value, _ := h.LookupEnv(name)
	return value
}

// Library is the state of HSA in one process. It is safe for concurrent use.
type Library struct {
	host    Host
	journal *journal
	cpus    int // that the process could use at the start

	mu      sync.Mutex
	users   int
	runtime atomic.Pointer[Runtime] // stored under mu; nil without users
}

// NewLibrary returns a library that is not initialised.
func NewLibrary(host Host) *Library {
	return &Library{host: host, journal: newJournal(host), cpus: runtime.GOMAXPROCS(0)}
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
			l.journal.fail(record.Setup, err)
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
	s, choice, err := l.settle(program, libraries)
	if err != nil {
		return nil, err
	}
	for _, warning := range choice.Warnings {
		l.journal.say(fmt.Errorf("warning: %w", warning))
	}
	l.journal.keepHints(choice.Hints)
	if l.host.Configured != nil {
		l.host.Configured(s)
	}
	r, err := newRuntime(l, s, needsImageHandles(append(libraries, program)))
	if err == nil {
		l.showDriver(r.settings)
	}
	return r, err
}

// showDriver replaces the files that `run` has guessed at, since a process may choose other GPUs.
func (l *Library) showDriver(s settings.Settings) {
	guessed := l.host.getenv(topology.FilesVariable)
	if guessed == "" || l.host.ShowDriver == nil {
		return
	}
	folder, err := s.System(l.cpus).Publish(filepath.Dir(guessed))
	if err != nil {
		l.journal.say(fmt.Errorf("warning: cannot write the driver's files for %v: %w", s.GPU, err))
		return
	}
	l.host.ShowDriver(folder)
}

// settle returns the settings that a runtime would start with now, before their defaults.
func (l *Library) settle(program string, libraries []string) (s settings.Settings, choice codeobj.Choice, err error) {
	if s, err = settings.FromEnv(l.host.getenv); err != nil {
		return s, choice, err
	}
	choice, err = codeobj.ChooseGPU(s.GPU, program, libraries...)
	if err != nil {
		return s, choice, err
	}
	s.GPU = choice.GPU
	if s.Threads == 0 { // not left to the default, since the host may have raised GOMAXPROCS
		s.Threads = min(l.cpus, settings.MaxThreads)
	}
	return s, choice, nil
}

// CheckModule explains and refuses a file that HIP is about to load, if that
// would fail. HIP's own parser gives no reason, and crashes on a damaged file.
// What HIP or hsa_init can report for themselves is left to them.
func (l *Library) CheckModule(path string) error {
	var s settings.Settings
	var err error
	if r := l.runtime.Load(); r != nil {
		s = r.settings
	} else {
		s, _, err = l.settle(codeobj.FilesOfSelf())
		s = s.WithDefaults()
	}
	if err == nil {
		err = codeobj.CheckModule(path, s.GPU)
		if _, inaccessible := errors.AsType[*fs.PathError](err); err != nil && !inaccessible {
			return l.journal.refuseCode(err)
		}
	}
	return nil
}

// ShutDown removes a user, and ends the runtime after the last.
func (l *Library) ShutDown() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users == 0 {
		return abi.STATUS_ERROR_NOT_INITIALIZED
	}
	if l.users--; l.users == 0 {
		r := l.runtime.Load()
		r.events.raise(abi.Event{EventType: abi.AMD_SYSTEM_SHUTDOWN_EVENT})
		r.silence() // while they can still use it
		l.runtime.Swap(nil).close()
	}
	return nil
}

// Runtime returns the running runtime.
func (l *Library) Runtime() (*Runtime, error) {
	if r := l.runtime.Load(); r != nil {
		return r, nil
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
	l.journal.findLeaks()
	if l.busy() {
		l.journal.complain(l.journal.abandon())
	} else {
		l.journal.complain(l.journal.save())
	}
	l.journal.tellFindings()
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
	return l.journal.telling.Load() > 0 || r != nil && r.busy()
}

// Misused ends the process after a bad call that has no status to fail with.
func (l *Library) Misused(err error) {
	l.journal.fail(record.Fault, err)
	l.host.Abort()
}
