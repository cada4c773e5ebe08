package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/settings"
)

// addOwnDeviceFlags is for a command whose device is in its own process.
func addOwnDeviceFlags(cmd *cobra.Command) deviceFlags {
	return addDeviceFlags(cmd, settingsFor(settings.ForChecks, "gpus", "kernel", "allow-handled-faults")...)
}

// withDevice hands the settings to a device as variables, which is how it takes all of them. No report may replace an input.
func withDevice(s settings.Settings, inputs []string, use func(*wavetank.Device) error) error {
	if err := cmp.Or(prepareChecks(&s), checkReports(s, inputs...)); err != nil {
		return err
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
	err = use(d)
	closing := d.Close()
	found, _ := errors.AsType[*wavetank.FindingsError](closing)
	if s.Check != 0 && (found != nil || closing == nil && !wasRefused(err)) {
		// Under 'wavetank check', that command prints them.
		if findings := cmp.Or(found, new(wavetank.FindingsError)); os.Getenv(record.DirVariable) == "" || s.Report != "" {
			fmt.Fprintln(os.Stderr, findings)
			closing = writeReport(s.Report, findings.Report)
		} else {
			closing = nil
		}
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
