package ranking

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/tile"
	"github.com/wavetank/wavetank/internal/kernels/tuning"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/tool/progress"
)

// A Training holds the flags of 'wavetank rank train'.
type Training struct {
	Output string // the folder for the models
	Seed   uint64
	Steps  int
}

// Run fits a model for each solver in some files or folders of measurements, and prints how well each does.
func (t Training) Run(w io.Writer, paths []string) error {
	records, err := tuning.Read(paths...)
	if err != nil {
		return err
	}
	groups := tuning.BySolver(records)
	solvers := slices.Sorted(maps.Keys(groups))
	if err := prepareModelFolder(t.Output, solvers, paths); err != nil {
		return err
	}
	for _, solver := range solvers {
		if err := t.fit(solver, groups[solver]); err != nil {
			return fmt.Errorf("%s: %w", solver, err)
		}
		fmt.Fprintf(w, "%s: %v\n", solver, tuning.Judge(groups[solver], tile.NewRanker(t.Output)))
	}
	return nil
}

func (t Training) fit(solver tile.Solver, records []tuning.Record) error {
	meter := progress.NewMeter(os.Stderr, t.Steps, fmt.Sprint("steps for ", solver))
	model, err := tuning.Fit(records, t.Seed, t.Steps, meter.Show)
	meter.Clear()
	if err != nil {
		return err
	}
	return model.Save(t.Output)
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
