// Package program runs the user's program on the emulated GPU, for 'wavetank run', 'check' and 'profile'.
//
// [Run] finds the program, or compiles it if it is source. It starts it with our HSA library preloaded and the settings
// in its environment, waits for it and for what it leaves in the background, and has package outcome report on it.
package program

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/wavetank/wavetank/internal/run/child"
	"github.com/wavetank/wavetank/internal/run/hsalib"
	"github.com/wavetank/wavetank/internal/run/interrupt"
	"github.com/wavetank/wavetank/internal/run/outcome"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// A Command is a program to run, and what to report of it.
type Command struct {
	Args     []string // the program, and its arguments
	Compiler string   // for a program that is source; empty for the usual one
	Report   outcome.Request
}

// Run runs a command once. Its error says how Wavetank's own command is to end: see package exit.
func Run(s settings.Settings, c Command) error {
	reporter, err := outcome.NewReporter(&s, c.Report, c.Args...)
	if err != nil {
		return err
	}
	s.Reported = s.Reported || s.Stats != "" || s.Check != 0 || s.Profile
	if isSourceFile(c.Args[0]) {
		return runSource(s, c, reporter)
	}
	if c.Compiler != "" {
		return fmt.Errorf("%s is not source, so it takes no compiler", c.Args[0])
	}
	return runExecutable(s, c.Args, reporter)
}

// reportTime is how long signals stay held while the reports are written.
const reportTime = 10 * time.Second

func runExecutable(s settings.Settings, args []string, reporter *outcome.Reporter) error {
	program, err := find(args[0])
	if err != nil {
		return err
	}
	if err := checkWhole(program); err != nil {
		return err
	}
	// Only the check is wanted. Each HIP process chooses for itself, since it
	// knows its libraries, and the program's children may hold other code.
	choice, err := s.ChooseGPU(os.Getenv, program)
	if err != nil {
		return err
	}
	library, err := hsalib.Obtain()
	if err != nil {
		return err
	}

	// From here on there are folders to remove, so no signal may end the command early.
	relay := child.NewRelay()
	defer relay.Release()
	// This one is never released: whoever has stopped reading our messages still wants the reports and the status.
	interrupt.Catch(syscall.SIGPIPE)
	records, nested, err := makeRecordsFolder()
	if err != nil {
		return err
	}
	if !nested {
		defer os.RemoveAll(records) //nolint:errcheck // it is in the temporary folder anyway
	}
	preload, release, err := hsalib.PreloadName(library)
	if err != nil {
		return err
	}
	defer release()
	likely := s
	likely.GPU = choice.GPU
	forTools, err := prepareTools(records, likely)
	if err != nil {
		return err
	}
	stopUpdates := reporter.KeepFilesCurrent(records)
	defer stopUpdates()
	pid, ending, err := relay.Run(program, args, append(environment(s, preload, records), forTools...))
	if err != nil {
		return cannotStart(program, err)
	}
	stopped := awaitBackground(relay, records, s)
	if stopped != 0 {
		ending = child.Ending{Signal: stopped}
	}
	stopUpdates()
	// timeout(1) sends its signal twice, which must not cost the reports. But a pipe may block them for ever.
	defer time.AfterFunc(reportTime, relay.Release).Stop()
	return reporter.Conclude(outcome.Run{PID: pid, Ending: ending, Records: records, Warnings: choice.Warnings})
}

// makeRecordsFolder makes the folder in which the processes of this run leave
// their records. Below another run it lies inside that run's folder, and is
// left for it, so that a fault is seen by both.
func makeRecordsFolder() (dir string, nested bool, err error) {
	if outer := os.Getenv(record.DirVariable); outer != "" {
		if dir, err := os.MkdirTemp(outer, "run-"); err == nil {
			return dir, true, nil
		}
	}
	dir, err = makeTemporaryFolder()
	return dir, false, err
}

func makeTemporaryFolder() (string, error) {
	dir, err := filepath.Abs(os.TempDir())
	if err == nil {
		dir, err = os.MkdirTemp(dir, "wavetank-")
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the temporary folder, which HIP needs too: %w; "+
			"set TMPDIR to a writable folder", err)
	}
	return dir, nil
}
