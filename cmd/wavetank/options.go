package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/llvmoptions"
	"github.com/wavetank/wavetank/internal/cli/usage"
)

func newOptionsCommand() *cobra.Command {
	file := new(llvmoptions.TableFile)
	show := func(cmd *cobra.Command, _ []string) error { return file.Show(cmd.OutOrStdout()) }
	cmd := &cobra.Command{
		Use:   "options",
		Short: "Show which LLVM accepts which back-end option",
		Long: `Show which major version of LLVM accepts which -mllvm option, as measured. A build
that needs an option is refused if its compiler does not accept it.`,
		Example: "  wavetank options\n  wavetank options check",
		Args:    usage.AtMost(0),
		RunE:    show,
	}
	cmd.PersistentFlags().StringVar((*string)(file), "table", "",
		"use the table in `FILE`, instead of the built-in one")
	showCommand := &cobra.Command{
		Use:     "show",
		Short:   "Show the table",
		Example: "  wavetank options show --table my-options.json",
		Args:    usage.AtMost(0),
		RunE:    show,
	}
	cmd.AddCommand(showCommand, newOptionsMeasureCommand(file), newOptionsCheckCommand(file))
	return cmd
}
