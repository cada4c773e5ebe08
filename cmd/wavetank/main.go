// Wavetank runs HIP programs on an emulated AMD GPU. See docs/running.md.
//
// It ends as its program did, or with a status that the manual lists. Its own messages go to standard
// error, and the files that it is asked to write are replaced whole.
//
// Each command has a file here, with its help, its flags and a call into the package that does the work: one below
// internal/run for a command that starts a program, and otherwise one below internal/cli. To add a command, write such
// a file, list it in newRootCommand, and record its flags with 'go test ./cmd/wavetank -run PublicSurface -promise'.
package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/usage"
	"github.com/wavetank/wavetank/internal/host/buildinfo"
	"github.com/wavetank/wavetank/internal/run/exit"
)

func main() {
	root := newRootCommand()
	out := &watchedWriter{Writer: os.Stdout}
	root.SetOut(out)
	err := root.Execute()
	if out.err != nil { // whatever else happened, the result is lost
		if err != nil && !errors.Is(err, out.err) {
			exit.Report(err)
		}
		err = fmt.Errorf("cannot write the output: %w", out.err)
	}
	if err != nil {
		exit.Report(err).Repeat()
	}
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

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "wavetank",
		Short:   "An AMD GPU in software",
		Long:    "Wavetank is an AMD GPU in software. It runs unmodified HIP programs on the CPU.",
		Example: "  hipcc --offload-arch=gfx90a app.hip -o app\n  wavetank run ./app",
		Version: buildinfo.Version(),
		Args:    usage.UnknownCommand,
		RunE:    showHelp,

		SuggestionsMinimumDistance: 2,
		SilenceErrors:              true,
		SilenceUsage:               true,
	}
	root.Flags().SetInterspersed(false) // so that `wavetank ./app -x` is about ./app
	root.SetVersionTemplate("wavetank {{.Version}}\n")
	root.SetFlagErrorFunc(usage.Error)
	root.AddCommand(
		newRunCommand(), newCheckCommand(), newProfileCommand(), newLaunchCommand(),
		newInfoCommand(), newDisasmCommand(), newISACommand(),
		newCCCommand(), newOptionsCommand(), newCOMGRCommand(),
		newGEMMCommand(), newSuiteCommand(), newConvCommand(), newRankCommand(),
		newVersionCommand(), newManualCommand(),
	)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it was just added
	completion.Example = "  source <(wavetank completion bash)"
	completion.Args = usage.AtMost(0)
	completion.RunE = showHelp
	return root
}

// showHelp is the work of a command that only groups others.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }
