package wavetank

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
	"unsafe"

	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/run/process"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/progress"
	"github.com/wavetank/wavetank/internal/vm"
)

// Config describes a device. A field that is left out comes from its variable,
// such as WAVETANK_GPU, or else has the default of `wavetank run`.
type Config struct {
	GPU     string        // such as "gfx942" or "mi300x"
	CUs     int           // compute units
	Memory  uint64        // bytes of device memory
	Threads int           // host threads that run kernels
	Engine  string        // "auto", "avx512", "avx2" or "interp"
	MFMA    string        // "exact" or "fast"
	Timeout time.Duration // for one launch

	// Check lists the kinds of bug to look for, as 'wavetank check --only' takes them, or is "all".
	// See [Device.Findings].
	Check  string
	Strict bool // report doubtful findings too
	// Shuffle, unless it is 0, seeds a random order of waves and workgroups.
	Shuffle uint64

	// Stdout and Stderr get what kernels print, one whole call at a time. They default to the process's own.
	Stdout, Stderr io.Writer
	// Progress shows a long launch on the process's standard error, if that is a terminal.
	Progress bool
}

func (c Config) settings() (settings.Settings, error) {
	given := map[string]string{
		"gpu": c.GPU, "cus": textOf(c.CUs), "memory": textOf(c.Memory), "threads": textOf(c.Threads),
		"engine": c.Engine, "mfma": c.MFMA, "timeout": textOf(c.Timeout), "gpus": "1",
		"check": c.Check, "strict": textOf(c.Strict), "shuffle": textOf(c.Shuffle),
	}
	byVariable := map[string]string{}
	for _, o := range settings.Options() {
		if text := given[o.Name]; text != "" {
			if err := o.Set(new(settings.Settings), text); err != nil {
				return settings.Settings{}, fmt.Errorf("%s: %w", o.Name, err)
			}
			byVariable[o.Variable()] = text
		}
	}
	return settings.FromEnv(func(name string) string { return cmp.Or(byVariable[name], os.Getenv(name)) })
}

// textOf returns no text for a field that is left out.
func textOf[T comparable](x T) string {
	if x == *new(T) {
		return ""
	}
	return fmt.Sprint(x)
}

// Device is one emulated GPU. It has one address space at a time, which holds
// its buffers and modules. Pinned memory belongs to the host, and outlasts that.
type Device struct {
	runtime              *process.Runtime
	cpu, gpu             abi.Handle
	hostPool, devicePool abi.Handle
	stdout, stderr       io.Writer

	ctx      context.Context // ends as Close begins
	cancel   context.CancelCauseFunc
	launches sync.WaitGroup // raised under mu
	queues   queuePool

	// mu is read-locked by whatever uses the address space, and by a launch until it is admitted.
	mu     sync.RWMutex
	closed bool
	space  *space   // nil while there is none
	pinned sync.Map // by unsafe.Pointer
}

// space is the identity of an address space, with what its kernels share.
type space struct {
	heap  func() (vm.Addr, error)
	slabs sync.Map // the addresses that the host has given to malloc
}

// Open starts a device. Close it to free its memory and threads.
func Open(config Config) (*Device, error) {
	s, err := config.settings()
	if err != nil {
		return nil, fmt.Errorf("cannot open a device: %w", err)
	}
	host := process.Host{
		LookupEnv: lookupEnv, Stderr: io.Discard, Stack: callerStack,
		MemoryAtHand: hostmem.Unused, PromisesZeros: true,
	}
	if config.Progress {
		host.Progress = progress.OnTerminal(os.Stderr)
	}
	r, err := process.Open(host, s)
	if err != nil {
		return nil, fmt.Errorf("cannot open a device: %w", err)
	}
	agents, printing := r.Agents(), new(sync.Mutex)
	d := &Device{
		runtime: r, cpu: agents[0], gpu: agents[1],
		hostPool: firstPool(r, agents[0]), devicePool: firstPool(r, agents[1]),
		stdout: lockedWriter{printing, cmp.Or(config.Stdout, io.Writer(os.Stdout))},
		stderr: lockedWriter{printing, cmp.Or(config.Stderr, io.Writer(os.Stderr))},
	}
	d.ctx, d.cancel = context.WithCancelCause(context.Background())
	return d, d.ReplaceAddressSpace()
}

// lookupEnv hides the choice among real GPUs.
func lookupEnv(name string) (string, bool) {
	if name == "ROCR_VISIBLE_DEVICES" {
		return "", false
	}
	return os.LookupEnv(name)
}

func firstPool(r *process.Runtime, agent abi.Handle) abi.Handle {
	pools, _ := r.Pools(agent) // the runtime has just listed the agent
	return pools[0]
}

type lockedWriter struct {
	*sync.Mutex
	w io.Writer
}

func (l lockedWriter) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.w.Write(p)
}

// GPU returns the name of the processor, such as "gfx942", which is what a compiler needs.
func (d *Device) GPU() string { return d.runtime.System().GPU.Name }

// CUs returns the number of compute units.
func (d *Device) CUs() int { return d.runtime.System().CUs }

// Close ends all launches with [ErrClosed], and frees everything. Closing again does nothing.
// If the checks have found anything, it returns a [*FindingsError].
func (d *Device) Close() error {
	d.cancel(errDeviceClosed)
	err := d.change(func() error {
		d.closed = true
		d.space = nil
		return nil
	})
	if err != nil {
		return nil //nolint:nilerr // it was closed already
	}
	d.launches.Wait()
	for _, q := range d.queues.idle {
		q.close()
	}
	if err := d.runtime.Close(); err != nil {
		return err
	}
	if found := d.Findings(); found != nil {
		return &FindingsError{found}
	}
	return nil
}

// ReplaceAddressSpace starts an empty address space. The buffers and modules of
// the old one can no longer be used, but kernels that are running keep them until they end.
func (d *Device) ReplaceAddressSpace() error {
	return d.change(func() error {
		d.runtime.ReplaceSpace()
		d.space = d.newSpace()
		return nil
	})
}

// InvalidateAddressSpace takes all access to memory from the kernels that are
// running. Each ends with [ErrRevoked] when it next touches any. Later launches are not affected.
func (d *Device) InvalidateAddressSpace() error {
	return d.use(nil, d.runtime.InvalidateSpace)
}

// CloseAddressSpace ends the kernels that are running with [ErrRevoked], and frees
// all buffers and modules. The device is of no use until the space is replaced.
func (d *Device) CloseAddressSpace() error {
	return d.change(func() error {
		if d.space == nil {
			return nil
		}
		d.space = nil
		return d.runtime.CloseSpace()
	})
}

// Reset makes the device as it was when opened. Kernels that are running end
// with [ErrRevoked], and buffers, modules and pinned memory are freed.
func (d *Device) Reset() error {
	return d.change(func() (err error) {
		d.runtime.ResetSpace()
		d.space = d.newSpace()
		for start := range d.pinned.Range {
			err = cmp.Or(err, d.unpin(start.(unsafe.Pointer)))
		}
		return err
	})
}

func (d *Device) newSpace() *space {
	const heapBytes = 128 << 10 // of malloc's records; it asks the host for the rest
	return &space{heap: sync.OnceValues(func() (vm.Addr, error) { return d.allocate(d.devicePool, heapBytes) })}
}

// change calls f with nothing else using the address space.
func (d *Device) change(f func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return errDeviceClosed
	}
	return f()
}

// use calls f if s is the present address space, or is nil and there is one.
func (d *Device) use(s *space, f func() error) error {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if err := d.check(s); err != nil {
		return err
	}
	return f()
}

func (d *Device) check(s *space) error {
	switch {
	case d.closed:
		return errDeviceClosed
	case s == nil && d.space == nil:
		return fmt.Errorf("the address space is %w: call ReplaceAddressSpace", ErrClosed)
	case s != nil && s != d.space:
		return fmt.Errorf("its address space is %w, or is another device's", ErrClosed)
	}
	return nil
}

func (d *Device) allocate(pool abi.Handle, size uint64) (vm.Addr, error) {
	addr, err := d.runtime.Allocate(pool, size)
	if limit, ok := errors.AsType[*hostmem.LimitError](err); ok {
		return 0, fmt.Errorf("%w: cannot allocate %d bytes: %w", ErrOutOfMemory, size, limit)
	} else if err != nil {
		return 0, fmt.Errorf("%w: cannot allocate %d bytes, with %d free", ErrOutOfMemory, size, d.free(d.gpu))
	}
	return addr, nil
}

func (d *Device) free(agent abi.Handle) uint64 {
	v, _ := d.runtime.AgentInfo(agent, abi.AMD_AGENT_INFO_MEMORY_AVAIL) // every agent has it
	return binary.NativeEndian.Uint64(v)
}
