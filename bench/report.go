package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"
)

// results is the JSON report.
type results struct {
	Version     int          `json:"version"`
	CPU         string       `json:"cpu"`
	Threads     int          `json:"threads"`
	Comparisons []comparison `json:"comparisons"`
	Trials      []trial      `json:"trials,omitempty"`
	Summary     []figure     `json:"summary"`
	Sweep       *sweep       `json:"solutions,omitempty"`
}

const resultsVersion = 1

func (r results) write(w io.Writer) error {
	fmt.Fprintf(w, "%s, threads: %d. Every kernel's result was verified.\n\n", r.CPU, r.Threads)
	if err := r.writeKernels(w); err != nil {
		return err
	}
	for _, f := range r.Summary {
		fmt.Fprintln(w, f)
	}
	r.Sweep.write(w)
	return nil
}

func (r results) writeKernels(w io.Writer) error {
	if r.Comparisons == nil {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(cells ...string) { fmt.Fprintln(table, strings.Join(cells, "\t")+"\t") }
	row("kernel", "ms", "M inst/s", "generated", "translation ms", "per inst", "extra MB", "peer", "ms", "speed",
		"avx2", "2 threads", "fast", "gfx1100", "bounds", "checks", "x10", "MB")
	for _, c := range r.Comparisons {
		if c.in(subject) != nil {
			row(c.cells()...)
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}

func (c comparison) cells() []string {
	m := c.in(subject)
	cells := []string{
		c.Kernel, milliseconds(median(m.Rounds)), fmt.Sprintf("%.0f", 1e3/m.nanosecondsEach()),
		fmt.Sprintf("%.2f%%", math.Floor(1e4*m.Stats.NativeShare)/100), // 100.00% means all
		milliseconds(m.Stats.TranslationTime), "", megabytes(m.Overhead), "", "", "",
	}
	if cost := c.translationCost(); cost > 0 {
		cells[5] = fmt.Sprintf("%.0f", cost)
	}
	if p := c.in(peer); p != nil {
		copy(cells[7:], []string{p.Runner, milliseconds(median(p.Rounds)), geometricMean(c.speedup(subject, peer)).String()})
	}
	for _, p := range []pairs{
		c.speedup(lesser, subject), c.speedup(twoThreads, subject), c.speedup(fastSums, subject), c.speedup(radeon, instinct),
		c.speedup(subject, bounded), c.speedup(subject, checked), c.speedup(subject, tenfold),
	} {
		cell := ""
		if p != nil {
			cell = fmt.Sprintf("%.2f", geometricMean(p).Value)
		}
		cells = append(cells, cell)
	}
	if large := c.in(tenfold); large != nil {
		return append(cells, megabytes(large.Overhead))
	}
	return append(cells, "")
}

// nanosecondsEach returns the time of a wave-instruction.
func (m measurement) nanosecondsEach() float64 {
	return float64(median(m.Rounds)) * float64(m.Launches) / float64(m.Stats.WaveInstructions)
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.3g", 1e3*d.Seconds()) }

func megabytes(bytes int64) string { return fmt.Sprint(bytes / 1e6) }

func (r ratio) String() string { return fmt.Sprintf("%.2f [%.2f, %.2f]", r.Value, r.Low, r.High) }
