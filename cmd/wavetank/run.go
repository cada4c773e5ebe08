package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/usage"
	"github.com/wavetank/wavetank/internal/run/outcome"
	"github.com/wavetank/wavetank/internal/run/program"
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
	flags := deviceflags.Add(cmd, deviceflags.Names(settings.ForDevice)...)
	flags.AllowGPUList()
	onProgram(cmd, flags, func(s *settings.Settings) outcome.Request {
		// Below 'wavetank check', one test of many may well run no kernel.
		return outcome.Request{NeedsKernel: s.Check != 0 && !s.Reported}
	})
	return cmd
}

// onProgram makes a command run its arguments. Prepare may change the settings, and says what to report.
func onProgram(cmd *cobra.Command, flags *deviceflags.Flags, prepare func(*settings.Settings) outcome.Request) {
	cmd.DisableFlagsInUseLine = true
	cmd.Flags().SetInterspersed(false)
	var compiler string
	addCompilerFlag(cmd, &compiler)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return usage.Error(cmd, fmt.Errorf("name the program to run, as in '%s ./app'", cmd.CommandPath()))
		}
		list, err := flags.TakeGPUList()
		if err != nil {
			return err
		}
		s, err := flags.Settings()
		if err != nil {
			return err
		}
		report := prepare(&s)
		command := program.Command{Args: args, Compiler: compiler, Report: report}
		if list.GPUs != nil {
			return program.RunOnEach(list, s, command)
		}
		return program.Run(s, command)
	}
}
