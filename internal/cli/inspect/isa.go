package inspect

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/disasm"
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/settings"
	"github.com/wavetank/wavetank/internal/tool/survey"
)

// statusUnsupported says that a file holds an instruction that cannot run.
const statusUnsupported = 1

// ListInstructions prints those of a GPU that Wavetank supports, and those that it leaves out, with the reasons.
func ListInstructions(w io.Writer, gpu *target.GPU) error {
	out := bufio.NewWriter(w)
	all := isa.Opcodes(gpu)
	supported := 0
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
	fmt.Fprintf(out, "\n%s: %d of %d opcodes are supported\n", gpu, supported, len(all))
	return out.Flush()
}

// CheckInstructions reports those in a file that would be refused or approximated, on each GPU that it holds code for
// or on the one in the settings. If any would be refused, its error ends the command with 1.
func CheckInstructions(w io.Writer, s settings.Settings, path string) error {
	surveys, err := surveyFile(s, path)
	if err != nil {
		return err
	}
	return buffered(w, func(out io.Writer) (failure error) {
		separator := ""
		for _, gpu := range target.All() {
			if surveys[gpu] == nil {
				continue
			}
			fmt.Fprint(out, separator)
			separator = "\n"
			supported := reportSurvey(out, surveys[gpu], fmt.Sprintf("%s on %s", path, gpu))
			if !supported {
				failure = exit.With(statusUnsupported, nil)
			}
		}
		return failure
	})
}

func surveyFile(s settings.Settings, path string) (map[*target.GPU]*survey.Survey, error) {
	f, err := openCode(path, s.GPU)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	surveys := map[*target.GPU]*survey.Survey{}
	for code, err := range disasm.Read(f, s.GPU) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if surveys[code.GPU] == nil {
			surveys[code.GPU] = survey.New(s.MFMA)
		}
		surveys[code.GPU].Add(code)
	}
	return surveys, nil
}

func reportSurvey(out io.Writer, s *survey.Survey, subject string) (supported bool) {
	refused, approximate := s.Findings()
	if len(approximate) > 0 {
		fmt.Fprintln(out, "Approximate")
		for _, f := range approximate {
			fmt.Fprintf(out, "  %s (%d): %s\n", f.What, f.Count, f.Why)
		}
		fmt.Fprintln(out)
	}
	summary := fmt.Sprintf("%s: %s, %s", subject, count(s.Kernels, "kernel"), count(s.Instructions, "instruction"))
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
