package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/internal/codeobj"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/settings"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] [--] PROGRAM [ARG...]",
		Short: "Run a HIP or HSA program on the emulated GPU",
		Long: `Run a HIP or HSA program on the emulated GPU. PROGRAM may also be a shell or a
test runner that starts such programs. Flags after PROGRAM are its own.

A PROGRAM that ends in .hip is compiled first, or taken from the cache.
WAVETANK_CFLAGS holds options for the compiler.

With several GPUs, as in --gpu gfx942,gfx1100, it runs once on each and ends with a
table of outcomes. --gpu all passes over those that the program or HIP is not made for.

Each flag is also a variable: --gpu is WAVETANK_GPU, and so on. The flag wins.

The exit status is the program's, except:
   66  it succeeded, but a kernel faulted in it or in a process below it
  124  a kernel ran past --timeout
  125  Wavetank could not do what was asked
  126  PROGRAM could not be started
  127  PROGRAM was not found`,
		Example: `  wavetank run ./app
  wavetank run app.hip
  wavetank run --gpu gfx942,gfx1100 app.hip
  wavetank run --gpu mi300x --memory 8G ./app --size 1024
  wavetank run --stats stats.json ctest -j 4`,
	}
	flags := addDeviceFlags(cmd, settingsFor(settings.ForDevice)...)
	flags.allowGPUList(cmd)
	onProgram(cmd, flags, func(*settings.Settings) (conclusion, error) { return nil, nil })
	return cmd
}

// A conclusion is what a command does with the records of a program that has ended.
type conclusion func([]record.Record) error

// onProgram makes a command run its arguments, with the settings as prepare leaves them. The conclusion may be nil.
func onProgram(cmd *cobra.Command, flags deviceFlags, prepare func(*settings.Settings) (conclusion, error)) {
	cmd.DisableFlagsInUseLine = true
	cmd.Flags().SetInterspersed(false)
	var compiler string
	addCompilerFlag(cmd, &compiler)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usageError(cmd, fmt.Errorf("name the program to run, as in '%s ./app'", cmd.CommandPath()))
		}
		start := func(s settings.Settings) error {
			conclude, err := prepare(&s)
			if err = cmp.Or(err, prepareChecks(&s)); err != nil {
				return err
			}
			if isSourceFile(args[0]) {
				return runSource(s, compiler, args, conclude)
			} else if compiler != "" {
				return fmt.Errorf("%s is not source, so it takes no compiler", args[0])
			}
			return run(s, args, conclude)
		}
		if list, isList := flags.takeGPUList(cmd); isList {
			return runOnEach(list, flags, start)
		}
		s, err := flags.settings()
		if err != nil {
			return err
		}
		return start(s)
	}
}

func run(s settings.Settings, args []string, last conclusion) error {
	program, err := findProgram(args[0])
	if err != nil {
		return err
	}
	if err := checkWhole(program); err != nil {
		return err
	}
	// Only the check is wanted. Each HIP process chooses for itself, since it
	// knows its libraries, and the program's children may hold other code.
	choice, err := codeobj.ChooseGPU(s.GPU, program)
	if err != nil {
		return err
	}
	if s.Stats != "" {
		if err := record.CheckDestination(s.Stats); err != nil {
			return err
		}
	}
	library, err := obtainLibrary()
	if err != nil {
		return err
	}

	// From here on there are folders to remove, so no signal may end the command early.
	relay := child.NewRelay()
	records, nested, err := makeRecordsFolder()
	if err != nil {
		return err
	}
	if !nested {
		defer os.RemoveAll(records) //nolint:errcheck // it is in the temporary folder anyway
	}
	preload, release, err := preloadName(library)
	if err != nil {
		return err
	}
	defer release()
	forTools, err := briefTools(records, choice.GPU, max(s.GPUs, 1))
	if err != nil {
		return err
	}
	pid, ending, err := relay.Run(program, args, append(environment(s, preload, records), forTools...))
	if err != nil {
		return cannotStart(program, err)
	}
	return conclude(outcome{pid, ending, records, choice.Warnings}, s, last)
}

// findProgram looks a program up as a shell does.
func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil || errors.Is(err, exec.ErrDot) { // a relative folder on PATH is the user's own choice
		return path, nil
	}
	status, reason := record.StatusCannotRun, errors.Unwrap(err).Error()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		status, reason = record.StatusNotFound, "no such program on PATH"
		if _, err := exec.LookPath("./" + name); err == nil {
			reason += "; for the one in this folder, write ./" + name
		}
	case errors.Is(err, fs.ErrNotExist):
		status, reason = record.StatusNotFound, "no such file"
	case errors.Is(err, fs.ErrPermission):
		reason = "no permission to execute it"
	}
	return "", cannotRun(name, status, reason)
}

// cannotStart explains why a program that exists did not start.
func cannotStart(program string, err error) error {
	reason := err.Error()
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		reason = "it is neither a program for this machine nor a script that starts with #!"
	case errors.Is(err, fs.ErrNotExist):
		reason = "its interpreter, or dynamic loader, does not exist"
	}
	return cannotRun(program, record.StatusCannotRun, reason)
}

func cannotRun(program string, status int, reason string) error {
	return &exitError{child.Ending{Status: status}, fmt.Errorf("cannot run %q: %s", program, reason)}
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
	if dir, err = filepath.Abs(os.TempDir()); err == nil {
		dir, err = os.MkdirTemp(dir, "wavetank-")
	}
	if err != nil {
		return "", false, fmt.Errorf("cannot use the temporary folder, which HIP needs too: %w; set TMPDIR to a writable folder", err)
	}
	return dir, false, nil
}

// outcome is what a program left behind.
type outcome struct {
	pid      int
	ending   child.Ending
	records  string  // the folder
	warnings []error // about its file; the library prints them, if it gets that far
}

// conclude merges the records into the report, and decides how the command ends.
func conclude(o outcome, s settings.Settings, last conclusion) error {
	records, err := record.Collect(o.records)
	report := record.Merge(records)
	status := report.Status()
	if err != nil {
		complain(fmt.Errorf("cannot tell how all kernels fared: %w", err))
		status = record.StatusFailed
	}
	if len(records) == 0 && !o.ending.Success() {
		for _, warning := range o.warnings {
			complain(warning)
		}
	}
	listFailures(report, o)
	var found bool
	var errs [3]error
	if s.Stats != "" {
		errs[0] = report.Write(s.Stats)
	}
	if s.Check != 0 {
		found, errs[1] = reportFindings(records, s.Report)
	}
	if last != nil {
		errs[2] = last(records)
	}
	if err := errors.Join(errs[:]...); err != nil {
		complain(err)
		status = record.StatusFailed
	}
	switch {
	case found: // whatever became of the program may follow from that
		if !o.ending.Success() {
			note(fmt.Sprint("the program itself ended with ", o.ending))
		}
		return &exitError{ending: child.Ending{Status: max(status, record.StatusFault)}}
	case !o.ending.Success():
		return &exitError{ending: o.ending}
	case status != 0:
		return &exitError{ending: child.Ending{Status: status}}
	default:
		return nil
	}
}

// listFailures names each process that failed, since a test runner may have
// hidden what it printed. The program's own failure is plain to see if it failed too.
func listFailures(report record.Report, o outcome) {
	const maxListed = 20
	failed := 0
	for _, p := range report.Processes {
		if len(p.Failures) == 0 || p.PID == o.pid && !o.ending.Success() {
			continue
		}
		if failed++; failed <= maxListed {
			summary, _, _ := strings.Cut(p.Failures[0].Message, "\n")
			complain(fmt.Errorf("in %s (process %d): %s", p.Program, p.PID, summary))
		}
	}
	if failed > maxListed {
		complain(fmt.Errorf("and in %d more processes; --stats lists them all", failed-maxListed))
	}
}
