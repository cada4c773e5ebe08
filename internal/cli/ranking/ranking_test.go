package ranking

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/deviceflags"
	"github.com/wavetank/wavetank/internal/cli/libraries"
	"github.com/wavetank/wavetank/internal/kernels/tuning"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestTheArgumentsTellTheSolver(t *testing.T) {
	cmd := new(cobra.Command)
	cmd.Flags().String("models", "", "")
	for line, want := range map[string]string{
		"gemm -m 8":               "gemm [-m 8]",
		"--models conv gemm":      "gemm [--models conv]",
		"./hipblaslt-bench -m 8":  "gemm [./hipblaslt-bench -m 8]",
		"convfp16 -n 1":           "conv [convfp16 -n 1]",
		"12:00 MIOpenDriver conv": "conv [12:00 MIOpenDriver conv]",
		"-n 1":                    " [-n 1]",
	} {
		solver, rest := solverOf(cmd, strings.Fields(line))
		if got := fmt.Sprintf("%s %s", solver, rest); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestARepeatedProblemIsMeasuredOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = "MIOpenDriver conv -F 1 -n 1 -c 2 -k 2 -H 4 -W "
	testenv.Check(t, os.WriteFile("log", []byte(line+"4\n"+line+"5\n"+line+"4\n"), 0o666))
	cmd := new(cobra.Command)
	measure := func(b *Bench) error {
		return b.Measure(t.Context(), Measurement{Output: "times.csv", Rounds: 1, MaxFlops: 1})
	}
	args := []string{"conv", "--from", "log"}
	testenv.Check(t, OnLines(cmd, args, deviceflags.Add(cmd), new(libraries.Config), measure))
	if records := testenv.Must(tuning.Read("times.csv")); len(records) != 2 {
		t.Errorf("%d problems were measured, want 2", len(records))
	}
}
