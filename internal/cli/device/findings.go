package device

import (
	"fmt"
	"os"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/interrupt"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/outfile"
)

// deliverFindings writes their file, and prints them unless a command above this one will.
func deliverFindings(report wavetank.Report, file string) error {
	if !isBelowCommand() || file != "" {
		fmt.Fprintln(os.Stderr, report)
	}
	return outfile.Write(file, report.Format)
}

// saveFindingsEarly delivers those so far if a signal ends the command. For
// a signal that cannot be caught, it also keeps their file up to date.
func saveFindingsEarly(d *wavetank.Device, file string) (stop func()) {
	soFar := func() wavetank.Report {
		report := d.Report()
		report.Incomplete = true
		return report
	}
	stopUpdates := outfile.Periodically(func() {
		if !atomicfile.IsStream(file) {
			_ = outfile.Write(file, soFar().Format) // the last writing tells of errors
		}
	})
	stopCatching := interrupt.BeforeStopping(func() {
		stopUpdates()
		if err := deliverFindings(soFar(), file); err != nil {
			message.Error(err)
		}
	})
	return func() {
		stopCatching()
		stopUpdates()
	}
}
