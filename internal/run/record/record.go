// Package record carries the outcome of each HIP process to the `wavetank run`
// above it, and merges those outcomes into one report.
//
// `run` names a folder in [DirVariable]. Each process keeps one file there, and
// replaces it atomically, so a reader never sees part of a record. Since a
// process may be killed at any time, all but its last record are marked as incomplete.
package record

import (
	"github.com/wavetank/wavetank/internal/tool/finding"
	"github.com/wavetank/wavetank/internal/tool/profile"
	"github.com/wavetank/wavetank/internal/tool/stats"
)

// Version numbers the format of records and of the report. Adding a field does
// not change it.
const Version = 1

// DirVariable is the environment variable that names the folder of records.
const DirVariable = "WAVETANK_RECORDS"

// Record is the outcome, so far, of one process's use of the device.
type Record struct {
	Program      string              `json:"program"` // set by [Keeper.Save]
	PID          int                 `json:"pid"`     // likewise
	GPU          string              `json:"gpu"`     // as in "gfx90a"; empty if no device was made
	Engine       string              `json:"engine"`  // the one that ran, never "auto"
	Failures     []Failure           `json:"failures"`
	Hints        []string            `json:"hints,omitempty"` // what may explain it, if the program fails
	Kernels      []stats.Kernel      `json:"kernels"`
	Instructions []stats.Instruction `json:"instructions"`

	Incomplete bool     `json:"incomplete,omitempty"` // the process has not finished with the GPU
	Presence   Presence `json:"-"`                    // set by [Collect], for such a process
	CutShort   bool     `json:"cut_short,omitempty"`  // one of its kernels was cancelled, or ran out of time

	// Only a process whose work is reported counts these dispatches. They leave out HIP's own kernels.
	Launched uint64 `json:"launched,omitempty"`
	Checked  uint64 `json:"checked,omitempty"`

	Checks   finding.Kinds     `json:"checks,omitempty"`
	Findings []finding.Finding `json:"findings,omitempty"`
	Hidden   []finding.Hit     `json:"hidden,omitempty"`
	Profile  profile.Profile   `json:"profile,omitzero"`
}

// Failure is something that went wrong, and that the process has already
// explained on its standard error. With one on record, `run` never exits 0,
// unless it is told to allow those that were handled.
type Failure struct {
	Kind    FailureKind `json:"kind"`
	Message string      `json:"message"`           // its first line stands alone as a summary
	Handled bool        `json:"handled,omitempty"` // the program was told of a fault, and went on
}

// FailureKind says whose failure it is.
type FailureKind string

// The kinds of failure.
const (
	// Fault is a dispatch that was stopped: a wild pointer, an illegal or
	// unsupported instruction, a trap.
	Fault FailureKind = "fault"
	// Timeout is a dispatch that ran past the time limit.
	Timeout FailureKind = "timeout"
	// Setup means that the device could not serve the process: a bad setting,
	// a GPU that HIP does not know, a program without code for the GPU, a
	// fork after the GPU was first used.
	Setup FailureKind = "setup"
	// NoDevice is a process that never used the GPU, after HIP rejected that
	// or a query was refused.
	NoDevice FailureKind = "no_device"
)

// Profiles returns the profile of each process.
func Profiles(records []Record) []profile.Process {
	var processes []profile.Process
	for _, r := range records {
		processes = append(processes, profile.Process{Program: r.Program, PID: r.PID, Profile: r.Profile})
	}
	return processes
}
