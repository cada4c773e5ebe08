package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// A tally is a row of the table.
type tally struct{ passed, failed, known, skipped, unsupported, unfinished int }

func (t *tally) count(v verdict, known bool) {
	switch {
	case v == passed:
		t.passed++
	case v == skipped:
		t.skipped++
	case known:
		t.known++
	case v == unsupported:
		t.unsupported++
	case v == unfinished:
		t.unfinished++
	default:
		t.failed++
	}
}

func (t tally) String() string {
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%d\t%d", t.passed, t.failed, t.known, t.skipped, t.unsupported, t.unfinished)
}

var headings = map[verdict]string{failed: "FAILED", unsupported: "unsupported", unfinished: "unfinished"}

// report lists the cases that need a look, and then the table. It fails if a case did so for no known reason.
func report(out io.Writer, jobs []*job, known knownFailures) error {
	var total tally
	var errs []error
	var rows strings.Builder
	for _, j := range jobs {
		var row tally
		var listedPasses []testCase
		for _, r := range j.results {
			isKnown := known.covers(j, r.testCase)
			row.count(r.verdict, isKnown)
			total.count(r.verdict, isKnown)
			if isKnown && r.verdict == passed {
				listedPasses = append(listedPasses, r.testCase)
			} else if !isKnown && r.verdict > passed {
				fmt.Fprintf(out, "%s: %v: %v\n", headings[r.verdict], j, r.testCase)
				if r.reason != "" {
					fmt.Fprintf(out, "    %s\n", r.reason)
				}
			}
		}
		reportListedPasses(out, j, listedPasses)
		for _, message := range slices.Compact(slices.Sorted(slices.Values(j.messages))) {
			fmt.Fprintf(out, "message: %v: %s\n", j, message)
		}
		if j.err != nil {
			errs = append(errs, fmt.Errorf("%v: %w; see %s", j, j.err, j.logPath()))
		}
		fmt.Fprintf(&rows, "%s\t%v\t%v\t%.0f\n", j.suite.name, j.gpu, row, j.took.Seconds())
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nSuite\tGPU\tPassed\tFailed\tKnown\tSkipped\tUnsupported\tUnfinished\tSeconds\n")
	fmt.Fprintf(table, "%vAll\t\t%v\t\n", &rows, total)
	if total.failed > 0 {
		errs = append(errs, fmt.Errorf("%d cases failed, and their output is in %s", total.failed, jobs[0].logs))
	}
	return errors.Join(append(errs, table.Flush())...)
}

// reportListedPasses names only a few, since the entry for a race covers many cases that are too small to show it.
func reportListedPasses(out io.Writer, j *job, cases []testCase) {
	const named = 3
	for _, c := range cases[:min(named, len(cases))] {
		fmt.Fprintf(out, "passed, though known.txt lists it: %v: %v\n", j, c)
	}
	if len(cases) > named {
		fmt.Fprintf(out, "    and %d more\n", len(cases)-named)
	}
}
