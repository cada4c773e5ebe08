// Package ranking is 'wavetank rank': it shows how the libraries rank the candidate kernels for a problem, measures
// those candidates, and trains models on the measurements.
//
// Problems come as lines of 'wavetank conv' or 'wavetank gemm'. The ranking itself is in package tile, and package
// tuning has the measurements' format and the training.
package ranking

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/cli/convdriver"
	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/gemmbench"
	"github.com/wavetank/wavetank/internal/cli/libraries"
	"github.com/wavetank/wavetank/internal/cli/usage"
	"github.com/wavetank/wavetank/internal/host/textfile"
	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
	"github.com/wavetank/wavetank/internal/kernels/tile"
	"github.com/wavetank/wavetank/internal/kernels/tuning"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// A Bench has the lines that a command was given, and both libraries on one device.
type Bench struct {
	cmd      *cobra.Command
	request  *client.Request[job]
	settings settings.Settings
	config   libraries.Config
	setting  tuning.Setting // that measurements record
	gemm     trial.Rig
	conv     *conv.Library
}

// OnLines parses the arguments of a command that takes the lines of either client, and calls work with a bench.
// The arguments tell which client it is, and so what flags there are. Parsing them fills in config.
func OnLines(
	cmd *cobra.Command, args []string, flags *deviceflags.Flags, config *libraries.Config, work func(*Bench) error,
) error {
	solver, args := solverOf(cmd, args)
	var request *client.Request[job]
	switch {
	case solver == tile.Conv:
		request = client.NewRequest(cmd, convdriver.Client, func() job { return convJob{convdriver.NewJob()} })
	case solver == tile.GEMM:
		request = client.NewRequest(cmd, gemmbench.Client, func() job { return gemmJob{gemmbench.NewJob()} })
	case slices.Contains(args, "--help") || slices.Contains(args, "-h"):
		return cmd.Help()
	default:
		return usage.Error(cmd, errNoSolver)
	}
	return request.OnDevice(args, flags, func(d *wavetank.Device) error {
		s, err := flags.Settings()
		if err != nil {
			return err
		}
		b := &Bench{cmd: cmd, request: request, settings: s, config: *config, gemm: config.Rig(d), conv: config.Conv(d)}
		b.setting = tuning.Setting{Solver: solver, GPU: b.gemm.GPU(), CUs: d.CUs(), Threads: s.WithDefaults().Threads}
		return work(b)
	})
}

var errNoSolver = errors.New("start with conv or gemm, or paste a line of MIOpenDriver or hipblaslt-bench")

// solverOf finds the first word that tells, and returns the arguments without it if it is ours.
func solverOf(cmd *cobra.Command, args []string) (tile.Solver, []string) {
	for i, arg := range args {
		arg = textfile.Plain(arg)
		switch {
		case i > 0 && client.TakesValue(cmd.Flags(), args[i-1]):
		case arg == string(tile.GEMM) || arg == string(tile.Conv):
			return tile.Solver(arg), slices.Delete(args, i, i+1)
		case strings.HasPrefix(arg, "conv") || strings.Contains(arg, convdriver.Client.Name):
			return tile.Conv, args
		case strings.Contains(arg, gemmbench.Client.Name):
			return tile.GEMM, args
		}
	}
	return "", args
}
