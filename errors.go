package wavetank

import (
	"errors"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/scratch"
)

// Errors to look for with [errors.Is].
var (
	// ErrClosed means that a device, address space, module or buffer has been closed or freed.
	ErrClosed = errors.New("closed")
	// ErrOutOfMemory means that an allocation, or a kernel's scratch, does not fit. The device goes on.
	ErrOutOfMemory = errors.New("out of memory")
	// ErrArguments means that a launch's arguments or shape do not suit its kernel. Nothing has run.
	ErrArguments = errors.New("bad arguments")
	// ErrRevoked means that a kernel lost its address space while it ran. Its effects are incomplete.
	ErrRevoked = gpu.ErrRevoked
	// ErrTimeout means that a kernel ran past [Config.Timeout]. The message says where its waves stood.
	ErrTimeout = gpu.ErrTimeout
)

var errDeviceClosed = fmt.Errorf("the device is %w", ErrClosed)

// FaultKind says what a kernel did wrong.
type FaultKind string

// The kinds of fault.
const (
	BadAddress     FaultKind = "bad address"
	ReadOnly       FaultKind = "read-only address"
	Misaligned     FaultKind = "misaligned atomic"
	StackOverflow  FaultKind = "stack overflow"
	Trap           FaultKind = "trap" // as abort and a failed assert are
	BadInstruction FaultKind = "bad instruction"
)

var faultKinds = map[wave.FaultKind]FaultKind{
	wave.Unmapped: BadAddress, wave.ReadOnly: ReadOnly, wave.Misaligned: Misaligned,
	wave.ScratchOverflow: StackOverflow, wave.Trapped: Trap, wave.BadInstruction: BadInstruction,
}

// FaultError is a fault that ended a launch. Its message is a full report.
type FaultError struct {
	Kind        FaultKind
	Kernel      string
	Instruction string // in assembly, if it is known
	Address     uint64 // of an access
	Workgroup   Dim
	WorkItem    Dim // in the workgroup; zero if a whole wave is at fault

	report error
}

func (e *FaultError) Error() string { return e.report.Error() }

// Is reports whether the fault arose from [ErrRevoked].
func (e *FaultError) Is(target error) bool { return errors.Is(e.report, target) }

// UnknownKernelError means that a name fits no kernel of a module, or several.
type UnknownKernelError struct {
	Name    string
	Kernels []string // those that fit, or else all
	several bool
}

func (e *UnknownKernelError) Error() string {
	const maxListed = 50
	problem := "no kernel is"
	if e.several {
		problem = "several kernels are"
	}
	if len(e.Kernels) == 0 {
		return fmt.Sprintf("no kernel is named %q: the module has none", e.Name)
	}
	listed := strings.Join(e.Kernels[:min(len(e.Kernels), maxListed)], "\n  ")
	text := fmt.Sprintf("%s named %q: choose from\n  %s", problem, e.Name, listed)
	if len(e.Kernels) > maxListed {
		text += fmt.Sprintf("\n  and %d more", len(e.Kernels)-maxListed)
	}
	return text
}

// marked is an error that also counts as one of this package's.
type marked struct{ cause, mark error }

func (m marked) Error() string   { return m.cause.Error() }
func (m marked) Unwrap() []error { return []error{m.mark, m.cause} }

// publicError puts what stopped a queue in this package's terms.
func publicError(err error) error {
	if f, ok := errors.AsType[*gpu.FaultError](err); ok {
		return &FaultError{
			Kind: faultKinds[f.Kind], Kernel: f.Kernel, Instruction: f.Instruction, Address: uint64(f.Addr),
			Workgroup: dimOf(f.Workgroup), WorkItem: dimOf(f.WorkItem), report: f,
		}
	}
	for _, shape := range []error{gpu.ErrGrid, gpu.ErrWorkgroup, gpu.ErrLDS, gpu.ErrRegisters} {
		if errors.Is(err, shape) {
			return marked{err, ErrArguments}
		}
	}
	if errors.Is(err, scratch.ErrExhausted) {
		return marked{err, ErrOutOfMemory}
	}
	return err
}
