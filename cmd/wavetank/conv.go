package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/cli/convdriver"
	"github.com/wavetank/wavetank/internal/cli/libraries"
)

func newConvCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "conv [conv|convfp16|convbfp16] [flags]",
		Aliases: []string{"convfp16", "convbfp16"},
		Short:   "Verify and time a convolution, with MIOpenDriver's flags",
		Long: `Compute a convolution and its gradients with kernels on the emulated GPU, and check them against the host.
A line that MIOpen has logged can be pasted as it is. Times are the emulator's, and not a GPU's.

The exit status is 1 if a check or an allocation failed, and 125 if a shape or a flag cannot be honoured.`,
		Example: `  wavetank conv convfp16 -n 1 -c 64 -H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 -t 1
  wavetank conv --gpu gfx942 --from miopen.log -t 0`,
		DisableFlagsInUseLine: true,
		DisableFlagParsing:    true,
	}
	request := client.NewRequest(cmd, convdriver.Client, convdriver.NewJob)
	var config libraries.Config
	flags := addLibraryFlags(cmd, &config)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.CalledAs() != cmd.Name() {
			args = slices.Insert(args, 0, convdriver.OperationFlag(cmd.CalledAs()))
		}
		return request.OnDevice(args, flags, func(d *wavetank.Device) error {
			driver := convdriver.Driver{Device: d, Library: config.Conv(d), Out: cmd.OutOrStdout()}
			return request.Each(func(j *convdriver.Job) error { return driver.Run(cmd.Context(), j) })
		})
	}
	return cmd
}
