// Wavetank runs HIP programs on an emulated AMD GPU. See docs/running.md.
//
// It ends as its program did, or with a status that the manual lists. Its own messages go to standard
// error, and the files that it is asked to write are replaced whole.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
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
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it was just added
	completion.Example, completion.Args, completion.RunE = "  source <(wavetank completion bash)", atMost(0), root.RunE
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
