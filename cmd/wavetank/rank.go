package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/host/textfile"
	"github.com/wavetank/wavetank/internal/kernels/convtrial"
	"github.com/wavetank/wavetank/internal/kernels/rank"
	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
	"github.com/wavetank/wavetank/internal/kernels/tile"
	"github.com/wavetank/wavetank/internal/kernels/tuning"
	"github.com/wavetank/wavetank/internal/run/settings"
)

func newRankCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rank",
		Short:   "Show, measure and train the choice among kernels",
		Long:    "The libraries choose their kernels with learned models. These predict emulator time, and not a real GPU's.",
		Example: "  wavetank rank show gemm -r f32_r -m 64 -n 64 -k 4096",
		Args:    atMost(0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRankShowCommand(), newRankMeasureCommand(), newRankTrainCommand())
	return cmd
}

// A subject is one problem of a line.
type subject struct {
	title string
	tuning.Record
	start func(context.Context) (stopwatch, error)
}

// A stopwatch times candidates on a problem that lies ready on the device.
type stopwatch struct {
	time  func(rank.Choice) (time.Duration, error)
	close func()
}

// A bench has both libraries on one device.
type bench struct {
	tuning.Setting
	settings settings.Settings
	gemm     trial.Rig
	conv     *conv.Library
}

// A rankedJob is one whose problems have candidates.
type rankedJob interface {
	job
	subjects(*bench) ([]subject, error)
}

func (j *convJob) subjects(b *bench) (subjects []subject, err error) {
	if j.solution != newConvJob().solution || j.search != 0 {
		note("--solution and --search have no effect here: every candidate counts")
	}
	passes, err := j.passes()
	for i := 0; err == nil && i < len(passes); i++ {
		p := passes[i]
		s := subject{title: p.result, start: func(ctx context.Context) (stopwatch, error) {
			t, err := convtrial.Start(b.gemm.Device, b.conv, p.Problem)
			return stopwatch{func(c rank.Choice) (time.Duration, error) {
				return t.Time(ctx, conv.Solution{Index: c.Kernel, SplitK: c.SplitK}, 1)
			}, t.Close}, err
		}}
		s.Record, err = b.record(b.conv.Describe(p.Problem))
		subjects = append(subjects, s)
	}
	return subjects, err
}

func (j *gemmJob) subjects(b *bench) ([]subject, error) {
	j.Method, j.given["requested_solution"], j.verify = trial.All, false, false
	for _, text := range j.complete() {
		note(text)
	}
	if j.splits != nil || j.bands != nil || j.Workspace != 0 {
		note("--splitk, --wgm and --workspace have no effect here: every candidate counts")
	}
	record, err := b.record(b.gemm.Work(j.Arguments))
	return []subject{{"Product", record, func(ctx context.Context) (stopwatch, error) {
		t, err := b.gemm.Start(ctx, j.Arguments)
		return stopwatch{func(c rank.Choice) (time.Duration, error) {
			return t.Time(ctx, blas.Solution{Index: c.Kernel, SplitK: c.SplitK}, 1)
		}, t.Close}, err
	}}}, err
}

func (b *bench) record(description string, err error) (tuning.Record, error) {
	if err != nil {
		return tuning.Record{}, err
	}
	return tuning.NewRecord(b.Setting, description)
}

// onLines makes a command take a line of either solver. Its arguments tell which, and so what flags there are.
func onLines(cmd *cobra.Command, library *libraryFlags, run func(*order[rankedJob], *bench) error) {
	cmd.DisableFlagParsing, cmd.DisableFlagsInUseLine = true, true
	library.add(cmd)
	library.addCompiler(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		solver, args := solverOf(cmd, args)
		var o *order[rankedJob]
		switch {
		case solver == tile.Conv:
			o = newOrder(cmd, driverClient, func() rankedJob { return newConvJob() })
		case solver == tile.GEMM:
			o = newOrder(cmd, benchClient, func() rankedJob { return newGEMMJob() })
		case slices.Contains(args, "--help") || slices.Contains(args, "-h"):
			return cmd.Help()
		default:
			return usageError(cmd, errors.New("start with conv or gemm, or paste a line of MIOpenDriver or hipblaslt-bench"))
		}
		return o.onDevice(args, library.device, func(d *wavetank.Device) error {
			s, err := library.device.settings()
			if err != nil {
				return err
			}
			b := &bench{settings: s, gemm: library.rig(d), conv: library.conv(d)}
			b.Setting = tuning.Setting{Solver: solver, GPU: b.gemm.GPU(), CUs: d.CUs(), Threads: s.WithDefaults().Threads}
			return run(o, b)
		})
	}
}

// solverOf finds the first word that tells, and returns the arguments without it if it is ours.
func solverOf(cmd *cobra.Command, args []string) (tile.Solver, []string) {
	for i, arg := range args {
		arg = textfile.Plain(arg)
		switch {
		case i > 0 && takesValue(cmd.Flags(), args[i-1]):
		case arg == string(tile.GEMM) || arg == string(tile.Conv):
			return tile.Solver(arg), slices.Delete(args, i, i+1)
		case strings.HasPrefix(arg, "conv") || strings.Contains(arg, driverClient.name):
			return tile.Conv, args
		case strings.Contains(arg, benchClient.name):
			return tile.GEMM, args
		}
	}
	return "", args
}
