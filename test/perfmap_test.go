package test

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/wavetank/wavetank/internal/engine"
)

func TestPerfMapNamesKernels(t *testing.T) {
	t.Parallel()
	o, report := runWithStats(t, "--perf-map", gfx90a.compile(t, "testdata/fidelity.hip", "-O3"))
	o.mustSucceed(t)
	path := fmt.Sprintf("/tmp/perf-%d.map", report.Processes[0].PID)
	defer os.Remove(path) //nolint:errcheck // it is only litter

	// The format is that of perf's jit-interface.txt.
	entry := regexp.MustCompile(`(?m)^[0-9a-f]+ [0-9a-f]+ ` + regexp.QuoteMeta(report.Kernels[0].Name) + `\+0x0$`)
	if text, generates := readFile(t, path), len(engine.Available()) > 1; entry.Match(text) != generates {
		t.Errorf("%s holds:\n%s", path, text)
	}
}
