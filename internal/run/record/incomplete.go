package record

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/tool/finding"
)

// WhyIncomplete returns the reason for which a fault or a finding may be missing from the record, or nil.
func (r Record) WhyIncomplete() error {
	var reason string
	switch {
	case r.Presence.Alive:
		reason = "is still using the GPU: have the script wait for it or end it, or give a longer --wait"
	case r.Checks == 0 || !r.Incomplete || r.hasFatalFailure():
		return nil
	case r.Presence.MidKernel:
		reason = "ended during a kernel, whose rest is unchecked: let it finish, and synchronize before it exits"
	case r.Checks.Has(finding.Leak):
		reason = "was not checked for leaks, since it was killed, called _exit or did not close its device"
	default:
		return nil
	}
	return fmt.Errorf("%s %s", r.Label(), reason)
}

func (r Record) hasFatalFailure() bool {
	return slices.ContainsFunc(r.Failures, func(f Failure) bool { return !f.Handled })
}

// Label names the process in a message.
func (r Record) Label() string {
	return fmt.Sprintf("%s (process %d)", finding.Printable(r.Program), r.PID)
}

// Findings merges those of all processes. The suppressions are listed even if they hid nothing.
func Findings(records []Record, suppressions finding.Suppressions) finding.Report {
	var report finding.Report
	var hits []finding.Hit
	for _, r := range records {
		for _, f := range r.Findings {
			f.Program = r.Program
			report.Findings = append(report.Findings, f)
		}
		hits = append(hits, r.Hidden...)
		report.Incomplete = report.Incomplete || r.WhyIncomplete() != nil || r.Incomplete && r.hasFatalFailure()
	}
	report.Findings = finding.Merge(report.Findings)
	report.Suppressions = suppressions.Uses(hits)
	return report
}
