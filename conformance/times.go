package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/run/record"
)

func (j *job) statsPath() string { return filepath.Join(j.folder, "wavetank-stats.json") }

// addWork takes the statistics of the run that has just ended. One that was killed leaves none.
func (j *job) addWork() {
	text, err := os.ReadFile(j.statsPath())
	if err != nil {
		return
	}
	var stats record.Report
	if json.Unmarshal(text, &stats) == nil {
		j.work.Add(stats.Totals.Counts)
	}
	_ = os.Remove(j.statsPath()) // the folder is the job's own
}

// reportTimes says how long each suite's dispatches took on all GPUs, and how much of that was translation.
func reportTimes(out io.Writer, suites []*suite, jobs []*job) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name string, c gpu.Counts) {
		if c.Dispatches > 0 {
			fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f\t%.0f%%\n", name, c.Dispatches,
				c.RunTime.Seconds(), c.TranslationTime.Seconds(), 100*c.TranslationTime.Seconds()/c.RunTime.Seconds())
		}
	}
	fmt.Fprint(table, "\nSuite\tDispatches\tSeconds\tTranslating\tShare\n")
	var total gpu.Counts
	for _, s := range suites {
		var sum gpu.Counts
		for _, j := range jobs {
			if j.suite == s {
				sum.Add(j.work)
			}
		}
		row(s.name, sum)
		total.Add(sum)
	}
	row("All", total)
	return table.Flush()
}
