// Package llvmoptions is 'wavetank options': it shows the table of which LLVM accepts which back-end option, tries
// those options on a compiler, and compares the two. Package optiontable has the table itself.
package llvmoptions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/optiontable"
	"github.com/wavetank/wavetank/internal/run/interrupt"
)

// A TableFile is the path of a table, or "" for the built-in one.
type TableFile string

func (f TableFile) read() (*optiontable.Table, error) {
	if f == "" {
		return optiontable.Builtin(), nil
	}
	return optiontable.Read(string(f))
}

// Show prints the table.
func (f TableFile) Show(out io.Writer) error {
	table, err := f.read()
	if err != nil {
		return err
	}
	return writeAnswers(out, table.Answers())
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

// Measure tries the table's options and those of a configuration on its compiler, and prints the answers.
// Unless the table is the built-in one, it also records them in the file.
func (f TableFile) Measure(out io.Writer, config compile.Config) error {
	table, err := f.read()
	if err != nil {
		return err
	}
	return interrupt.Run(func(ctx context.Context) error {
		answers, err := measure(ctx, table, config)
		if err != nil {
			return err
		}
		for _, a := range answers {
			table.Record(a)
		}
		if f != "" {
			if err := table.Write(string(f)); err != nil {
				return err
			}
		}
		return writeAnswers(out, answers)
	})
}

// measure tries a table's options beside those of a configuration.
func measure(ctx context.Context, table *optiontable.Table, config compile.Config) ([]optiontable.Answer, error) {
	for _, option := range table.Options() {
		config.Options = append([]string{"-mllvm", option}, config.Options...)
	}
	measured, err := compile.Measure(ctx, config)
	var answers []optiontable.Answer
	for _, a := range measured {
		answers = append(answers, optiontable.Answer(a))
	}
	return answers, err
}

// Check fails unless each of some compilers answers as the table says. With none, it checks the usual one.
func (f TableFile) Check(out io.Writer, compilers []string) error {
	table, err := f.read()
	if err != nil {
		return err
	}
	if len(compilers) == 0 {
		compilers = []string{""}
	}
	return interrupt.Run(func(ctx context.Context) (problems error) {
		for _, pin := range compilers {
			problems = errors.Join(problems, checkColumn(ctx, out, table, pin))
		}
		return problems
	})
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
		return fmt.Errorf("%w\nTo record its answers, run 'wavetank options measure --compiler %s --table FILE'",
			err, compiler.Path)
	}
	fmt.Fprintf(out, "%v agrees with the column for LLVM %d\n", compiler, compiler.LLVM)
	return nil
}
