package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/amdgpu/disasm"
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// statusUnsupported says that a file holds an instruction that cannot run.
const statusUnsupported = 1

func newISACommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "isa [flags] [FILE]",
		Short: "List the supported instructions, or check a program's",
		Long: `List the instructions that a GPU supports, and those that Wavetank leaves out.

With FILE, a HIP program, library, offload bundle or code object, check each of
its instructions without running any: without --gpu, for every emulated GPU that
it holds code for. The exit status is 1 if one is unsupported. The libraries that
a program loads need checks of their own.`,
		Example:               "  wavetank isa --gpu gfx950\n  wavetank isa ./app",
		Args:                  atMost(1),
		DisableFlagsInUseLine: true,
	}
	flags := addDeviceFlags(cmd, "gpu", "mfma")
	setDefaultGPU(cmd, "each that FILE holds code for, or else "+target.Default().Name)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.settings()
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		if len(args) == 0 {
			listInstructions(out, s.WithDefaults().GPU)
		} else {
			err = checkInstructions(out, s, args[0])
		}
		return errors.Join(err, out.Flush())
	}
	return cmd
}

func listInstructions(out io.Writer, gpu *target.GPU) {
	all, supported := isa.Opcodes(gpu), 0
	fmt.Fprintln(out, "Supported")
	for _, op := range all {
		if lift.Supports(op) {
			supported++
			fmt.Fprintln(out, " ", op.Mnemonic)
		}
	}
	fmt.Fprintln(out, "\nNot supported")
	for _, gap := range append(lift.Exclusions(), lift.Limits()...) {
		subject := lift.UnsupportedError{Mnemonic: strings.Join(gap.Mnemonics, ", "), Feature: gap.Feature}
		fmt.Fprintf(out, "  %s\n      %s\n", subject.Subject(), gap.Reason)
	}
	fmt.Fprintf(out, "\n%s: %d of %d opcodes are supported, not counting those for images\n", gpu, supported, len(all))
}

func checkInstructions(out io.Writer, s settings.Settings, path string) error {
	f, err := openCode(path, s.GPU)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	surveys := map[*target.GPU]*disasm.Survey{}
	for code, err := range disasm.Read(f, s.GPU) {
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if surveys[code.GPU] == nil {
			surveys[code.GPU] = disasm.NewSurvey(s.MFMA)
		}
		surveys[code.GPU].Add(code)
	}
	separator := ""
	for _, gpu := range target.All() {
		if survey := surveys[gpu]; survey != nil {
			fmt.Fprint(out, separator)
			if separator = "\n"; !reportSurvey(out, survey, fmt.Sprintf("%s on %s", path, gpu)) {
				err = exitWith(statusUnsupported, nil)
			}
		}
	}
	return err
}

func reportSurvey(out io.Writer, survey *disasm.Survey, subject string) (supported bool) {
	refused, approximate := survey.Findings()
	if len(approximate) > 0 {
		fmt.Fprintln(out, "Approximate")
		for _, f := range approximate {
			fmt.Fprintf(out, "  %s (%d): %s\n", f.What, f.Count, f.Why)
		}
		fmt.Fprintln(out)
	}
	summary := fmt.Sprintf("%s: %s, %s", subject, count(survey.Kernels, "kernel"), count(survey.Instructions, "instruction"))
	if len(refused) == 0 {
		fmt.Fprintf(out, "%s, all supported\n", summary)
		return true
	}
	fmt.Fprintln(out, "Not supported")
	total := 0
	for _, f := range refused {
		total += f.Count
		fmt.Fprintf(out, "  %s (%d): %s\n      first: %s\n", f.What, f.Count, f.Why, f.First)
	}
	fmt.Fprintf(out, "\n%s, %d not supported\n", summary, total)
	return false
}
