package hsa

import (
	"errors"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/wave"
)

// fault reports the error that has stopped q. Its packet never completes, so
// a program that is not told would wait for ever, and is ended instead. As in
// ROCr, a memory fault is not for a queue's callback.
func (r *Runtime) fault(q *Queue, err error) {
	r.journal.fail(record.Fault, err)
	if status := faultStatus(err); status != abi.STATUS_ERROR_MEMORY_FAULT && q.onError != nil {
		q.onError(q.handle(), status)
	} else {
		r.abort()
	}
}

// refusals holds ROCr's status for each reason to refuse a packet.
var refusals = map[error]abi.Status{
	errPacket:        abi.STATUS_ERROR_INVALID_PACKET_FORMAT,
	errDimensions:    abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
	gpu.ErrGrid:      abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
	gpu.ErrWorkgroup: abi.STATUS_ERROR_INVALID_ARGUMENT,
	gpu.ErrKernel:    abi.STATUS_ERROR_INVALID_CODE_OBJECT,
	gpu.ErrLDS:       abi.STATUS_ERROR_INVALID_ALLOCATION,
	gpu.ErrRegisters: abi.STATUS_ERROR_OUT_OF_REGISTERS,
	gpu.ErrScratch:   abi.STATUS_ERROR_OUT_OF_RESOURCES,
	gpu.ErrKernarg:   abi.STATUS_ERROR_MEMORY_FAULT,
	gpu.ErrRevoked:   abi.STATUS_ERROR_MEMORY_APERTURE_VIOLATION,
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
