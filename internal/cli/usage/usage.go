// Package usage words the mistakes on a command line, and points to the help that explains them.
package usage

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Error adds to an error in the use of a command where to find its help.
func Error(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nSee '%s --help'", PlainFlagError(err), cmd.CommandPath())
}

// PlainFlagError shortens pflag's error about a flag's value, and returns any other as it is.
func PlainFlagError(err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap()) // which quotes the value itself
	}
	return err
}

// AtMost accepts up to n arguments.
func AtMost(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > n {
			return Error(cmd, fmt.Errorf("unexpected argument %q", args[n]))
		}
		return nil
	}
}

// UnknownCommand refuses any argument of the root command, and guesses what was meant.
func UnknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := "To run a program, put 'wavetank run' before it."
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		hint = fmt.Sprintf("Did you mean 'wavetank %s'?", near[0])
	}
	return Error(root, fmt.Errorf("unknown command %q\n%s", args[0], hint))
}
