// Package gemmbench is 'wavetank gemm': it times and verifies matrix products with the flags and the output of
// hipBLASLt's client, hipblaslt-bench. Package trial runs and checks each product.
package gemmbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/message"
)

// A Bench runs jobs on one device.
type Bench struct {
	Rig trial.Rig
	Out io.Writer

	noticeGiven bool // that the times are the emulator's
}

// An attempt is one solution's run.
type attempt struct {
	number int
	blas.Solution
	trial.Findings
	time time.Duration
}

// Run tries the solutions that a job asks for, and prints a row for each and then for the fastest.
func (b *Bench) Run(ctx context.Context, j *Job) error {
	for _, text := range j.Resolve() {
		message.Note(text)
	}
	var winner *attempt
	var count, wrong int
	report := func(a attempt, mismatch error) {
		a.number = count
		count++
		j.print(b.Out, a, j.kernelInfo)
		if mismatch != nil {
			message.Error(fmt.Errorf("solution %d (%s) is wrong: %w", a.Index, a.Name, mismatch))
			wrong++
		} else if winner == nil || a.time < winner.time {
			winner = &a
		}
	}
	for _, split := range orZero(j.splits) {
		for _, band := range orZero(j.bands) {
			j.SplitK, j.Band = split, band
			err := b.try(ctx, j, report)
			if _, short := errors.AsType[*trial.MemoryError](err); short {
				return exit.Differs(err)
			} else if err != nil {
				return err
			}
		}
	}
	if count > 1 && winner != nil {
		fmt.Fprintln(b.Out, "Winner: ")
		j.print(b.Out, *winner, true)
	}
	if wrong > 0 {
		return exit.Differs(fmt.Errorf("%d of %d solutions are wrong", wrong, count))
	}
	return nil
}

func orZero(choices []int) []int {
	if choices == nil {
		return []int{0}
	}
	return choices
}

func (b *Bench) try(ctx context.Context, j *Job, report func(attempt, error)) error {
	t, err := b.Rig.Start(ctx, j.Arguments)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.Foreign {
		message.Note("--solution_index is that of another library's solution, " +
			"or of one that the other flags rule out, so the heuristic chooses")
	}
	if !b.noticeGiven {
		fmt.Fprintln(b.Out, client.TimingNotice(b.Rig.Device))
		b.noticeGiven = true
	}
	fmt.Fprintf(b.Out, "Is supported %d / Total solutions: %d\n", len(t.Solutions), t.Total)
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
func (j *Job) attempt(ctx context.Context, t *trial.Trial, s blas.Solution) (a attempt, mismatch error) {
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
