package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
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
	cmd.Flags().Func("only", "comma-separated `KINDS` to look for (default: all, which leaves out leak)", func(text string) error {
		more, err := finding.ParseKinds(text)
		only |= more
		return err
	})
	leaks := cmd.Flags().Bool("leaks", false, "look for leaks too")
	flags := addDeviceFlags(cmd, settingsFor(settings.ForChecks, "check")...)
	cmd.Flags().Lookup("stats").Hidden = true // it is refused, with the reason
	flags.allowGPUList(cmd)
	onProgram(cmd, flags, func(s *settings.Settings) (conclusion, error) {
		if s.Check, s.Profile = cmp.Or(only, s.Check, finding.All), false; *leaks {
			s.Check |= finding.SetOf(finding.Leak)
		}
		return conclusion{needsKernel: true}, nil
	})
	return cmd
}

// prepareChecks finds what is wrong with their settings before a long run, and lets the program change its folder.
func prepareChecks(s *settings.Settings) (err error) {
	if err := s.CheckTools(); err != nil || s.Check == 0 {
		return err
	}
	if _, err := finding.ReadSuppressions(s.Suppressions); err != nil || s.Suppressions == "" {
		return err
	}
	if s.Suppressions != os.DevNull && atomicfile.IsStream(s.Suppressions) {
		return fmt.Errorf("the suppressions are read more than once, so %s will not do: name a file", s.Suppressions)
	}
	s.Suppressions, err = filepath.Abs(s.Suppressions)
	return err
}
