package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/launch"
	"github.com/wavetank/wavetank/internal/cli/usage"
	"github.com/wavetank/wavetank/internal/format/npy"
	"github.com/wavetank/wavetank/internal/run/settings"
)

func newLaunchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "launch [flags] FILE [KERNEL] [-- OPTION...]",
		Short: "Run one kernel, from source or a code object",
		Long: `Run one kernel of a source file, a code object, a bundle or a HIP program.
KERNEL may be left out if there is only one. Each OPTION goes to the compiler.

Give one --arg for each parameter, in order:
  5, f32:1.5            a number; its type is needed if the kernel does not tell
  in:FILE               a buffer, from a .npy file, a .csv or .txt file, or raw bytes
  in:TYPE:FILE          the same, converted to a type
  out:TYPE:SHAPE[:FILE] a buffer of zeros, such as out:f32:32x32:c.npy
  bytes:FILE            a structure, by value
  local:SIZE, null      LDS for an OpenCL parameter; the null pointer
The types are ` + npy.TypeNames() + `.

The exit status is 1 if a result is not as expected, 66 if the kernel faulted,
124 if it ran past --timeout, and 125 if it could not be run.`,
		Example: `  wavetank launch saxpy.hip --grid 4 --block 256 --arg 1024 --arg 2.5 \
      --arg in:x.npy --arg in:y.npy --save 4:result.npy --expect 4:want.npy`,
		DisableFlagsInUseLine: true,
	}
	var o launch.Options
	flags := cmd.Flags()
	flags.Func("grid", "workgroups, as `X[,Y[,Z]]` (default: 1)", parseInto(&o.Shape.Grid, launch.ParseDim))
	flags.Func("block", "work-items of a workgroup, as `X[,Y[,Z]]` (default: 1)",
		parseInto(&o.Shape.Block, launch.ParseDim))
	flags.Func("shared", "`SIZE` of dynamic shared memory", func(text string) error {
		size, err := settings.ParseSize(text)
		o.Shape.SharedBytes = int(min(size, settings.TiB))
		return err
	})
	flags.StringArrayVar(&o.Args, "arg", nil, "the next `ARGUMENT`")
	flags.StringArrayVar(&o.Results.Save, "save", nil,
		"write the buffer of argument N to a .npy, .csv, .txt or raw file, "+
			"as `N:FILE`; N may be left out for the only out:")
	flags.StringArrayVar(&o.Results.Expect, "expect", nil, "compare the buffer of argument N with a file, as `N:FILE`")
	flags.Func("atol", "the absolute `TOLERANCE` of --expect (default: in scale with the expected values)",
		parseInto(&o.Results.Absolute, launch.ParseTolerance))
	flags.Func("rtol", "the relative `TOLERANCE` of --expect (default: by type, and 0 for integers)",
		parseInto(&o.Results.Relative, launch.ParseTolerance))
	addCompilerFlag(cmd, &o.Build.Compiler)
	deviceFlags := deviceflags.AddInProcess(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args, o.Build.Options = splitAtDash(cmd, args)
		if len(args) == 0 {
			err := errors.New("name the file that holds the kernel, as in 'wavetank launch saxpy.hip'")
			return usage.Error(cmd, err)
		}
		if err := usage.AtMost(2)(cmd, args); err != nil {
			return err
		}
		o.File = args[0]
		if len(args) > 1 {
			o.Kernel = args[1]
		}
		s, err := deviceFlags.Settings()
		if err != nil {
			return err
		}
		return o.Run(cmd.Context(), s, cmd.OutOrStdout())
	}
	return cmd
}
