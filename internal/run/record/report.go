package record

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/host/textfile"
)

// Report is the outcome of all processes of one run. As JSON it is what --stats
// writes, so its fields are promises: docs/running.md describes each.
type Report struct {
	Version    int             `json:"version"`
	Incomplete bool            `json:"incomplete"` // the figures of some process are
	Totals     Figures         `json:"totals"`
	Kernels    []KernelFigures `json:"kernels"` // the busiest first
	Processes  []Process       `json:"processes"`
	Fidelity   Fidelity        `json:"fidelity"`
}

// Figures are counts, and the rates that follow from them. A rate of no work is 0.
type Figures struct {
	gpu.Counts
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
	Program    string    `json:"program"`
	PID        int       `json:"pid"`
	GPU        string    `json:"gpu"`
	Engine     string    `json:"engine"`
	Incomplete bool      `json:"incomplete"`
	Totals     Figures   `json:"totals"`
	Failures   []Failure `json:"failures"`
}

func figuresOf(c gpu.Counts) Figures {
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
	report := Report{Version: Version, Kernels: []KernelFigures{}, Processes: []Process{}}
	report.Fidelity = fidelityOf(records)
	var total gpu.Counts
	byName := map[string]gpu.Counts{}
	for _, r := range records {
		var own gpu.Counts
		for _, k := range r.Kernels {
			own.Add(k.Counts)
			sum := byName[k.Name]
			sum.Add(k.Counts)
			byName[k.Name] = sum
		}
		total.Add(own)
		uncounted := r.Launched > 0 && len(r.Kernels) == 0 // a check or a profile keeps no figures
		incomplete := r.Incomplete || r.CutShort || uncounted
		report.Incomplete = report.Incomplete || incomplete
		report.Processes = append(report.Processes, Process{
			Program: r.Program, PID: r.PID, GPU: r.GPU, Engine: r.Engine, Incomplete: incomplete,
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

// Write stores the report as JSON. It replaces a file atomically, and appends
// to a device or a pipe.
func (r Report) Write(path string) error {
	text, err := textfile.JSON(r)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, text)
}
