package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
)

// Outcome is how a test ended.
type Outcome uint8

// The outcomes.
const (
	Passed Outcome = iota
	Failed
	Skipped
)

// Result is what became of a test.
type Result struct {
	Test
	Outcome Outcome
	Reason  string // unless it passed
	Kind    string // of a skip, which is the same for many
	Time    time.Duration
}

// Kinds of skip, beside the features that are lacking.
const (
	otherGPUs = "cases for other GPUs"
	noMemory  = "not enough memory"
)

// Runner runs tests, one at a time.
type Runner struct {
	trial.Rig
	FailOnMemory bool // a test that does not fit fails, and is not skipped
}

// Run gives a test an address space of its own, and leaves none of its memory in use.
func (r Runner) Run(ctx context.Context, t Test) Result {
	if t.Foreign {
		return Result{Test: t, Outcome: Skipped, Kind: otherGPUs, Reason: fmt.Sprintf("gpu_arch is %q", t.GPUs)}
	} else if lack := t.Lack(r.GPU()); lack != nil {
		return Result{Test: t, Outcome: Skipped, Kind: lack.Feature, Reason: lack.Error()}
	}
	start := time.Now()
	err := r.try(ctx, t.Arguments)
	r.Pool.EndCase()
	result := Result{Test: t, Time: time.Since(start)}
	if err != nil {
		result.Outcome, result.Reason = Failed, err.Error()
	}
	if _, short := errors.AsType[*trial.MemoryError](err); short {
		result.Kind = noMemory
		if !r.FailOnMemory {
			result.Outcome = Skipped
		}
	}
	return result
}

// CanRun reports whether a test is likely to be run, and not skipped.
func (r Runner) CanRun(t Test) bool {
	return !t.Foreign && t.Lack(r.GPU()) == nil && r.Fits(t.Arguments)
}

func (r Runner) try(ctx context.Context, args trial.Arguments) error {
	if err := r.Device.ReplaceAddressSpace(); err != nil {
		return err
	}
	t, err := r.Start(ctx, args)
	if err != nil {
		return err
	}
	defer t.Close()
	for _, s := range t.Solutions {
		err := t.Reset()
		if err == nil {
			_, err = t.Time(ctx, s, 1)
		}
		if err == nil {
			_, err = t.Check(ctx)
		}
		if _, short := errors.AsType[*trial.MemoryError](err); short {
			return err
		}
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return fmt.Errorf("solution %d (%s): %w", s.Index, s.Name, err)
		}
	}
	return nil
}
