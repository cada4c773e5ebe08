package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/tile"
	"github.com/wavetank/wavetank/internal/kernels/tuning"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/tool/progress"
)

func newRankTrainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train --output FOLDER [flags] MEASUREMENTS...",
		Short: "Fit a model to measurements",
		Long: `Fit a model for each solver in some files of 'wavetank rank measure', or in folders of them.
A fifth of the problems is held out of training, and the model is judged on those.`,
		Example:               "  wavetank rank train --output models conv.csv gemm.csv\n  wavetank conv --models models --from miopen.log",
		DisableFlagsInUseLine: true,
	}
	out := cmd.Flags().StringP("output", "o", "", "write the models to `FOLDER`")
	seed := cmd.Flags().Uint64("seed", 1, "`NUMBER` that decides the first weights")
	steps := cmd.Flags().Int("steps", 200, "`COUNT` of passes over the measurements")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *out == "" || len(paths) == 0 || *steps < 1 {
			return usageError(cmd, errors.New("name the measurements and a folder for --output, and leave --steps above 0"))
		}
		records, err := tuning.Read(paths...)
		if err != nil {
			return err
		}
		groups := tuning.BySolver(records)
		solvers := slices.Sorted(maps.Keys(groups))
		if err := prepareModelFolder(*out, solvers, paths); err != nil {
			return err
		}
		for _, solver := range solvers {
			meter := progress.NewMeter(os.Stderr, *steps, fmt.Sprint("steps for ", solver))
			model, err := tuning.Fit(groups[solver], *seed, *steps, meter.Show)
			if meter.Clear(); err == nil {
				err = model.Save(*out)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", solver, err)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %v\n", solver, tuning.Judge(groups[solver], tile.NewRanker(*out)))
		}
		return nil
	}
	return cmd
}

func prepareModelFolder(dir string, solvers []tile.Solver, inputs []string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("--output takes the name of a folder to write to: %w", err)
	}
	var outputs []outfile.File
	for _, solver := range solvers {
		for _, path := range rank.Paths(dir, string(solver)) {
			outputs = append(outputs, outfile.File{Flag: "--output", Path: path, Kind: filekind.Model})
		}
	}
	return outfile.Check(outputs, inputs...)
}
