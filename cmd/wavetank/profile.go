package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/filekind"
	"github.com/wavetank/wavetank/internal/outfile"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/settings"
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
	flags := addDeviceFlags(cmd, settingsFor(settings.ForDevice)...)
	cmd.Flags().Lookup("stats").Hidden = true // it is refused, with the reason
	onProgram(cmd, flags, func(s *settings.Settings) (conclusion, error) {
		s.Profile, s.Check = true, 0
		outputs := []outfile.File{
			{Flag: "--pprof", Path: *pprof, Kind: filekind.Profile},
			{Flag: "--trace", Path: *trace, Kind: filekind.Trace},
		}
		if err := checkOutputs(*s, outputs, cmd.Flags().Args()...); err != nil {
			return nil, err
		}
		return func(records []record.Record) error {
			profile.WriteSummary(os.Stderr, records)
			for _, r := range records {
				if r.Profile.Dropped > 0 && *trace != "" {
					note(fmt.Sprintf("the trace has only the first %d events of %s", profile.MaxSpans, r.Program))
				}
			}
			return errors.Join(
				writeReport(*pprof, func(string) ([]byte, error) { return profile.Pprof(records) }),
				writeReport(*trace, func(string) ([]byte, error) { return profile.Trace(records) }))
		}, nil
	})
	return cmd
}
