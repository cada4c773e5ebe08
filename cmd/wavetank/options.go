package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/optiontable"
)

// tableFlag is the file of a table of options, or "" for the built-in table.
type tableFlag string

func (f *tableFlag) read() (*optiontable.Table, error) {
	if *f == "" {
		return optiontable.Builtin(), nil
	}
	return optiontable.Read(string(*f))
}

func newOptionsCommand() *cobra.Command {
	file := new(tableFlag)
	show := func(cmd *cobra.Command, _ []string) error {
		table, err := file.read()
		if err != nil {
			return err
		}
		return writeAnswers(cmd.OutOrStdout(), table.Answers())
	}
	cmd := &cobra.Command{
		Use:   "options",
		Short: "Show which LLVM accepts which back-end option",
		Long: `Show which major version of LLVM accepts which -mllvm option, as measured. A build
that needs an option is refused if its compiler does not accept it.`,
		Example: "  wavetank options\n  wavetank options check",
		Args:    atMost(0),
		RunE:    show,
	}
	cmd.PersistentFlags().StringVar((*string)(file), "table", "", "use the table in `FILE`, instead of the built-in one")
	cmd.AddCommand(&cobra.Command{Use: "show", Short: "Show the table", Example: "  wavetank options show --table my-options.json", Args: atMost(0), RunE: show},
		newMeasureCommand(file), newOptionsCheckCommand(file))
	return cmd
}

func writeAnswers(out io.Writer, answers []optiontable.Answer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "Option\tLLVM\tAnswer\tMeasured on")
	for _, a := range answers {
		verdict := "refused"
		if a.Accepted {
			verdict = "accepted"
		}
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\n", a.Option, a.LLVM, verdict, a.Compiler)
	}
	return w.Flush()
}

func newMeasureCommand(file *tableFlag) *cobra.Command {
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
		table, err := file.read()
		if err != nil {
			return err
		}
		config.Options = args
		return interruptibly(func(ctx context.Context) error {
			answers, err := measure(ctx, table, config)
			for _, a := range answers {
				table.Record(a)
			}
			if err == nil && *file != "" {
				err = table.Write(string(*file))
			}
			if err != nil {
				return err
			}
			return writeAnswers(cmd.OutOrStdout(), answers)
		})
	}
	return cmd
}

// measure tries a table's options beside those of a configuration.
func measure(ctx context.Context, table *optiontable.Table, config compile.Config) (answers []optiontable.Answer, err error) {
	for _, option := range table.Options() {
		config.Options = append([]string{"-mllvm", option}, config.Options...)
	}
	measured, err := compile.Measure(ctx, config)
	for _, a := range measured {
		answers = append(answers, optiontable.Answer(a))
	}
	return answers, err
}

func newOptionsCheckCommand(file *tableFlag) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Fail unless compilers answer as the table says",
		Example: "  wavetank options check --compiler clang-19 --compiler clang-22",
		Args:    atMost(0),
	}
	pins := cmd.Flags().StringArray("compiler", nil, compilerHelp+"; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		table, err := file.read()
		if err != nil {
			return err
		}
		if len(*pins) == 0 {
			*pins = []string{""}
		}
		return interruptibly(func(ctx context.Context) (problems error) {
			for _, pin := range *pins {
				problems = errors.Join(problems, checkColumn(ctx, cmd.OutOrStdout(), table, pin))
			}
			return problems
		})
	}
	return cmd
}

func checkColumn(ctx context.Context, out io.Writer, table *optiontable.Table, pin string) error {
	compiler, err := compile.FindCompiler(ctx, pin)
	if err != nil {
		return err
	}
	answers, err := measure(ctx, table, compile.Config{Compiler: pin, Cache: "off"})
	if err != nil {
		return err
	}
	if err := table.Verify(answers, compiler); err != nil {
		return fmt.Errorf("%w\nTo record its answers, run 'wavetank options measure --compiler %s --table FILE'", err, compiler.Path)
	}
	fmt.Fprintf(out, "%v agrees with the column for LLVM %d\n", compiler, compiler.LLVM)
	return nil
}
