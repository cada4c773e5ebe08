package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// outcome is what a program left behind.
type outcome struct {
	pid      int
	ending   child.Ending
	records  string  // the folder
	warnings []error // about its file; the library prints them, if it gets that far
}

// conclude reports on the records, and decides how the command ends.
func conclude(o outcome, s settings.Settings, last conclusion) error {
	records, err := record.Collect(o.records)
	report := record.Merge(records)
	if s.AllowHandledFaults {
		report = report.WithoutHandledFaults()
	}
	status := report.Status()
	if err != nil {
		complain(fmt.Errorf("cannot tell how all kernels fared: %w", err))
		status = record.StatusFailed
	}
	if !o.ending.Success() {
		giveHints(records, o)
	}
	listFailures(report, o)

	r := results{records, err != nil || o.ending.Signal != 0}
	findings := r.findings(last.suppressions)
	found := len(findings.Findings) > 0
	var noKernel error
	if last.needsKernel && status == 0 && !found {
		noKernel = explainNoKernel(records, s)
	}
	missed := listGaps(records, s)
	if noKernel != nil && s.AllowNoKernels {
		note("there was no kernel to look at, which is allowed")
	} else if noKernel != nil {
		complain(fmt.Errorf("%w\n%s", noKernel, allowNoKernels))
		missed = true
	}
	r.incomplete = r.incomplete || missed
	findings.Incomplete = findings.Incomplete || missed
	// A process may have been checked without this command asking for it. A fault is not "nothing".
	if found || len(findings.Suppressions) > 0 || s.Check != 0 && status == 0 && noKernel == nil {
		fmt.Fprintln(os.Stderr, findings)
	}
	if last.summarize != nil {
		last.summarize(r)
	}
	if s.Stats != "" && r.statistics().Incomplete && status == 0 {
		note("the statistics are incomplete, since a process did not finish, or was checked or profiled")
	}
	if err := last.writeFiles(r); err != nil {
		complain(err)
		status = record.StatusFailed
	}
	if missed && !found {
		status = cmp.Or(status, record.StatusFailed)
	}
	return o.end(status, found || report.LostDevice() && !wasStopped(o.ending))
}

// end returns the program's ending if it failed, and otherwise the status. A decisive
// status replaces the program's too, since whatever became of that may follow from it.
func (o outcome) end(status int, decisive bool) error {
	switch {
	case decisive:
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

// listGaps names each process of which a fault or a finding may have been missed, and reports whether there is one.
func listGaps(records []record.Record, s settings.Settings) (missed bool) {
	for _, r := range records {
		if gap := r.Gap(); gap != nil {
			complain(gap)
			missed = true
		} else if s.Check != 0 && r.Checks == 0 && r.Launched > 0 {
			complain(fmt.Errorf("%s was not checked, since it lacked the variable WAVETANK_CHECK: "+
				"keep that, or run the process outside the check", r.Label()))
			missed = true
		}
	}
	return missed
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
