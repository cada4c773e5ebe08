package main

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/settings"
)

// outcome is what a program left behind.
type outcome struct {
	pid      int
	ending   child.Ending
	records  string  // the folder
	warnings []error // about its file; the library prints them, if it gets that far
}

// conclude merges the records into the report, and decides how the command ends.
func conclude(o outcome, s settings.Settings, last conclusion) error {
	records, err := record.Collect(o.records)
	report := record.Merge(records)
	counted := report
	if s.AllowHandledFaults {
		counted = report.WithoutHandledFaults()
	}
	status := counted.Status()
	if err != nil {
		complain(fmt.Errorf("cannot tell how all kernels fared: %w", err))
		status = record.StatusFailed
	}
	if !o.ending.Success() {
		giveHints(records, o)
	}
	listFailures(counted, o)
	var found bool
	var errs [3]error
	if s.Stats != "" {
		errs[0] = report.Write(s.Stats)
	}
	if s.Check != 0 {
		found, errs[1] = reportFindings(records, s.Report)
	}
	if last != nil {
		errs[2] = last(records)
	}
	if err := errors.Join(errs[:]...); err != nil {
		complain(err)
		status = record.StatusFailed
	}
	switch {
	case found || report.LostDevice() && !wasStopped(o.ending): // whatever became of the program may follow from that
		if !o.ending.Success() {
			note(fmt.Sprint("the program itself ended with ", o.ending))
		}
		return exitWith(max(status, record.StatusFault), nil)
	case !o.ending.Success():
		return &exitError{ending: o.ending}
	case status != 0:
		return exitWith(status, nil)
	default:
		return nil
	}
}

// giveHints says what may have made a program fail.
func giveHints(records []record.Record, o outcome) {
	if len(records) == 0 {
		for _, warning := range o.warnings {
			complain(warning)
		}
	}
	for _, r := range records {
		for _, hint := range r.Hints {
			note("if the program lacked kernels, this is why: " + hint)
		}
	}
}

// wasStopped reports whether a program was ended from outside, as opposed to exiting or crashing.
func wasStopped(e child.Ending) bool {
	return e.Signal != 0 && e.Signal != syscall.SIGABRT && e.Signal != syscall.SIGSEGV
}

// listFailures names each process that failed, since a test runner may have
// hidden what it printed. The program's own failure is plain to see if it failed too, unless
// that is the loss of its GPU, which shows only now that it has ended.
func listFailures(report record.Report, o outcome) {
	const maxListed = 20
	failed := 0
	for _, p := range report.Processes {
		if len(p.Failures) == 0 || p.PID == o.pid && !o.ending.Success() && p.Failures[0].Kind != record.NoDevice {
			continue
		}
		if failed++; failed <= maxListed {
			summary, _, _ := strings.Cut(p.Failures[0].Message, "\n")
			complain(fmt.Errorf("in %s (process %d): %s", p.Program, p.PID, summary))
		}
	}
	if failed > maxListed {
		complain(fmt.Errorf("and in %d more processes; --stats lists them all", failed-maxListed))
	}
}
