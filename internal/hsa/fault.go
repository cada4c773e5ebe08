package hsa

import (
	"errors"
	"slices"
	"sync"

	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/hsa/scratch"
	"github.com/wavetank/wavetank/internal/vm"
)

// eventHandlers are those that the program has registered.
type eventHandlers struct {
	mu  sync.Mutex
	all []func(abi.Event) (handled bool)
}

// OnEvent adds a handler for memory faults, and for the end of the runtime.
// Unless one handles a fault, the process aborts.
func (r *Runtime) OnEvent(handler func(abi.Event) (handled bool)) {
	r.events.mu.Lock()
	defer r.events.mu.Unlock()
	r.events.all = append(r.events.all, handler)
}

func (h *eventHandlers) raise(e abi.Event) (handled bool) {
	h.mu.Lock()
	all := slices.Clone(h.all)
	h.mu.Unlock()
	for _, handler := range all {
		accepted := handler(e)
		handled = handled || accepted
	}
	return handled
}

// fault reports the error that has stopped q. Its packet never completes, so
// a program that is not told would wait for ever, and is ended instead.
func (r *Runtime) fault(q *Queue, err error) {
	if errors.Is(err, gpu.ErrTimeout) {
		r.reporter.Timeout(err)
		return
	}
	markHandled := r.reporter.Fault(err)
	release := r.reporter.DelayExit()
	defer release()
	q.callbacks.Run(func() {
		handled := r.deliverFault(q, err)
		switch {
		case !handled:
			r.config.Abort()
		case wouldFaultOnHardware(err):
			markHandled()
		}
	})
}

// deliverFault calls the program. As in ROCr, a memory fault is not for a queue's callback.
func (r *Runtime) deliverFault(q *Queue, err error) (handled bool) {
	status := faultStatus(err)
	switch {
	case status == abi.STATUS_ERROR_MEMORY_FAULT:
		return r.events.raise(memoryEvent(q.agent, err))
	case q.onError == nil:
		return false
	}
	q.onError(q.handle(), status)
	return true
}

// wouldFaultOnHardware is false for what only Wavetank fails at, which no program can have provoked on purpose.
func wouldFaultOnHardware(err error) bool {
	unsupported, is := errors.AsType[*lift.UnsupportedError](err)
	return faultStatus(err) != abi.STATUS_ERROR && (!is || unsupported.IllegalOnPurpose())
}

func memoryEvent(a *agent, err error) abi.Event {
	info := abi.MemoryFault{
		Agent:           a.handle,
		FaultReasonMask: abi.AMD_MEMORY_FAULT_PAGE_NOT_PRESENT | abi.AMD_MEMORY_FAULT_IMPRECISE,
	}
	if fault, ok := errors.AsType[*gpu.FaultError](err); ok && fault.Near != nil {
		info.VirtualAddress = uint64(fault.Addr)
		info.FaultReasonMask = abi.AMD_MEMORY_FAULT_PAGE_NOT_PRESENT
		if fault.Kind == wave.ReadOnly {
			info.FaultReasonMask = abi.AMD_MEMORY_FAULT_READ_ONLY
		}
	}
	return abi.Event{EventType: abi.AMD_GPU_MEMORY_FAULT_EVENT, MemoryFault: info}
}

// refusals holds ROCr's status for each reason to refuse a packet.
var refusals = map[error]abi.Status{
	errPacket:            abi.STATUS_ERROR_INVALID_PACKET_FORMAT,
	errDimensions:        abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
	gpu.ErrGrid:          abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
	gpu.ErrWorkgroup:     abi.STATUS_ERROR_INVALID_ARGUMENT,
	gpu.ErrKernel:        abi.STATUS_ERROR_INVALID_CODE_OBJECT,
	gpu.ErrLDS:           abi.STATUS_ERROR_INVALID_ALLOCATION,
	gpu.ErrRegisters:     abi.STATUS_ERROR_OUT_OF_REGISTERS,
	gpu.ErrScratch:       abi.STATUS_ERROR_OUT_OF_RESOURCES,
	scratch.ErrExhausted: abi.STATUS_ERROR_OUT_OF_RESOURCES,
	vm.ErrNoMemory:       abi.STATUS_ERROR_OUT_OF_RESOURCES,
	gpu.ErrKernarg:       abi.STATUS_ERROR_MEMORY_FAULT,
	gpu.ErrRevoked:       abi.STATUS_ERROR_MEMORY_FAULT,
}

func faultStatus(err error) abi.Status {
	if fault, ok := errors.AsType[*gpu.FaultError](err); ok {
		switch fault.Kind {
		case wave.Trapped:
			return abi.STATUS_ERROR_EXCEPTION
		case wave.BadInstruction:
			return abi.STATUS_ERROR_ILLEGAL_INSTRUCTION
		default:
			return abi.STATUS_ERROR_MEMORY_FAULT
		}
	}
	for reason, status := range refusals {
		if errors.Is(err, reason) {
			return status
		}
	}
	return abi.STATUS_ERROR
}
