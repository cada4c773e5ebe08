package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/cli/llvmoptions"
)

func newOptionsMeasureCommand(file *llvmoptions.TableFile) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "measure [flags] [-- -mllvm OPTION...]",
		Short: "Try the table's options, and others, on one compiler",
		Long: `Try the table's options, and any after --, on one compiler. The answers are
remembered in the cache. With --table they also replace that compiler's column in
the file. If any answer is unclear, none is recorded.`,
		Example: `  wavetank options measure -- -mllvm -amdgpu-kernarg-preload-count=8
  wavetank options measure --compiler clang-22 --table my-options.json`,
		DisableFlagsInUseLine: true,
	}
	var config compile.Config
	addCompilerFlag(cmd, &config.Compiler)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config.Options = args
		return file.Measure(cmd.OutOrStdout(), config)
	}
	return cmd
}
