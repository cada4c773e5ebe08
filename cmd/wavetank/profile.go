package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/run/outcome"
	"github.com/wavetank/wavetank/internal/run/settings"
)

func newProfileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile [flags] [--] PROGRAM [ARG...]",
		Short: "Run a program, and count what its kernels do",
		Long: `Run a program as 'wavetank run' does. When it ends, print each kernel's instructions, use of lanes,
traffic, coalescing, bank conflicts and occupancy. These are counts, and not a GPU's timings.

Build with -g to see them by source line in pprof.`,
		Example: `  wavetank profile ./app
  go tool pprof -list . -sample_index bank_conflicts wavetank.pprof`,
	}
	var files outcome.Profile
	cmd.Flags().StringVar(&files.Pprof, "pprof", "wavetank.pprof",
		"write the counts for pprof to `FILE`; empty for none")
	cmd.Flags().StringVar(&files.Trace, "trace", "wavetank.trace.json",
		"write dispatches and copies for Perfetto to `FILE`; empty for none")
	flags := deviceflags.Add(cmd, append(deviceflags.Names(settings.ForDevice), "allow-no-kernels")...)
	cmd.Flags().Lookup("stats").Hidden = true // it is refused, with the reason
	onProgram(cmd, flags, func(s *settings.Settings) outcome.Request {
		s.Profile = true
		s.Check = 0
		return outcome.Request{NeedsKernel: true, Profile: &files}
	})
	return cmd
}
