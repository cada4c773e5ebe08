package main

import (
	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/manpage"
	"github.com/wavetank/wavetank/internal/cli/usage"
)

func newManualCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manual",
		Short:  "Print the manual page, for make install",
		Hidden: true,
		Args:   usage.AtMost(0),
		Run:    func(cmd *cobra.Command, _ []string) { manpage.Write(cmd.OutOrStdout(), cmd.Root()) },
	}
}
