package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/cli/gemmbench"
	"github.com/wavetank/wavetank/internal/cli/libraries"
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
	request := client.NewRequest(cmd, gemmbench.Client, gemmbench.NewJob)
	var config libraries.Config
	flags := addLibraryFlags(cmd, &config)
	addCompilerFlag(cmd, &config.Compiler)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return request.OnDevice(args, flags, func(d *wavetank.Device) error {
			bench := gemmbench.Bench{Rig: config.Rig(d), Out: cmd.OutOrStdout()}
			return request.Each(func(j *gemmbench.Job) error { return bench.Run(cmd.Context(), j) })
		})
	}
	return cmd
}
