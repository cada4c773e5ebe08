// Wavetank runs HIP programs on an emulated AMD GPU. See docs/running.md.
package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/cmd/wavetank/internal/child"
	"github.com/wavetank/wavetank/internal/record"
)

func main() {
	root, out := newRootCommand(), &watchedWriter{Writer: os.Stdout}
	root.SetOut(out)
	err := root.Execute()
	if out.err != nil { // whatever else happened, the result is lost
		if err != nil && !errors.Is(err, out.err) {
			complainOf(err)
		}
		err = fmt.Errorf("cannot write the output: %w", out.err)
	}
	if err != nil {
		complainOf(err).Repeat()
	}
}

// complainOf says what an error has left to say, and returns the ending that it calls for.
func complainOf(err error) child.Ending {
	if e, ok := errors.AsType[*exitError](err); ok {
		if e.cause != nil {
			complain(e.cause)
		}
		return e.ending
	}
	complain(err)
	return child.Ending{Status: record.StatusFailed}
}

// A watchedWriter keeps its first error, so that commands need not check each line that they print.
type watchedWriter struct {
	io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if e, ok := errors.AsType[*fs.PathError](err); ok && w.err == nil {
		w.err = e.Err
	}
	return n, err
}

// exitError ends the command otherwise than with [record.StatusFailed].
type exitError struct {
	ending child.Ending
	cause  error // nil if there is nothing left to say
}

func (e *exitError) Error() string { return e.ending.String() }

func complain(err error) { fmt.Fprintln(os.Stderr, "wavetank:", err) }

var noted = map[string]bool{}

// note tells the user something, once.
func note(text string) {
	if !noted[text] {
		fmt.Fprintln(os.Stderr, "wavetank:", text)
	}
	noted[text] = true
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "wavetank",
		Short:   "An AMD GPU in software",
		Long:    "Wavetank is an AMD GPU in software. It runs unmodified HIP programs on the CPU.",
		Example: "  hipcc --offload-arch=gfx90a app.hip -o app\n  wavetank run ./app",
		Version: version(),
		Args:    unknownCommand,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	root.Flags().SetInterspersed(false) // so that `wavetank ./app -x` is about ./app
	root.SetVersionTemplate("wavetank {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(newRunCommand(), newCheckCommand(), newProfileCommand(), newInfoCommand(), newDisasmCommand(), newISACommand(), newVersionCommand(), newManualCommand())
	root.AddCommand(newLaunchCommand(), newCCCommand(), newOptionsCommand(), newCOMGRCommand())
	root.AddCommand(newGEMMCommand(), newSuiteCommand(), newConvCommand(), newRankCommand())
	return root
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := "To run a program, put 'wavetank run' before it."
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		hint = fmt.Sprintf("Did you mean 'wavetank %s'?", near[0])
	}
	return usageError(root, fmt.Errorf("unknown command %q\n%s", args[0], hint))
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'", plainFlagError(err), cmd.CommandPath())
}

func plainFlagError(err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap()) // which quotes the value itself
	}
	return err
}

// atMost accepts up to n arguments.
func atMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[n]))
		}
		return nil
	}
}
