package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/profile"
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
	pprof := cmd.Flags().String("pprof", "wavetank.pprof", "write the counts for pprof to `FILE`; empty for none")
	trace := cmd.Flags().String("trace", "wavetank.trace.json", "write dispatches and copies for Perfetto to `FILE`; empty for none")
	flags := addDeviceFlags(cmd, append(settingsFor(settings.ForDevice), "allow-no-kernels")...)
	cmd.Flags().Lookup("stats").Hidden = true // it is refused, with the reason
	onProgram(cmd, flags, func(s *settings.Settings) (conclusion, error) {
		s.Profile, s.Check = true, 0
		outputs := []outfile.File{
			{Flag: "--pprof", Path: *pprof, Kind: filekind.Profile},
			{Flag: "--trace", Path: *trace, Kind: filekind.Trace},
		}
		if err := checkOutputs(*s, outputs, cmd.Flags().Args()...); err != nil {
			return conclusion{}, err
		}
		last := conclusion{needsKernel: true, summarize: func(r results) { summarizeProfile(r, *trace != "") }}
		last.addFile(*pprof, func(r results) ([]byte, error) { return profile.Pprof(record.Profiles(r.records), r.lackWork()) })
		last.addFile(*trace, func(r results) ([]byte, error) { return profile.Trace(record.Profiles(r.records), r.lackWork()) })
		return last, nil
	})
	return cmd
}

func summarizeProfile(r results, traced bool) {
	profile.WriteSummary(os.Stderr, record.Profiles(r.records))
	for _, process := range r.records {
		if process.Profile.Dropped > 0 && traced {
			note(fmt.Sprintf("the trace has only the first %d events of %s", profile.MaxSpans, process.Program))
		}
		if process.Incomplete {
			note("the profile is incomplete, since " + process.Label() + " did not finish")
		}
	}
}
