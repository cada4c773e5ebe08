package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/record"
	"github.com/wavetank/wavetank/internal/settings"
	"github.com/wavetank/wavetank/internal/testenv"
)

// The benchmark verifies its own results. This checks its counts; times are for `make bench`.
func TestBenchmarkRunsAsGeneratedCode(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "hipcc")
	if _, err := os.Stat("/etc/OpenCL/vendors/pocl.icd"); err != nil {
		testenv.Missing(t, "PoCL")
	}
	bench := filepath.Join(t.TempDir(), "bench")
	goTool(t, nil, "build", "-o", bench, "./bench")
	o := execute(t, nil, bench, "-wavetank", wavetank(t), "-small", "-rounds=1", "-period=0", "-json")
	o.mustSucceed(t)

	var results struct {
		Comparisons []struct {
			Kernel       string
			Measurements []struct {
				Runner string
				Stats  *record.Figures
			}
		}
	}
	must(t, json.Unmarshal([]byte(o.stdout), &results))
	if len(results.Comparisons) == 0 {
		t.Fatalf("no kernel ran: %v", o)
	}
	for _, c := range results.Comparisons {
		reference := c.Measurements[len(gpu.Engines())-1]
		if reference.Runner != settings.Interp.String() {
			t.Fatalf("the last engine is %s, not the interpreter", reference.Runner)
		}
		for _, m := range c.Measurements[:len(gpu.Engines())-1] {
			if m.Stats.NativeShare < 0.99 {
				t.Errorf("%s on %s: %.1f%% ran as generated code, want 99%%", c.Kernel, m.Runner, 100*m.Stats.NativeShare)
			}
			if got, want := m.Stats.WaveInstructions, reference.Stats.WaveInstructions; got != want {
				t.Errorf("%s on %s: %d wave-instructions, but the interpreter counts %d", c.Kernel, m.Runner, got, want)
			}
		}
	}
}
