package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
)

func newGEMMCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gemm [flags]",
		Short: "Time and verify a matrix product, with hipblaslt-bench's flags",
		Long: `Compute D = act(alpha * op(A) * op(B) + beta * C + bias) with kernels on the emulated GPU.
A line that hipBLASLt has logged can be pasted as it is. Times are the emulator's, and not a GPU's.

The exit status is 1 if a check or an allocation failed, and 125 if a flag cannot be honoured.`,
		Example: `  wavetank gemm --gpu gfx942 -r f32_r -m 513 -n 513 -k 513 --algo_method all --requested_solution 100 -v
  wavetank gemm --gpu gfx942 --from hipblaslt.log -v -i 1 -j 0`,
		DisableFlagsInUseLine: true,
		DisableFlagParsing:    true,
	}
	var library libraryFlags
	o := newOrder(cmd, benchClient, newGEMMJob)
	library.add(cmd)
	library.addCompiler(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return o.onDevice(args, library.device, func(d *wavetank.Device) error {
			b := gemmBench{rig: library.rig(d), out: cmd.OutOrStdout()}
			return o.each(func(j *gemmJob) error { return b.run(cmd.Context(), j) })
		})
	}
	return cmd
}

type gemmBench struct {
	rig      trial.Rig
	out      io.Writer
	labelled bool
}

// An attempt is one solution's run.
type attempt struct {
	number int
	blas.Solution
	trial.Findings
	time time.Duration
}

func (b *gemmBench) run(ctx context.Context, j *gemmJob) error {
	for _, text := range j.complete() {
		note(text)
	}
	var winner *attempt
	var count, wrong int
	for _, j.SplitK = range orZero(j.splits) {
		for _, j.Band = range orZero(j.bands) {
			err := b.try(ctx, j, func(a attempt, mismatch error) {
				a.number, count = count, count+1
				if j.print(b.out, a, j.kernelInfo); mismatch != nil {
					complain(fmt.Errorf("solution %d (%s) is wrong: %w", a.Index, a.Name, mismatch))
					wrong++
				} else if winner == nil || a.time < winner.time {
					winner = &a
				}
			})
			if _, short := errors.AsType[*trial.MemoryError](err); short {
				return exitWith(statusDiffers, err)
			} else if err != nil {
				return err
			}
		}
	}
	if count > 1 && winner != nil {
		fmt.Fprintln(b.out, "Winner: ")
		j.print(b.out, *winner, true)
	}
	if wrong > 0 {
		return exitWith(statusDiffers, fmt.Errorf("%d of %d solutions are wrong", wrong, count))
	}
	return nil
}

func orZero(choices []int) []int {
	if choices == nil {
		return []int{0}
	}
	return choices
}

func (b *gemmBench) try(ctx context.Context, j *gemmJob, report func(attempt, error)) error {
	t, err := b.rig.Start(ctx, j.Arguments)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.Foreign {
		note("--solution_index is that of another library's solution, or of one that the other flags rule out, so the heuristic chooses")
	}
	if !b.labelled {
		fmt.Fprintln(b.out, emulatorTime(b.rig.Device))
		b.labelled = true
	}
	fmt.Fprintf(b.out, "Is supported %d / Total solutions: %d\n", len(t.Solutions), t.Total)
	for _, s := range t.Solutions {
		a, err := j.attempt(ctx, t, s)
		if _, wrong := errors.AsType[*trial.MismatchError](err); err != nil && !wrong {
			return err
		}
		report(a, err)
	}
	return nil
}

// attempt checks the first run, which is the only one if no more are asked for.
func (j *gemmJob) attempt(ctx context.Context, t *trial.Trial, s blas.Solution) (a attempt, mismatch error) {
	a.Solution = s
	err := t.Reset()
	if err == nil {
		a.time, err = t.Time(ctx, s, 1)
	}
	if err == nil && j.verify {
		a.Findings, mismatch = t.Check(ctx)
	}
	if err == nil && j.cold > 0 {
		_, err = t.Time(ctx, s, j.cold-1)
	}
	first := 1 - min(j.cold, 1) // how many of the timed runs have been
	if rest := j.timed - first; err == nil && rest > 0 {
		var mean time.Duration
		mean, err = t.Time(ctx, s, rest)
		a.time = (a.time*time.Duration(first) + mean*time.Duration(rest)) / time.Duration(j.timed)
	}
	return a, cmp.Or(err, mismatch)
}
