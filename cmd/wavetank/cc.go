package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/format/filekind"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/run/outfile"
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
	flags := addDeviceFlags(cmd, "gpu")
	setDefaultGPU(cmd, target.Default().Name)
	addCompilerFlag(cmd, &config.Compiler)
	cmd.Flags().BoolVar(&config.NoMeasure, "no-measure", false, "refuse a back-end option that has no recorded answer, instead of trying it")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			files, config.Options = files[:dash], files[dash:]
		}
		if len(files) == 0 || output == "" {
			return usageError(cmd, errors.New("name a source and the output, as in 'wavetank cc saxpy.hip -o saxpy.co'"))
		}
		s, err := flags.settings()
		if err != nil {
			return err
		}
		if s.GPU != nil {
			config.GPU = s.GPU.Name
		}
		return interruptibly(func(ctx context.Context) error { return compileFiles(ctx, config, files, output) })
	}
	return cmd
}

func compileFiles(ctx context.Context, config compile.Config, files []string, output string) error {
	err := outfile.Check([]outfile.File{{Flag: "--output", Path: output, Kind: filekind.CodeObject}}, files...)
	if err != nil {
		return err
	}
	sources := make([]compile.Source, len(files))
	for i, file := range files {
		if sources[i], err = compile.ReadSource(file); err != nil {
			return err
		}
	}
	object, err := compile.Build(ctx, config, sources...)
	if err != nil {
		return err
	}
	return atomicfile.Write(output, object)
}
