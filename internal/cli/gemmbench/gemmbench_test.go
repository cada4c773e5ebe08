package gemmbench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/testenv"
)

func parse(t *testing.T, line string) *Job {
	t.Helper()
	j, err := client.NewRequest(new(cobra.Command), Client, NewJob).Parse(strings.Fields(line))
	testenv.Check(t, err)
	return j
}

func TestOtherSpellingsOfFlags(t *testing.T) {
	if j := parse(t, "-v 1 --scaleA --beta -1"); !j.verify || j.ScaleA != 1 || j.Beta.Value != -1 {
		t.Errorf("got verify %v, scaleA %v and beta %v", j.verify, j.ScaleA, j.Beta)
	}
	if parse(t, "-v 0").verify {
		t.Error("-v 0 verifies")
	}
}

func TestFlagsWithoutEffectAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		"-m 8 --rotating 0":  "",
		"--rotating 512":     "--rotating has no effect here",
		"--solution_index 3": "--solution_index has no effect without --algo_method index",
	} {
		if got := strings.Join(parse(t, line).Resolve(), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestARowHasTheClientsColumns(t *testing.T) {
	j := parse(t, "-m 10 -n 20 -k 30 -r f32_r --transA T --bias_vector")
	j.Resolve()
	var out strings.Builder
	j.print(&out, attempt{time: 4 * time.Microsecond}, false)
	heading, row, _ := strings.Cut(strings.TrimPrefix(out.String(), "[0]:"), "\n")
	names, values := strings.Split(heading, ","), strings.Split(strings.TrimSpace(row), ",")
	for name, want := range map[string]string{
		"transA": "T", "m": "10", "lda": "30", "a_type": "f32_r", "bias_vector": "1", "scaleD": "0",
		"us": "4", "hipblaslt-Gflops": "3", // 2 * 10 * 20 * 30 operations in 4000 ns
	} {
		if i := slices.Index(names, name); i < 0 || values[i] != want {
			t.Errorf("%s is not %s in\n%s", name, want, &out)
		}
	}
}
