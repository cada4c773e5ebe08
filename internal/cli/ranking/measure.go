package ranking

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

	"github.com/wavetank/wavetank/internal/cli/usage"
	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/tile"
	"github.com/wavetank/wavetank/internal/kernels/tuning"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/interrupt"
	"github.com/wavetank/wavetank/internal/run/message"
	"github.com/wavetank/wavetank/internal/run/outfile"
	"github.com/wavetank/wavetank/internal/tool/progress"
)

// A Measurement holds the flags of 'wavetank rank measure'.
type Measurement struct {
	Output string
	Rounds int // of runs, for the candidates that are near the fastest
	Seed   uint64

	Random   int // how many problems to draw, in place of the lines'
	Types    []string
	MaxFlops float64
}

// Measure times every candidate for each problem, and writes the table of times.
func (b *Bench) Measure(ctx context.Context, m Measurement) error {
	if err := b.check(m); err != nil {
		return usage.Error(b.cmd, err)
	}
	table := outfile.File{Flag: "--output", Path: m.Output, Kind: filekind.Measurements}
	if err := outfile.CheckWithReports(b.settings, []outfile.File{table}, b.request.Log()); err != nil {
		return err
	}
	problems, refusal := b.choose(m) // some lines of a log may be sound though others are not
	err := m.measure(ctx, distinct(problems))
	return cmp.Or(err, refusal)
}

func (b *Bench) check(m Measurement) error {
	given := b.cmd.Flags().Changed
	switch {
	case m.Output == "":
		return errors.New("name the file for the measurements with --output")
	case m.Rounds < 1 || !(m.MaxFlops > 0) || given("random") && (m.Random < 1 || m.Random > tuning.MaxRecords):
		return fmt.Errorf("--rounds and --max-flops must be above 0, and --random from 1 to %d", tuning.MaxRecords)
	case m.Random > 0 && given("from"):
		return errors.New("give either --random or --from")
	case m.Random == 0 && (given("types") || given("max-flops")):
		return errors.New("--types and --max-flops are for --random")
	}
	return nil
}

func (b *Bench) choose(m Measurement) (problems []problem, err error) {
	if m.Random > 0 {
		return b.draw(m)
	}
	err = b.request.EachQuietly(func(j job) error {
		more, err := j.problems(b)
		problems = append(problems, more...)
		return err
	})
	return problems, err
}

// draw returns random problems, of each type in turn.
func (b *Bench) draw(m Measurement) (problems []problem, err error) {
	const maxTries = 10_000 // for one problem
	types, err := b.typesToDraw(m.Types)
	if err != nil {
		return nil, err
	}
	generator := tuning.Generator{Rand: rand.New(rand.NewPCG(m.Seed, 0))}
	line := generator.Conv
	if b.setting.Solver == tile.GEMM {
		line = generator.GEMM
	}
	for tries := 0; len(problems) < m.Random; tries++ {
		j, err := b.request.Parse(line(types[len(problems)%len(types)]))
		if err != nil {
			return nil, err
		}
		drawn, err := j.problems(b)
		if err == nil && drawn[0].Affordable(m.MaxFlops) {
			problems = append(problems, drawn[0])
			tries = 0
		} else if tries == maxTries {
			return nil, errors.Join(errors.New("no random problem is left by the flags and by --max-flops"), err)
		}
	}
	return problems, nil
}

// typesToDraw returns those that were asked for, or else all that the solver has on this GPU.
func (b *Bench) typesToDraw(asked []string) ([]string, error) {
	known := []string{"f32", "f16", "bf16"}
	if b.setting.Solver == tile.GEMM {
		known = slices.DeleteFunc(append(known, "f64", "i8", "fp8"), func(precision string) bool {
			_, err := tile.FamilyOf(tile.GEMM, b.setting.GPU, precision, precision)
			return err != nil
		})
	}
	if len(asked) == 0 {
		return known, nil
	}
	for _, name := range asked {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("--types: %q is none of %s", name, strings.Join(known, ", "))
		}
	}
	return asked, nil
}

// distinct keeps the first of the problems that give the kernels the same work.
func distinct(problems []problem) []problem {
	seen := map[tile.Work]bool{}
	return slices.DeleteFunc(problems, func(p problem) bool {
		repeated := seen[p.Work]
		seen[p.Work] = true
		return repeated
	})
}

// measure times each problem. Whatever stops it, what has been measured is kept.
func (m Measurement) measure(ctx context.Context, problems []problem) (err error) {
	ctx, stop := interrupt.Context(ctx)
	defer stop()
	var records []tuning.Record
	meter := progress.NewMeter(os.Stderr, len(problems), "problems")
	random := rand.New(rand.NewPCG(m.Seed, 1))
	for i, p := range problems {
		if cause := context.Cause(ctx); cause != nil {
			err = cause
			break
		}
		failure := p.measure(ctx, m.Rounds, random, func() { meter.Show(i) })
		if failure == nil {
			records = append(records, p.Record)
			continue
		}
		err = exit.Differs(nil)
		if ctx.Err() == nil {
			meter.Clear()
			message.Error(fmt.Errorf("%v is left out: %w", p.Work, failure))
		}
	}
	meter.Clear()
	if records == nil {
		return err
	}
	if err := atomicfile.Write(m.Output, tuning.Format(records)); err != nil {
		return err
	}
	message.Note(fmt.Sprintf("%s has the emulator's times for %d of %d problems", m.Output, len(records), len(problems)))
	return err
}

// measure fills in the problem's record. It calls showProgress before each run.
func (p *problem) measure(ctx context.Context, rounds int, random *rand.Rand, showProgress func()) error {
	t, err := p.start(ctx)
	if err != nil {
		return err
	}
	defer t.close()
	return p.Measure(rounds, random, func(c rank.Choice) (time.Duration, error) {
		showProgress()
		return t.time(c)
	})
}
