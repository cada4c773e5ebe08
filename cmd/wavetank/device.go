package main

import (
	"errors"
	"os"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/settings"
)

// statusDiffers says that a result is not as expected.
const statusDiffers = 1

// errDiffers ends a command that has already said what is wrong.
var errDiffers = &exitError{ending: child.Ending{Status: statusDiffers}}

// ownDeviceFlags are those of a command whose device is in its own process.
var ownDeviceFlags = []string{"gpu", "cus", "memory", "threads", "engine", "mfma", "timeout", "scratch-pool", "inject", "stats", "perf-map"}

// withDevice hands the settings to a device as variables, which is how it takes all of them.
func withDevice(s settings.Settings, use func(*wavetank.Device) error) error {
	if s.Stats != "" {
		if err := record.CheckDestination(s.Stats); err != nil {
			return err
		}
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
	if closing := d.Close(); closing != nil && err != nil {
		complain(closing)
	} else if closing != nil {
		return closing
	}
	return withStatus(err)
}

// withStatus gives a fault and a timeout their exit statuses.
func withStatus(err error) error {
	switch _, faulted := errors.AsType[*wavetank.FaultError](err); {
	case faulted:
		return &exitError{child.Ending{Status: record.StatusFault}, err}
	case errors.Is(err, wavetank.ErrTimeout):
		return &exitError{child.Ending{Status: record.StatusTimeout}, err}
	}
	return err
}
