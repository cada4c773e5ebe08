package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/finding"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/settings"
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

Build with -g to see source lines. The exit status is 66 if anything is found, and otherwise as for run.`,
		Example: `  wavetank check ./app
  wavetank check --only out-of-bounds,use-after-free ctest -j 4
  wavetank check --leaks --suppressions known.txt --report findings.sarif ./app`,
	}
	var only finding.Kinds
	cmd.Flags().Func("only", "comma-separated `KINDS` to look for (default: all, which leaves out leak)", func(text string) (err error) {
		only, err = finding.ParseKinds(text)
		return err
	})
	leaks := cmd.Flags().Bool("leaks", false, "look for leaks too")
	flags := addDeviceFlags(cmd, settingsFor(settings.ForChecks, "check", "stats")...)
	flags.allowGPUList(cmd)
	onProgram(cmd, flags, func(s *settings.Settings) (conclusion, error) {
		if s.Check, s.Profile = cmp.Or(only, s.Check, finding.All), false; *leaks {
			s.Check |= finding.SetOf(finding.Leak)
		}
		return nil, nil
	})
	return cmd
}

// prepareChecks finds what is wrong with their settings before a long run, and lets the program change its folder.
func prepareChecks(s *settings.Settings) (err error) {
	if err := s.CheckTools(); err != nil || s.Check == 0 {
		return err
	}
	if s.Suppressions != "" {
		if _, err = finding.ReadSuppressions(s.Suppressions); err == nil {
			s.Suppressions, err = filepath.Abs(s.Suppressions)
		}
	}
	if s.Report != "" && err == nil {
		err = checkOutput(s.Report, s.Suppressions)
	}
	return err
}

// reportFindings prints those of all processes, and reports whether there are any.
func reportFindings(records []record.Record, report string) (found bool, err error) {
	var all []finding.Finding
	for _, r := range records {
		for _, f := range r.Findings {
			f.Program = r.Program
			all = append(all, f)
		}
	}
	if all = finding.Merge(all); len(records) == 0 {
		note("nothing was checked, since no process used the GPU")
	} else if len(all) > 0 || record.Merge(records).Status() == 0 { // a fault is not nothing
		fmt.Fprintln(os.Stderr, finding.Text(all))
	}
	return len(all) > 0, writeReport(report, func(name string) ([]byte, error) { return finding.Format(name, all) })
}
