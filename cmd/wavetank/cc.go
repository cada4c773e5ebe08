package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/cli/cc"
	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/usage"
	"github.com/wavetank/wavetank/internal/run/interrupt"
)

func newCCCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cc [flags] FILE... -o OUT [-- OPTION...]",
		Short: "Compile GPU source into a code object",
		Long: `Compile HIP (.hip), OpenCL C (.cl), LLVM IR (.ll, .bc) or assembly (.s), and link
it into one code object. Options after -- are clang's.`,
		Example: `  wavetank cc saxpy.hip -o saxpy.co
  wavetank cc --gpu mi300x gemm.ll -o gemm.co -- -mllvm -amdgpu-mfma-vgpr-form`,
		DisableFlagsInUseLine: true,
	}
	var output string
	config := compile.Config{Warnings: os.Stderr}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the code object to `OUT`")
	flags := deviceflags.Add(cmd, "gpu")
	flags.DescribeDefaultGPU(target.Default().Name)
	addCompilerFlag(cmd, &config.Compiler)
	cmd.Flags().BoolVar(&config.NoMeasure, "no-measure", false,
		"refuse a back-end option that has no recorded answer, instead of trying it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, options := splitAtDash(cmd, args)
		config.Options = options
		if len(files) == 0 || output == "" {
			err := errors.New("name a source and the output, as in 'wavetank cc saxpy.hip -o saxpy.co'")
			return usage.Error(cmd, err)
		}
		s, err := flags.Settings()
		if err != nil {
			return err
		}
		if s.GPU != nil {
			config.GPU = s.GPU.Name
		}
		return interrupt.Run(func(ctx context.Context) error { return cc.Compile(ctx, config, files, output) })
	}
	return cmd
}
