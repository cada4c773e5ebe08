package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/libraries"
	"github.com/wavetank/wavetank/internal/cli/ranking"
	"github.com/wavetank/wavetank/internal/cli/usage"
)

func newRankCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rank",
		Short: "Show, measure and train the choice among kernels",
		Long: "The libraries choose their kernels with learned models. " +
			"These predict emulator time, and not a real GPU's.",
		Example: "  wavetank rank show gemm -r f32_r -m 64 -n 64 -k 4096",
		Args:    usage.AtMost(0),
		RunE:    showHelp,
	}
	cmd.AddCommand(newRankShowCommand(), newRankMeasureCommand(), newRankTrainCommand())
	return cmd
}

// onLines makes a command take the lines of 'wavetank conv' or 'wavetank gemm'.
func onLines(cmd *cobra.Command, work func(*ranking.Bench) error) {
	cmd.DisableFlagParsing = true
	cmd.DisableFlagsInUseLine = true
	var config libraries.Config
	flags := addLibraryFlags(cmd, &config)
	addCompilerFlag(cmd, &config.Compiler)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return ranking.OnLines(cmd, args, flags, &config, work) }
}
