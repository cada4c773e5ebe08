// Package exit carries the way in which a command is to end, from where that is decided up to main.
//
// A plain error means that Wavetank could not do what was asked, and ends the command with [record.StatusFailed].
// An [Error] means that the work came to some other end: a result differs, a kernel faulted, or a program failed.
package exit

import (
	"errors"

	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/record"
)

// statusDiffers says that a result is not as expected.
const statusDiffers = 1

// An Error ends the command with a status or a signal of its own.
type Error struct {
	Ending child.Ending
	Cause  error // nil if there is nothing left to say
}

func (e *Error) Error() string { return e.Ending.String() }

// With returns an error that ends the command with a status. The cause is nil if the user has been told of it.
func With(status int, cause error) error { return &Error{child.Ending{Status: status}, cause} }

// Differs is [With] for a result that is not as expected.
func Differs(cause error) error { return With(statusDiffers, cause) }

// Like returns an error that ends the command as a process has ended, and says nothing.
func Like(ending child.Ending) error { return &Error{Ending: ending} }

// Report prints what an error has left to say, and returns the ending that it calls for.
func Report(err error) child.Ending {
	e, decided := errors.AsType[*Error](err)
	if !decided {
		message.Error(err)
		return child.Ending{Status: record.StatusFailed}
	}
	if e.Cause != nil {
		message.Error(e.Cause)
	}
	return e.Ending
}
