package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/ranking"
)

func newRankMeasureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "measure conv|gemm --output FILE [flags]",
		Short: "Time every candidate for some problems",
		Long: `Time every candidate on the emulator, for one line of 'wavetank conv' or 'wavetank gemm', ` +
			`for those of a log, or
for random ones. Candidates take turns, and the best of each one's runs counts. Keep the machine otherwise idle.`,
		Example: `  wavetank rank measure conv --gpu gfx942 --random 200 --output conv.csv
  wavetank rank measure gemm --gpu gfx942 --from hipblaslt.log --output gemm.csv`,
	}
	var m ranking.Measurement
	flags := cmd.Flags()
	flags.StringVar(&m.Output, "output", "", "write the table to `FILE`")
	flags.IntVar(&m.Rounds, "rounds", 30, "`COUNT` of runs for the candidates that are near the fastest")
	flags.IntVar(&m.Random, "random", 0, "draw `N` problems")
	flags.Uint64Var(&m.Seed, "seed", 1, "`NUMBER` that decides those, and the order of turns")
	flags.StringSliceVar(&m.Types, "types", nil, "`NAMES` of the types to draw, such as f32,bf16 (default: all)")
	flags.Float64Var(&m.MaxFlops, "max-flops", 1e8, "draw none with more operations than `N`")
	onLines(cmd, func(b *ranking.Bench) error { return b.Measure(cmd.Context(), m) })
	return cmd
}
