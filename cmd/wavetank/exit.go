package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/internal/run/record"
)

// complainOf says what an error has left to say, and returns the ending that it calls for.
func complainOf(err error) child.Ending {
	if e, ok := errors.AsType[*exitError](err); ok {
		if e.cause != nil {
			complain(e.cause)
		}
		return e.ending
	}
	complain(err)
	return child.Ending{Status: record.StatusFailed}
}

// exitError ends the command otherwise than with [record.StatusFailed].
type exitError struct {
	ending child.Ending
	cause  error // nil if there is nothing left to say
}

func (e *exitError) Error() string { return e.ending.String() }

func exitWith(status int, cause error) error { return &exitError{child.Ending{Status: status}, cause} }

func complain(err error) { fmt.Fprintln(os.Stderr, "wavetank:", err) }

var noted = map[string]bool{}

// note tells the user something, once.
func note(text string) {
	if !noted[text] {
		fmt.Fprintln(os.Stderr, "wavetank:", text)
	}
	noted[text] = true
}

// statusDiffers says that a result is not as expected.
const statusDiffers = 1

// errDiffers ends a command that has already said what is wrong.
var errDiffers = exitWith(statusDiffers, nil)

// wasRefused reports whether an error means that the work was not done, as opposed to done with a bad outcome.
func wasRefused(err error) bool {
	_, hasStatus := errors.AsType[*exitError](withStatus(err))
	return err != nil && !hasStatus
}

// withStatus gives a fault and a timeout their exit statuses.
func withStatus(err error) error {
	switch _, faulted := errors.AsType[*wavetank.FaultError](err); {
	case faulted:
		return exitWith(record.StatusFault, err)
	case errors.Is(err, wavetank.ErrTimeout):
		return exitWith(record.StatusTimeout, err)
	}
	return err
}
