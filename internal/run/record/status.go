package record

import (
	"cmp"
	"slices"
)

// Statuses of Wavetank's own. They follow timeout(1) and the sanitizers.
const (
	StatusFault     = 66  // a kernel faulted, or a check found something
	StatusTimeout   = 124 // a kernel ran past the time limit
	StatusFailed    = 125 // Wavetank could not do what was asked
	StatusCannotRun = 126 // the program was found, but could not be started
	StatusNotFound  = 127 // the program was not found
)

var statuses = map[FailureKind]int{Fault: StatusFault, Timeout: StatusTimeout}

// Status returns the exit status of a run whose program itself succeeded.
func (r Report) Status() int {
	status := 0
	for _, p := range r.Processes {
		for _, f := range p.Failures {
			status = max(status, cmp.Or(statuses[f.Kind], StatusFailed))
		}
	}
	return status
}

// LostDevice reports whether a process has a failure of the kind [NoDevice].
func (r Report) LostDevice() bool {
	return slices.ContainsFunc(r.Processes, func(p Process) bool {
		return slices.ContainsFunc(p.Failures, func(f Failure) bool { return f.Kind == NoDevice })
	})
}

// WithoutHandledFaults returns a copy that lacks those.
func (r Report) WithoutHandledFaults() Report {
	r.Processes = slices.Clone(r.Processes)
	for i := range r.Processes {
		p := &r.Processes[i]
		p.Failures = slices.DeleteFunc(slices.Clone(p.Failures), func(f Failure) bool { return f.Handled })
	}
	return r
}
