package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/tile"
	"github.com/wavetank/wavetank/internal/kernels/tuning"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/tool/progress"
)

type measureOptions struct {
	out            string
	random, rounds int
	seed           uint64
	precisions     []string
	maxFlops       float64
	library        libraryFlags
}

func newRankMeasureCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "measure conv|gemm --output FILE [flags]",
		Short: "Time every candidate for some problems",
		Long: `Time every candidate on the emulator, for one line of 'wavetank conv' or 'wavetank gemm', for those of a log, or
for random ones. Candidates take turns, and the best of each one's runs counts. Keep the machine otherwise idle.`,
		Example: `  wavetank rank measure conv --gpu gfx942 --random 200 --output conv.csv
  wavetank rank measure gemm --gpu gfx942 --from hipblaslt.log --output gemm.csv`,
	}
	var m measureOptions
	flags := cmd.Flags()
	flags.StringVar(&m.out, "output", "", "write the table to `FILE`")
	flags.IntVar(&m.rounds, "rounds", 30, "`COUNT` of runs for the candidates that are near the fastest")
	flags.IntVar(&m.random, "random", 0, "draw `N` problems")
	flags.Uint64Var(&m.seed, "seed", 1, "`NUMBER` that decides those, and the order of turns")
	flags.StringSliceVar(&m.precisions, "types", nil, "`NAMES` of the types to draw, such as f32,bf16 (default: all)")
	flags.Float64Var(&m.maxFlops, "max-flops", 1e8, "draw none with more operations than `N`")
	onLines(cmd, &m.library, func(o *order[rankedJob], b *bench) error {
		if err := m.check(o); err != nil {
			return usageError(cmd, err)
		}
		table := outfile.File{Flag: "--output", Path: m.out, Kind: filekind.Measurements}
		err := checkOutputs(b.settings, []outfile.File{table}, o.from)
		if err != nil {
			return err
		}
		var subjects []subject
		if m.random > 0 {
			subjects, err = m.draw(o, b)
		} else {
			o.quiet = true
			err = o.each(func(j rankedJob) error {
				more, err := j.subjects(b)
				if err == nil {
					subjects = append(subjects, more...)
				}
				return err
			})
		}
		return cmp.Or(m.measure(cmd.Context(), subjects), err)
	})
	return cmd
}

func (m *measureOptions) check(o *order[rankedJob]) error {
	switch flags := o.cmd.Flags(); {
	case m.out == "":
		return errors.New("name the file for the measurements with --output")
	case m.rounds < 1 || !(m.maxFlops > 0) || flags.Changed("random") && (m.random < 1 || m.random > tuning.MaxRecords):
		return fmt.Errorf("--rounds and --max-flops must be above 0, and --random from 1 to %d", tuning.MaxRecords)
	case m.random > 0 && o.commands != nil:
		return errors.New("give either --random or --from")
	case m.random == 0 && (flags.Changed("types") || flags.Changed("max-flops")):
		return errors.New("--types and --max-flops are for --random")
	}
	return nil
}

// draw returns random problems, of each type in turn.
func (m *measureOptions) draw(o *order[rankedJob], b *bench) (subjects []subject, err error) {
	const patience = 10_000 // draws for one problem
	generator := tuning.Generator{Rand: rand.New(rand.NewPCG(m.seed, 0))}
	line, known := generator.Conv, []string{"f32", "f16", "bf16"}
	if b.Solver == tile.GEMM {
		line, known = generator.GEMM, slices.DeleteFunc(append(known, "f64", "i8", "fp8"), func(precision string) bool {
			_, err := tile.FamilyOf(b.Solver, b.GPU, precision, precision)
			return err != nil
		})
	}
	if len(m.precisions) == 0 {
		m.precisions = known
	}
	if i := slices.IndexFunc(m.precisions, func(p string) bool { return !slices.Contains(known, p) }); i >= 0 {
		return nil, fmt.Errorf("--types: %q is none of %s", m.precisions[i], strings.Join(known, ", "))
	}
	for tries := 0; len(subjects) < m.random; tries++ {
		j, err := o.parse(line(m.precisions[len(subjects)%len(m.precisions)]))
		if err != nil {
			return nil, err
		}
		drawn, err := j.subjects(b)
		if err == nil && drawn[0].Affordable(m.maxFlops) {
			subjects, tries = append(subjects, drawn[0]), 0
		} else if tries == patience {
			return nil, errors.Join(errors.New("no random problem is left by the flags and by --max-flops"), err)
		}
	}
	return subjects, nil
}

// measure times each distinct problem. Whatever stops it, what has been measured is kept.
func (m *measureOptions) measure(ctx context.Context, subjects []subject) (err error) {
	ctx, stop := untilStopped(ctx)
	defer stop()
	seen := map[tile.Work]bool{}
	subjects = slices.DeleteFunc(subjects, func(s subject) bool {
		repeated := seen[s.Work]
		seen[s.Work] = true
		return repeated
	})
	var records []tuning.Record
	meter, random := progress.NewMeter(os.Stderr, len(subjects), "problems"), rand.New(rand.NewPCG(m.seed, 1))
	for i, s := range subjects {
		var watch stopwatch
		failure := context.Cause(ctx)
		if failure != nil {
			err = failure
			break
		}
		if watch, failure = s.start(ctx); failure == nil {
			failure = s.Measure(m.rounds, random, func(c rank.Choice) (time.Duration, error) {
				meter.Show(i)
				return watch.time(c)
			})
			watch.close()
		}
		if failure == nil {
			records = append(records, s.Record)
		} else if err = errDiffers; ctx.Err() == nil {
			meter.Clear()
			complain(fmt.Errorf("%v is left out: %w", s.Work, failure))
		}
	}
	if meter.Clear(); records == nil {
		return err
	}
	if err := atomicfile.Write(m.out, tuning.Format(records)); err != nil {
		return err
	}
	note(fmt.Sprintf("%s has the emulator's times for %d of %d problems", m.out, len(records), len(subjects)))
	return err
}
