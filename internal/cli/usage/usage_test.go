package usage

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestMistakesPointToTheHelp(t *testing.T) {
	for line, want := range map[string]string{
		"run a":       "<nil>",
		"run a b":     "unexpected argument \"b\"\nSee 'tool run --help'",
		"run --cus x": "--cus: no number\nSee 'tool run --help'",
		"rnu":         "unknown command \"rnu\"\nDid you mean 'wavetank run'?\nSee 'tool --help'",
		"./app":       "unknown command \"./app\"\nTo run a program, put 'wavetank run' before it.\nSee 'tool --help'",
	} {
		nothing := func(*cobra.Command, []string) {}
		run := &cobra.Command{Use: "run", Args: AtMost(1), Run: nothing}
		run.Flags().Func("cus", "", func(string) error { return errors.New("no number") })
		root := &cobra.Command{Use: "tool", Args: UnknownCommand, Run: nothing, SuggestionsMinimumDistance: 2}
		root.AddCommand(run)
		root.SetFlagErrorFunc(Error)
		root.SetOut(io.Discard)
		root.SetErr(io.Discard)
		root.SetArgs(strings.Fields(line))
		if got := fmt.Sprint(root.Execute()); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
