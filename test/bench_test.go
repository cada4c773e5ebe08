//go:build full

package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/run/record"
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
	out := t.TempDir()
	kernels := testenv.Extent(plainKernels(t), plainKernels(t)+",radix_sort,rocrand,solutions")
	o := execute(t, nil, bench, "-wavetank", wavetank(t), "-kernels", kernels, "-out", out,
		"-small", "-rounds=1", "-period=0", "-warmup=400") // so that the launches that were interpreted count for little
	o.mustSucceed(t)

	type measurement struct {
		Runner, Role string
		Launches     uint64
		Stats        *record.Figures
	}
	var results struct {
		Comparisons []struct {
			Kernel       string
			Measurements []measurement
		}
	}
	testenv.Check(t, json.Unmarshal(readFile(t, filepath.Join(out, "results.json")), &results))
	if len(results.Comparisons) == 0 {
		t.Fatal("no kernel ran")
	}
	isPoCLOrC := func(m measurement) bool { return strings.HasPrefix(m.Runner, "pocl") || m.Runner == "c" }
	for _, c := range results.Comparisons {
		// A kernel with such a peer never waits for another workgroup, so its count does not depend on timing.
		steady := slices.ContainsFunc(c.Measurements, isPoCLOrC)
		for _, m := range c.Measurements {
			// A second thread translates while waves go on, for as long as the host likes, and one wave stays cold for long.
			warm := m.Stats != nil && m.Role != "interpreter" && m.Role != "two threads" && c.Kernel != "empty"
			if warm && m.Stats.NativeShare < 0.99 {
				t.Errorf("%s on %s: %.1f%% ran as generated code, want 99%%",
					c.Kernel, m.Runner, 100*m.Stats.NativeShare)
			}
			if !steady || m.Role != "interpreter" {
				continue
			}
			subject := c.Measurements[0]
			if got, want := subject.Stats.WaveInstructions, m.Stats.WaveInstructions/m.Launches*subject.Launches; got != want {
				t.Errorf("%s: %d wave-instructions, but the interpreter counts %d", c.Kernel, got, want)
			}
		}
	}
}

// plainKernels names those in OpenCL and assembly, and those with a loop in C.
// The libraries and the sweep take long to compile, and the workloads need AMD's programs.
func plainKernels(t *testing.T) string {
	t.Helper()
	files, err := os.ReadDir(inModule("bench", "kernels"))
	testenv.Check(t, err)
	var names []string
	for _, file := range files {
		if name, kind, _ := strings.Cut(file.Name(), "."); kind == "cl" || kind == "s" || kind == "c" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}
