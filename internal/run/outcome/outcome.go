// Package outcome reports on a program that has run, and decides how the command ends.
//
// Each process that uses the GPU leaves a record in a folder: see package record. A [Reporter] turns those records
// into the files and summaries that were asked for. It passes the program's own status on, but never lets a run
// succeed in which a kernel faulted, a check found something, or a check may have missed something.
package outcome

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// A Run is what a program has left behind.
type Run struct {
	PID      int
	Ending   child.Ending
	Records  string  // the folder
	Warnings []error // about the program's file; the library prints them, if it gets that far
}

// Conclude reports on a run, and returns the error, if any, with which the command is to end.
func (rp *Reporter) Conclude(run Run) error {
	s := rp.settings
	records, err := record.Collect(run.Records)
	report := record.Merge(records)
	if s.AllowHandledFaults {
		report = report.WithoutHandledFaults()
	}
	status := report.Status()
	if err != nil {
		message.Error(fmt.Errorf("cannot tell how all kernels fared: %w", err))
		status = record.StatusFailed
	}
	if !run.Ending.Success() {
		giveHints(records, run)
	}
	listFailures(report, run)

	r := results{records, err != nil || run.Ending.Signal != 0}
	findings := r.findings(rp.suppressions)
	found := len(findings.Findings) > 0
	var noKernel error
	if rp.request.NeedsKernel && status == 0 && !found {
		noKernel = explainNoKernel(records, s)
	}
	missed := listGaps(records, s)
	if noKernel != nil && s.AllowNoKernels {
		message.Note("there was no kernel to look at, which is allowed")
	} else if noKernel != nil {
		message.Error(fmt.Errorf("%w\n%s", noKernel, allowNoKernels))
		missed = true
	}
	r.incomplete = r.incomplete || missed
	findings.Incomplete = findings.Incomplete || missed
	// A process may have been checked without this command asking for it. A fault is not "nothing".
	if found || len(findings.Suppressions) > 0 || s.Check != 0 && status == 0 && noKernel == nil {
		fmt.Fprintln(os.Stderr, findings)
	}
	if rp.request.Profile != nil {
		rp.request.Profile.summarize(r)
	}
	if s.Stats != "" && r.statistics().Incomplete && status == 0 {
		message.Note("the statistics are incomplete, since a process did not finish, or was checked or profiled")
	}
	if err := rp.writeFiles(r); err != nil {
		message.Error(err)
		status = record.StatusFailed
	}
	if missed && !found {
		status = cmp.Or(status, record.StatusFailed)
	}
	return run.end(status, found || report.LostDevice() && !wasStopped(run.Ending))
}

// end returns the program's ending if it failed, and otherwise the status. A decisive
// status replaces the program's too, since whatever became of that may follow from it.
func (run Run) end(status int, decisive bool) error {
	switch {
	case decisive:
		if !run.Ending.Success() {
			message.Note(fmt.Sprint("the program itself ended with ", run.Ending))
		}
		return exit.With(max(status, record.StatusFault), nil)
	case !run.Ending.Success():
		return exit.Like(run.Ending)
	case status != 0:
		return exit.With(status, nil)
	default:
		return nil
	}
}

// listGaps names each process of which a fault or a finding may have been missed, and reports whether there is one.
func listGaps(records []record.Record, s settings.Settings) (missed bool) {
	for _, r := range records {
		if gap := r.WhyIncomplete(); gap != nil {
			message.Error(gap)
			missed = true
		} else if s.Check != 0 && r.Checks == 0 && r.Launched > 0 {
			message.Error(fmt.Errorf("%s was not checked, since it lacked the variable WAVETANK_CHECK: "+
				"keep that, or run the process outside the check", r.Label()))
			missed = true
		}
	}
	return missed
}

// giveHints says what may have made a program fail.
func giveHints(records []record.Record, run Run) {
	if len(records) == 0 {
		for _, warning := range run.Warnings {
			message.Error(warning)
		}
	}
	for _, r := range records {
		for _, hint := range r.Hints {
			message.Note("if the program lacked kernels, this is why: " + hint)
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
func listFailures(report record.Report, run Run) {
	const maxListed = 20
	failed := 0
	for _, p := range report.Processes {
		hasFailedOpenly := p.PID == run.PID && !run.Ending.Success()
		if len(p.Failures) == 0 || hasFailedOpenly && p.Failures[0].Kind != record.NoDevice {
			continue
		}
		failed++
		if failed <= maxListed {
			summary, _, _ := strings.Cut(p.Failures[0].Message, "\n")
			message.Error(fmt.Errorf("in %s (process %d): %s", p.Program, p.PID, summary))
		}
	}
	if failed > maxListed {
		message.Error(fmt.Errorf("and in %d more processes; --stats lists them all", failed-maxListed))
	}
}
