package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  wavetank version",
		Args:    atMost(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "wavetank", version())
			return err
		},
	}
}

// version returns the release or commit that Go stamped into the build, and the toolchain.
func version() string {
	return fmt.Sprintf("%s %s %s/%s", cmp.Or(release().Version, "(devel)"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// release returns the module as the go command downloaded it. Its sum is empty if it was built in a checkout.
func release() debug.Module {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main
	}
	return debug.Module{}
}

// releaseDate returns that of the commit, or "".
func releaseDate() (date string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.time" {
				date, _, _ = strings.Cut(s.Value, "T")
			}
		}
	}
	return date
}
