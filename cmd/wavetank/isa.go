package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/inspect"
	"github.com/wavetank/wavetank/internal/cli/usage"
)

func newISACommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "isa [flags] [FILE]",
		Short: "List the supported instructions, or check a program's",
		Long: `List the instructions that a GPU supports, and those that Wavetank leaves out.

With FILE, a HIP program, library, offload bundle or code object, check each of
its instructions without running any: without --gpu, for every emulated GPU that
it holds code for. The exit status is 1 if one is unsupported. The libraries that
a program loads need checks of their own.`,
		Example:               "  wavetank isa --gpu gfx950\n  wavetank isa ./app",
		Args:                  usage.AtMost(1),
		DisableFlagsInUseLine: true,
	}
	flags := deviceflags.Add(cmd, "gpu", "mfma")
	flags.DescribeDefaultGPU("each that FILE holds code for, or else " + target.Default().Name)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.Settings()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return inspect.ListInstructions(cmd.OutOrStdout(), s.WithDefaults().GPU)
		}
		return inspect.CheckInstructions(cmd.OutOrStdout(), s, args[0])
	}
	return cmd
}
