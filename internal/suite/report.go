package suite

import (
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/internal/hostmem"
)

// Print writes a result's line. Unless all are wanted, there is none for a pass, for another GPU's case, or for what the summary lists.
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
	skips, short := map[string]int{}, Results{}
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
	fmt.Fprintf(w, "%d passed, %d failed, %d skipped\n", results.Count(Passed), results.Count(Failed), results.Count(Skipped))
}

type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitTotals
		Suite junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitTotals
		Cases []junitCase `xml:"testcase"`
	}
	junitTotals struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
		Skipped  int    `xml:"skipped,attr"`
		Seconds  string `xml:"time,attr"`
	}
	junitCase struct {
		Name    string       `xml:"name,attr"`
		Class   string       `xml:"classname,attr"`
		Seconds string       `xml:"time,attr"`
		Failure *junitReason `xml:"failure"`
		Skipped *junitReason `xml:"skipped"`
	}
	junitReason struct {
		Message string `xml:"message,attr"`
	}
)

// JUnit returns the results as the XML that CI systems show.
func (results Results) JUnit() []byte {
	var cases []junitCase
	var seconds float64
	for _, r := range results {
		c := junitCase{Name: r.Name, Class: Name, Seconds: fmt.Sprintf("%.3f", r.Time.Seconds())}
		switch r.Outcome {
		case Failed:
			c.Failure = &junitReason{r.Reason}
		case Skipped:
			c.Skipped = &junitReason{r.Reason}
		}
		cases, seconds = append(cases, c), seconds+r.Time.Seconds()
	}
	totals := junitTotals{Name, len(results), results.Count(Failed), 0, results.Count(Skipped), fmt.Sprintf("%.3f", seconds)}
	text, _ := xml.MarshalIndent(junitSuites{junitTotals: totals, Suite: junitSuite{totals, cases}}, "", " ") // these types always marshal
	return slices.Concat([]byte(xml.Header), text, []byte("\n"))
}
