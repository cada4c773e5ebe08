package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// addOwnDeviceFlags is for a command whose device is in its own process.
func addOwnDeviceFlags(cmd *cobra.Command) deviceFlags {
	forPrograms := []string{"gpus", "kernel", "allow-handled-faults", "allow-no-kernels", "wait"}
	flags := addDeviceFlags(cmd, settingsFor(settings.ForChecks, forPrograms...)...)
	cmd.PreRunE = func(*cobra.Command, []string) error { return flags.refuseIdleChecks() }
	return flags
}

// refuseIdleChecks fails for a flag of the checks if they are off, since a pass would seem to be theirs.
func (f deviceFlags) refuseIdleChecks() error {
	s, err := f.settings()
	if err != nil || s.Check != 0 {
		return err
	}
	for _, o := range settings.Options() {
		if o.Audience == settings.ForChecks && o.Name != "check" && f[o.Variable()] != "" {
			return fmt.Errorf("--%s does nothing unless the kernels are checked: add --check", o.Name)
		}
	}
	return nil
}

// withDevice hands the settings to a device as variables, which is how it takes all of them. No report may replace an input.
func withDevice(s settings.Settings, inputs []string, use func(*wavetank.Device) error) error {
	if err := cmp.Or(prepareChecks(&s), checkOutputs(s, nil, inputs...)); err != nil {
		return err
	}
	if os.Getenv(record.DirVariable) == "" { // only a command above would notice that the pattern matched no kernel
		s.Kernel = ""
	}
	for _, option := range settings.Options() {
		if err := os.Setenv(option.Variable(), option.Get(&s)); err != nil {
			return err
		}
	}
	d, err := wavetank.Open(wavetank.Config{Progress: true})
	if err != nil {
		return err
	}
	stopSaving := func() {}
	if s.Check != 0 {
		stopSaving = saveFindingsEarly(d, s.Report)
	}
	err = use(d)
	stopSaving()
	closing := d.Close()
	found, _ := errors.AsType[*wavetank.FindingsError](closing)
	if s.Check != 0 && (found != nil || closing == nil && !wasRefused(err)) {
		report := d.Report()
		_, decided := errors.AsType[*exitError](err) // as a result that differs is
		report.Incomplete = err != nil && !decided
		closing = deliverFindings(report, s.Report)
	}
	if closing != nil && err != nil {
		complain(closing)
	} else if closing != nil {
		return closing
	}
	if found == nil {
		return withStatus(err)
	} else if e, ends := errors.AsType[*exitError](err); ends {
		err = e.cause
	}
	return exitWith(record.StatusFault, err)
}

// deliverFindings writes their file, and prints them unless a command above this one will.
func deliverFindings(report wavetank.Report, file string) error {
	if os.Getenv(record.DirVariable) == "" || file != "" {
		fmt.Fprintln(os.Stderr, report)
	}
	return writeReport(file, report.Format)
}

// saveFindingsEarly delivers those so far if a signal ends the command. For
// a signal that cannot be caught, it also keeps their file up to date.
func saveFindingsEarly(d *wavetank.Device, file string) (stop func()) {
	soFar := func() wavetank.Report {
		report := d.Report()
		report.Incomplete = true
		return report
	}
	stopUpdates := periodically(func() {
		if !atomicfile.IsStream(file) {
			_ = writeReport(file, soFar().Format) // the last writing tells of errors
		}
	})
	stopCatching := beforeStopping(func() {
		stopUpdates()
		if err := deliverFindings(soFar(), file); err != nil {
			complain(err)
		}
	})
	return func() {
		stopCatching()
		stopUpdates()
	}
}
