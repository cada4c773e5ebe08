package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/llvmoptions"
	"github.com/wavetank/wavetank/internal/cli/usage"
)

func newOptionsCheckCommand(file *llvmoptions.TableFile) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Fail unless compilers answer as the table says",
		Example: "  wavetank options check --compiler clang-19 --compiler clang-22",
		Args:    usage.AtMost(0),
	}
	compilers := cmd.Flags().StringArray("compiler", nil, compilerHelp+"; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return file.Check(cmd.OutOrStdout(), *compilers)
	}
	return cmd
}
