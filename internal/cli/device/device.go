// Package device opens an emulated GPU in the command's own process, for the commands that run kernels and start no
// program. It delivers what the checks find there, and gives faults and findings their exit statuses.
package device

import (
	"errors"
	"os"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/outcome"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// Use opens a device with some settings, calls work, and closes the device. No report may replace one of the inputs.
// The error says how the command is to end: see package exit.
func Use(s settings.Settings, inputs []string, work func(*wavetank.Device) error) error {
	if err := outcome.Prepare(&s, inputs...); err != nil {
		return err
	}
	d, err := open(s)
	if err != nil {
		return err
	}
	stopSaving := func() {}
	if s.Check != 0 {
		stopSaving = saveFindingsEarly(d, s.Report)
	}
	err = work(d)
	stopSaving()
	return finish(d, s, err)
}

// open hands the settings to a device as variables, which is how it takes all of them.
func open(s settings.Settings) (*wavetank.Device, error) {
	if !isBelowCommand() { // only a command above would notice that the pattern matched no kernel
		s.Kernel = ""
	}
	for _, option := range settings.Options() {
		if err := os.Setenv(option.Variable(), option.Get(&s)); err != nil {
			return nil, err
		}
	}
	return wavetank.Open(wavetank.Config{Progress: true})
}

// isBelowCommand reports whether another wavetank command has started this one, and collects its records.
func isBelowCommand() bool { return os.Getenv(record.DirVariable) != "" }

// finish closes a device on which some work has returned err, delivers the findings, and decides how the command ends.
func finish(d *wavetank.Device, s settings.Settings, err error) error {
	closing := d.Close()
	_, found := errors.AsType[*wavetank.FindingsError](closing)
	decision, decided := errors.AsType[*exit.Error](err) // as for a result that differs
	if s.Check != 0 && (found || closing == nil && !wasRefused(err)) {
		report := d.Report()
		report.Incomplete = err != nil && !decided
		closing = deliverFindings(report, s.Report)
	}
	if closing != nil {
		if err == nil {
			return closing
		}
		message.Error(closing)
	}
	switch {
	case !found:
		return WithStatus(err)
	case decided:
		return exit.With(record.StatusFault, decision.Cause)
	}
	return exit.With(record.StatusFault, err)
}

// wasRefused reports whether an error means that the work was not done, as opposed to done with a bad outcome.
func wasRefused(err error) bool {
	_, hasStatus := errors.AsType[*exit.Error](WithStatus(err))
	return err != nil && !hasStatus
}

// WithStatus gives a fault and a timeout their exit statuses.
func WithStatus(err error) error {
	switch _, faulted := errors.AsType[*wavetank.FaultError](err); {
	case faulted:
		return exit.With(record.StatusFault, err)
	case errors.Is(err, wavetank.ErrTimeout):
		return exit.With(record.StatusTimeout, err)
	}
	return err
}
