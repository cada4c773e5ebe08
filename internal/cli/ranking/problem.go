package ranking

import (
	"context"
	"time"

	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/cli/convdriver"
	"github.com/wavetank/wavetank/internal/cli/gemmbench"
	"github.com/wavetank/wavetank/internal/kernels/convtrial"
	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/tuning"
	"github.com/wavetank/wavetank/internal/run/message"
)

// A job is a line of either client.
type job interface {
	client.Job
	problems(*Bench) ([]problem, error)
}

// A problem is a matrix product, or one pass of a convolution.
type problem struct {
	title string
	tuning.Record
	start func(context.Context) (timer, error)
}

// A timer times candidates on a problem that lies ready on the device.
type timer struct {
	time  func(rank.Choice) (time.Duration, error)
	close func()
}

type convJob struct{ *convdriver.Job }

func (j convJob) problems(b *Bench) (problems []problem, err error) {
	if j.ChoosesSolution() {
		message.Note("--solution and --search have no effect here: every candidate counts")
	}
	passes, err := j.Passes()
	if err != nil {
		return nil, err
	}
	for _, pass := range passes {
		record, err := b.record(b.conv.Describe(pass.Problem))
		if err != nil {
			return nil, err
		}
		start := func(ctx context.Context) (timer, error) {
			t, err := convtrial.Start(b.gemm.Device, b.conv, pass.Problem)
			once := func(c rank.Choice) (time.Duration, error) {
				return t.Time(ctx, conv.Solution{Index: c.Kernel, SplitK: c.SplitK}, 1)
			}
			return timer{once, t.Close}, err
		}
		problems = append(problems, problem{pass.Result, record, start})
	}
	return problems, nil
}

type gemmJob struct{ *gemmbench.Job }

func (j gemmJob) problems(b *Bench) ([]problem, error) {
	for _, text := range j.ResolveForRanking() {
		message.Note(text)
	}
	record, err := b.record(b.gemm.Work(j.Arguments))
	if err != nil {
		return nil, err
	}
	start := func(ctx context.Context) (timer, error) {
		t, err := b.gemm.Start(ctx, j.Arguments)
		once := func(c rank.Choice) (time.Duration, error) {
			return t.Time(ctx, blas.Solution{Index: c.Kernel, SplitK: c.SplitK}, 1)
		}
		return timer{once, t.Close}, err
	}
	return []problem{{"Product", record, start}}, nil
}

func (b *Bench) record(description string, err error) (tuning.Record, error) {
	if err != nil {
		return tuning.Record{}, err
	}
	return tuning.NewRecord(b.setting, description)
}
