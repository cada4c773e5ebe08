package gpu

import "errors"

// Reasons for which [Device.Run] refuses a dispatch. No wave of it has run.
var (
	ErrKernel    = errors.New("invalid kernel object")
	ErrKernarg   = errors.New("invalid kernel arguments")
	ErrGrid      = errors.New("invalid grid")
	ErrWorkgroup = errors.New("invalid workgroup size")
	ErrLDS       = errors.New("too much group memory")
	ErrRegisters = errors.New("too many registers")
	ErrScratch   = errors.New("too much scratch memory")
)

// Reasons, other than a [FaultError] or its context, for which a dispatch may stop at any time.
var (
	ErrRevoked = errors.New("the address space was revoked")
	ErrClosed  = errors.New("the device is closed")
	ErrTimeout = errors.New("time limit") // in a [TimeoutError]
)
