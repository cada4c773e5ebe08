package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/libraries"
)

const compilerHelp = "a clang, or a COMGR library, by `PATH` (default: $WAVETANK_COMPILER, or the best installed)"

func addCompilerFlag(cmd *cobra.Command, into *string) {
	cmd.Flags().StringVar(into, "compiler", "", compilerHelp)
}

// addLibraryFlags is for the commands that run our own kernels. It adds the device's flags too.
func addLibraryFlags(cmd *cobra.Command, into *libraries.Config) *deviceflags.Flags {
	deviceFlags := deviceflags.AddInProcess(cmd)
	deviceFlags.DescribeDefaultGPU(target.Default().Name)
	flags := cmd.Flags()
	flags.StringVar(&into.Models, "models", "",
		"choose kernels with the models in a `FOLDER`, in place of the embedded ones")
	flags.BoolVar(&into.PlainRule, "plain-rule", false, "choose kernels without a model")
	flags.BoolVar(&into.LogRanking, "log-ranking", false, "print the hits and misses of the ranker's caches")
	return deviceFlags
}

// parseInto makes the function for a flag whose text a parser turns into its value.
func parseInto[T any](value *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

// splitAtDash separates a command's own arguments from the compiler's options, which follow --.
func splitAtDash(cmd *cobra.Command, args []string) (own, options []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}
