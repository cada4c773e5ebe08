package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wavetank/wavetank/internal/settings"
)

// results is what -json prints.
type results struct {
	Version     int          `json:"version"`
	CPU         string       `json:"cpu"`
	Threads     int          `json:"threads"`
	Comparisons []comparison `json:"comparisons"`
}

const resultsVersion = 1

// baselines are the runners that each engine is compared with.
var baselines = []string{pocl, settings.Interp.String()}

func median[T time.Duration | float64](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

func geometricMean(ratios []float64) float64 {
	var sum float64
	for _, ratio := range ratios {
		sum += math.Log(ratio)
	}
	return math.Exp(sum / float64(len(ratios)))
}

// speedup says how many times as fast as a baseline m is. Ratios are taken
// within a round, so that a slow spell of the host affects both sides.
func (c comparison) speedup(m measurement, baseline string) (ratio float64, ok bool) {
	at := slices.IndexFunc(c.Measurements, func(m measurement) bool { return m.Runner == baseline })
	if at < 0 || m.Runner == baseline || m.Stats == nil {
		return 0, false
	}
	var ratios []float64
	for round, elapsed := range m.Rounds {
		ratios = append(ratios, float64(c.Measurements[at].Rounds[round])/float64(elapsed))
	}
	return median(ratios), true
}

func (r results) writeTable(w io.Writer) error {
	fmt.Fprintf(w, "%s, threads: %d. Every result was verified.\n\n", r.CPU, r.Threads)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(cells ...string) { fmt.Fprintln(table, strings.Join(cells, "\t")+"\t") }
	header := []string{"kernel", "size", "runner", "ms", "spread", "M wave-inst/s", "generated", "translation ms"}
	for _, baseline := range baselines {
		header = append(header, "vs "+baseline)
	}
	row(header...)

	type pairing struct{ runner, baseline string }
	speedups := map[pairing][]float64{}
	for _, c := range r.Comparisons {
		for _, m := range c.Measurements {
			cells := append([]string{c.Kernel, fmt.Sprint(c.Size), m.Runner}, m.cells()...)
			for _, baseline := range baselines {
				cell := ""
				if ratio, ok := c.speedup(m, baseline); ok {
					cell = times(ratio)
					speedups[pairing{m.Runner, baseline}] = append(speedups[pairing{m.Runner, baseline}], ratio)
				}
				cells = append(cells, cell)
			}
			row(cells...)
		}
	}
	for _, m := range r.Comparisons[0].Measurements {
		cells := make([]string, len(header))
		means := cells[len(header)-len(baselines):]
		for i, baseline := range baselines {
			if ratios := speedups[pairing{m.Runner, baseline}]; len(ratios) > 1 {
				cells[0], cells[2], means[i] = "geomean", m.Runner, times(geometricMean(ratios))
			}
		}
		if cells[0] != "" {
			row(cells...)
		}
	}
	return table.Flush()
}

// cells returns the columns from "ms" to "translation ms".
func (m measurement) cells() []string {
	elapsed := median(m.Rounds)
	spread := float64(slices.Max(m.Rounds)-slices.Min(m.Rounds)) / float64(elapsed)
	cells := []string{milliseconds(elapsed), fmt.Sprintf("%.0f%%", 100*spread)}
	if m.Stats == nil {
		return append(cells, "", "", "")
	}
	perLaunch := float64(m.Stats.WaveInstructions) / float64(m.Stats.Dispatches)
	return append(cells,
		fmt.Sprintf("%.1f", perLaunch/elapsed.Seconds()/1e6),
		fmt.Sprintf("%.2f%%", math.Floor(1e4*m.Stats.NativeShare)/100), // 100.00% means all
		milliseconds(m.Stats.TranslationTime))
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f", 1e3*d.Seconds()) }

func times(ratio float64) string {
	if ratio < 0.1 {
		return fmt.Sprintf("%.3fx", ratio)
	}
	return fmt.Sprintf("%.2fx", ratio)
}
