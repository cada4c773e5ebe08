package hsa

import "github.com/wavetank/wavetank/internal/hsa/abi"

// A Reporter hears what the user must learn of, and what decides the outcome of the process.
//
// It must be safe for concurrent use. The runtime may hold its locks during a call, so a reporter calls no method of
// the runtime. The program may abort right after any call, so what must outlast it is saved before the call returns.
type Reporter interface {
	// Explain tells the user of something that does not fail the process: a warning, or why a call is refused.
	Explain(message error)
	// Fault tells the user of a fault and records it. It comes before the program hears of the fault.
	// The runtime calls markHandled if the program then deals with it and goes on.
	Fault(err error) (markHandled func())
	// Timeout tells the user of a dispatch that has run out of time, records it and ends the process.
	Timeout(err error)
	// DelayExit makes a process that is ending wait a while for release, since the program is being told of a fault.
	// Its callback may destroy the queue, or even the runtime, so [Runtime.Busy] cannot show that.
	DelayExit() (release func())

	// GPUExamined says that the program has asked for a GPU's instruction set, as it does for each that it considers.
	GPUExamined()
	// GPUUsed says that the program has made a queue, or is allocating device memory.
	GPUUsed()
}

// A refusal is the status of a call that has failed, with the reason as its message.
type refusal struct {
	error
	status abi.Status
}

func (r refusal) Unwrap() []error { return []error{r.status, r.error} }

// refuse explains a call's failure, of which a C program learns only the status.
func (r *Runtime) refuse(status abi.Status, reason error) error {
	r.reporter.Explain(reason)
	return refusal{reason, status}
}
