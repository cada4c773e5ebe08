package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/run/outcome"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [flags] [--] PROGRAM [ARG...]",
		Short: "Run a program, and find the bugs in its kernels that hardware hides",
		Long: `Run a program as 'wavetank run' does, and report these when it ends:

  out-of-bounds   an access outside an allocation, the LDS or the scratch
  use-after-free  an access to memory that has been freed
  race            conflicting accesses by different waves, with nothing to order them
  uninitialized   a branch, an address or a result that depends on memory that was never written
  missing-wait    a use of a register or of LDS before the s_waitcnt that its load needs
  leak            device memory that is never freed; on request only

Build with -g to see source lines. The exit status is 66 if anything is found, 125 if no kernel ran
or one was cut short, and otherwise as for run.`,
		Example: `  wavetank check ./app
  wavetank check --only out-of-bounds,use-after-free ctest -j 4
  wavetank check --leaks --suppressions known.txt --report findings.sarif ./app`,
	}
	var only finding.Kinds
	const onlyHelp = "comma-separated `KINDS` to look for (default: all, which leaves out leak)"
	cmd.Flags().Func("only", onlyHelp, func(text string) error {
		more, err := finding.ParseKinds(text)
		only |= more
		return err
	})
	leaks := cmd.Flags().Bool("leaks", false, "look for leaks too")
	flags := deviceflags.Add(cmd, deviceflags.Names(settings.ForChecks, "check")...)
	cmd.Flags().Lookup("stats").Hidden = true // it is refused, with the reason
	flags.AllowGPUList()
	onProgram(cmd, flags, func(s *settings.Settings) outcome.Request {
		s.Profile = false
		s.Check = cmp.Or(only, s.Check, finding.All)
		if *leaks {
			s.Check |= finding.SetOf(finding.Leak)
		}
		return outcome.Request{NeedsKernel: true}
	})
	return cmd
}
