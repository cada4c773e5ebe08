package test

import (
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

const exampleSource = "../examples/mandelbrot.hip"

func TestDemo(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "hipcc")
	testenv.Check(t, dependOn("examples", "scripts"))
	o := execute(t, nil, inModule("scripts", "demo"), wavetank(t), inModule("examples", "mandelbrot.hip"), t.TempDir())
	o.mustSucceed(t)
	lines := strings.Split(strings.TrimSpace(o.stdout), "\n")
	ending := strings.Join(lines[max(0, len(lines)-2):], "\n")
	fastest := engine.Available()[0].String()
	if !strings.HasPrefix(ending, "Verified: ") || !strings.Contains(ending, fastest) {
		t.Errorf("the demo does not end with a result verified on %s: %v", fastest, o)
	}
}

// Each process below one `run` picks its own GPU, on its own release of HIP.
func TestThroughAShell(t *testing.T) {
	t.Parallel()
	first, second := gfx90a.compile(t, faultsSource, "-O3"), gfx942.compile(t, faultsSource, "-O3")

	t.Run("children run at once", func(t *testing.T) {
		o, report := runWithStats(t, "sh", "-c", `"$0" none & (cd / && "$1" none | cat); wait`, first, second)
		o.mustSucceed(t)
		var gpus []string
		for _, process := range report.Processes {
			gpus = append(gpus, process.GPU)
		}
		slices.Sort(gpus)
		succeeded := strings.Count(o.stdout, "the kernel succeeded")
		if !slices.Equal(gpus, []string{gfx90a.gpu, gfx942.gpu}) || succeeded != 2 {
			t.Errorf("processes ran on %v: %v", gpus, o)
		}
	})
	t.Run("a script cannot hide a fault", func(t *testing.T) {
		o := run(t, "sh", "-c", `"$0" trap; "$1" none; exit 0`, first, second)
		if o.state.ExitCode() != record.StatusFault || !strings.Contains(o.stdout, "the kernel succeeded") {
			t.Errorf("want status %d, and the second program to succeed: %v", record.StatusFault, o)
		}
	})
	t.Run("input and status pass through", func(t *testing.T) {
		const script = `read -r fault && "$0" "$fault" && exit 42`
		o := execute(t, []byte("none\n"), wavetank(t), "run", "sh", "-c", script, first)
		if o.state.ExitCode() != 42 || o.stderr != "" {
			t.Errorf("want status 42, and no message: %v", o)
		}
	})
}

func TestDeviceFlags(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		o := run(t, "--cus", "6", "--memory", "768M", p.compile(t, "testdata/device.hip", "-O3"))
		o.mustSucceed(t)
		if want := p.gpu + ":sramecc+:xnack-, 6 CUs, 768 MiB, 512 MiB fit 1 time(s)\n"; o.stdout != want {
			t.Errorf("want %q: %v", want, o)
		}
	})
}
