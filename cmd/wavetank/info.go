package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/inspect"
	"github.com/wavetank/wavetank/internal/cli/usage"
)

func newInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info [flags] [FILE]",
		Short: "Describe the emulated GPU, the host, and a program's GPU code",
		Long: `Describe the device that 'wavetank run' would emulate with the same flags and
variables, the host, and the GPUs to choose from.

With FILE, a HIP program, library, offload bundle or code object, list the code
that it holds, and check the code that suits the device.`,
		Example:               "  wavetank info --gpu mi300x\n  wavetank info ./app",
		Args:                  usage.AtMost(1),
		DisableFlagsInUseLine: true,
	}
	flags := deviceflags.Add(cmd, "gpu", "gpus", "cus", "memory", "threads", "engine", "mfma")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.Settings()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return inspect.Installation(cmd.OutOrStdout(), s)
		}
		return inspect.File(cmd.OutOrStdout(), s, args[0])
	}
	return cmd
}
