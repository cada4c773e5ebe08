package profile

import (
	"time"

	"github.com/wavetank/wavetank/internal/format/lines"
)

// Profile is what `wavetank profile` has counted in one process.
type Profile struct {
	Kernels []KernelProfile `json:"kernels"`
	Spans   []Span          `json:"spans"`
	Dropped int             `json:"dropped_spans"`
}

// A Process is a profile, and the process that it is of.
type Process struct {
	Program string
	PID     int
	Profile Profile
}

// KernelProfile is about all dispatches of one kernel.
type KernelProfile struct {
	Name       string    `json:"name"`
	Dispatches uint64    `json:"dispatches"`
	Occupancy  Occupancy `json:"occupancy"` // the least of any dispatch
	Samples    []Sample  `json:"samples"`
}

// Occupancy is how many waves a compute unit of the real device would hold.
type Occupancy struct {
	Waves, Most       int
	Limit             string // what keeps it from the most
	VGPRs, SGPRs, LDS int
}

// A Sample is about one instruction.
type Sample struct {
	Mnemonic string        `json:"mnemonic"`
	Function string        `json:"function"`
	Offset   uint64        `json:"offset"` // in its code object
	Frames   []lines.Frame `json:"frames,omitempty"`
	Tally    Tally         `json:"tally"`
}

// A Metric is something that is counted. docs/profiling.md defines each.
type Metric uint8

// The metrics.
const (
	Instructions Metric = iota
	ActiveLanes
	IdleLanes
	BytesRead
	BytesWritten
	Lines
	ExcessLines
	ScalarBytes
	LDSBytes
	BankConflicts
	ScratchBytes
	numMetrics
)

func (m Metric) String() string {
	return [...]string{
		"instructions", "active_lanes", "idle_lanes", "bytes_read", "bytes_written", "lines", "excess_lines",
		"scalar_bytes", "lds_bytes", "bank_conflicts", "scratch_bytes",
	}[m]
}

// A Tally has a count for each metric.
type Tally [numMetrics]uint64

// Add adds other to t.
func (t *Tally) Add(other *Tally) {
	for m, n := range other {
		t[m] += n
	}
}

// A Span is a dispatch, a barrier or a copy, on the host's clock.
type Span struct {
	Track  string        `json:"track"`
	Name   string        `json:"name"`
	Detail string        `json:"detail,omitempty"`
	Start  time.Time     `json:"start"`
	Length time.Duration `json:"length"`
}
