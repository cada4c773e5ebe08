package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/atomicfile"
)

// Report is the outcome of all processes of one run. As JSON it is what --stats
// writes, so its fields are promises: docs/running.md describes each.
type Report struct {
	Version   int             `json:"version"`
	Totals    Figures         `json:"totals"`
	Kernels   []KernelFigures `json:"kernels"` // the busiest first
	Processes []Process       `json:"processes"`
	Fidelity  Fidelity        `json:"fidelity"`
}

// Figures are counts, and the rates that follow from them. A rate of no work is 0.
type Figures struct {
	Counts
	NativeShare               float64 `json:"native_share"` // from 0 to 1
	WaveInstructionsPerSecond float64 `json:"wave_instructions_per_second"`
}

// KernelFigures is the work of one kernel, in all processes.
type KernelFigures struct {
	Name string `json:"name"`
	Figures
}

// Process is the part that one process had in a run.
type Process struct {
	Program  string    `json:"program"`
	PID      int       `json:"pid"`
	GPU      string    `json:"gpu"`
	Engine   string    `json:"engine"`
	Totals   Figures   `json:"totals"`
	Failures []Failure `json:"failures"`
}

func figuresOf(c Counts) Figures {
	f := Figures{Counts: c}
	if c.WaveInstructions > 0 {
		f.NativeShare = float64(c.NativeWaveInstructions) / float64(c.WaveInstructions)
	}
	if c.RunTime > 0 {
		f.WaveInstructionsPerSecond = float64(c.WaveInstructions) / c.RunTime.Seconds()
	}
	return f
}

// Merge sums records up. Kernels of one name are one kernel. Lists may be
// empty but are never nil, so that readers of the JSON meet no null.
func Merge(records []Record) Report {
	report := Report{Version: Version, Kernels: []KernelFigures{}, Processes: []Process{}, Fidelity: fidelityOf(records)}
	var total Counts
	byName := map[string]Counts{}
	for _, r := range records {
		var own Counts
		for _, k := range r.Kernels {
			own.Add(k.Counts)
			sum := byName[k.Name]
			sum.Add(k.Counts)
			byName[k.Name] = sum
		}
		total.Add(own)
		report.Processes = append(report.Processes, Process{
			Program: r.Program, PID: r.PID, GPU: r.GPU, Engine: r.Engine,
			Totals: figuresOf(own), Failures: append([]Failure{}, r.Failures...),
		})
	}
	report.Totals = figuresOf(total)
	for name, counts := range byName {
		report.Kernels = append(report.Kernels, KernelFigures{name, figuresOf(counts)})
	}
	slices.SortFunc(report.Kernels, func(a, b KernelFigures) int {
		return cmp.Or(cmp.Compare(b.WaveInstructions, a.WaveInstructions), cmp.Compare(a.Name, b.Name))
	})
	slices.SortStableFunc(report.Processes, func(a, b Process) int { return cmp.Compare(a.PID, b.PID) })
	return report
}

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

// Write stores the report as JSON. It replaces a file atomically, and appends
// to a device or a pipe.
func (r Report) Write(path string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // kernels' names are full of < and >
	err := encoder.Encode(r)
	if err == nil {
		err = errors.Unwrap(atomicfile.Write(path, text.Bytes()))
	}
	return statsError(path, err)
}

// CheckDestination tells whether [Report.Write] is likely to succeed, so that
// a mistyped name costs no long run. It changes no file.
func CheckDestination(path string) error { return statsError(path, checkOutput(path)) }

func statsError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write statistics to %s: %w", path, err)
}
