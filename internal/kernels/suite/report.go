package suite

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/internal/host/hostmem"
)

// Print writes a result's line. Unless all are wanted, there is none for a pass, for another GPU's case,
// or for what the summary lists.
func (r Result) Print(w io.Writer, all bool) {
	switch {
	case r.Outcome == Failed:
		fmt.Fprintf(w, "[  FAILED  ] %s.%s: %s\n", Name, r.Name, r.Reason)
	case r.Outcome == Skipped && (all || r.Kind != otherGPUs && r.Kind != noMemory):
		fmt.Fprintf(w, "[  SKIPPED ] %s.%s: %s\n", Name, r.Name, r.Reason)
	case all:
		fmt.Fprintf(w, "[       OK ] %s.%s (%d ms)\n", Name, r.Name, r.Time.Milliseconds())
	}
}

// Results are those of a run.
type Results []Result

// Count returns how many had an outcome.
func (results Results) Count(o Outcome) (n int) {
	for _, r := range results {
		if r.Outcome == o {
			n++
		}
	}
	return n
}

// Summarise ends a run's output. The tags for memory are hipBLASLt's, which CI scripts parse.
func (results Results) Summarise(w io.Writer) {
	skips := map[string]int{}
	short := Results{}
	for _, r := range results {
		if r.Kind == noMemory {
			short = append(short, r)
		} else if r.Outcome == Skipped {
			skips[r.Kind]++
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(skips)) {
		fmt.Fprintf(w, "[----------] %d skipped: %s\n", skips[kind], kind)
	}
	if len(short) > 0 {
		fmt.Fprintf(w, "[ MEMORY   ] %d of the cases did not fit in memory\n", len(short))
	}
	for _, r := range short {
		fmt.Fprintf(w, "[ MEMORY   ] %s.%s: %s\n", Name, r.Name, r.Reason)
	}
	if _, peak := hostmem.Resident(); peak > 0 {
		fmt.Fprintf(w, "[ PEAK RSS ] %s of host memory\n", hostmem.GiB(peak))
	}
	passed, failed, skipped := results.Count(Passed), results.Count(Failed), results.Count(Skipped)
	fmt.Fprintf(w, "%d passed, %d failed, %d skipped\n", passed, failed, skipped)
}
