package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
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

Processes that PROGRAM leaves in the background are waited for: see --wait.

Each flag is also a variable: --gpu is WAVETANK_GPU, and so on. The flag wins.

The exit status is the program's, except:
   66  it succeeded, but a kernel faulted in it or in a process below it;
      --allow-handled-faults excuses those that the program survives
  124  a kernel ran past --timeout
  125  Wavetank could not do what was asked, a process lost its GPU,
      or one was still using it at the end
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
	onProgram(cmd, flags, func(s *settings.Settings) (conclusion, error) {
		// Below 'wavetank check', one test of many may well run no kernel.
		return conclusion{needsKernel: s.Check != 0 && !s.Reported}, nil
	})
	return cmd
}

// onProgram makes a command run its arguments, with the settings as prepare leaves them.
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
			if err = cmp.Or(err, prepareChecks(&s), checkOutputs(s, nil, args...)); err != nil {
				return err
			}
			if err := conclude.addReports(s); err != nil {
				return err
			}
			s.Reported = s.Reported || s.Stats != "" || s.Check != 0 || s.Profile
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

// reportTime is how long signals stay held while the reports are written.
const reportTime = 10 * time.Second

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
	library, err := obtainLibrary()
	if err != nil {
		return err
	}

	// From here on there are folders to remove, so no signal may end the command early.
	relay := child.NewRelay()
	defer relay.Release()
	catch(syscall.SIGPIPE) // for good: whoever has stopped reading our messages still wants the reports and the status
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
	likely := s
	likely.GPU = choice.GPU
	forTools, err := briefTools(records, likely)
	if err != nil {
		return err
	}
	stopUpdates := last.keepFilesCurrent(records)
	defer stopUpdates()
	pid, ending, err := relay.Run(program, args, append(environment(s, preload, records), forTools...))
	if err != nil {
		return cannotStart(program, err)
	}
	if stopped := awaitBackground(relay, records, s); stopped != 0 {
		ending = child.Ending{Signal: stopped}
	}
	stopUpdates()
	// timeout(1) sends its signal twice, which must not cost the reports. But a pipe may block them for ever.
	defer time.AfterFunc(reportTime, relay.Release).Stop()
	return conclude(outcome{pid, ending, records, choice.Warnings}, s, last)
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
		return "", fmt.Errorf("cannot use the temporary folder, which HIP needs too: %w; set TMPDIR to a writable folder", err)
	}
	return dir, nil
}
