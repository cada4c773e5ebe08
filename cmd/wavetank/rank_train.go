package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/ranking"
	"github.com/wavetank/wavetank/internal/cli/usage"
)

func newRankTrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train --output FOLDER [flags] MEASUREMENTS...",
		Short: "Fit a model to measurements",
		Long: `Fit a model for each solver in some files of 'wavetank rank measure', or in folders of them.
A fifth of the problems is held out of training, and the model is judged on those.`,
		Example: `  wavetank rank train --output models conv.csv gemm.csv
  wavetank conv --models models --from miopen.log`,
		DisableFlagsInUseLine: true,
	}
	var t ranking.Training
	cmd.Flags().StringVarP(&t.Output, "output", "o", "", "write the models to `FOLDER`")
	cmd.Flags().Uint64Var(&t.Seed, "seed", 1, "`NUMBER` that decides the first weights")
	cmd.Flags().IntVar(&t.Steps, "steps", 200, "`COUNT` of passes over the measurements")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if t.Output == "" || len(paths) == 0 || t.Steps < 1 {
			err := errors.New("name the measurements and a folder for --output, and leave --steps above 0")
			return usage.Error(cmd, err)
		}
		return t.Run(cmd.OutOrStdout(), paths)
	}
	return cmd
}
