package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/comgr"
	"github.com/wavetank/wavetank/internal/run/exit"
)

func newCOMGRCommand() *cobra.Command {
	var job comgr.Job
	cmd := &cobra.Command{
		Use:    "comgr [flags] [-- OPTION...]",
		Short:  "Run one action of a COMGR library, for 'wavetank cc'",
		Hidden: true,
		RunE: func(cmd *cobra.Command, options []string) error {
			job.Options = options
			if err := job.Run(cmd.OutOrStdout()); err != nil {
				fmt.Fprintln(os.Stderr, err) // bare, since the parent quotes it
				return exit.With(1, nil)
			}
			return nil
		},
	}
	cmd.Flags().IntVar(&job.Protocol, "protocol", 0, "the version of these flags")
	cmd.Flags().StringVar(&job.Library, "library", "", "the library's path")
	cmd.Flags().StringVar(&job.Action, "action", "", "what to do")
	cmd.Flags().StringVar(&job.Language, "language", "", "of the inputs, if they are to be preprocessed")
	cmd.Flags().StringVar(&job.ISA, "isa", "", "the target's full name")
	cmd.Flags().StringArrayVar(&job.Inputs, "input", nil, "a file to read")
	cmd.Flags().StringVar(&job.Output, "output", "", "the file to write")
	return cmd
}
