package test

import (
	"runtime"
	"testing"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/testenv"
)

const casesSource = "testdata/cases.hip"

// onEachBuild runs a test on each build of the cases, in parallel.
func onEachBuild(t *testing.T, test func(t *testing.T, p platform, level, program string)) {
	t.Helper()
	onPlatforms(t, families, func(t *testing.T, p platform) {
		levels := []string{"-O3", "-O0"}
		for _, level := range testenv.Extent(levels[:1], levels) {
			t.Run(level[1:], func(t *testing.T) {
				t.Parallel()
				test(t, p, level, p.compile(t, casesSource, level))
			})
		}
	})
}

func TestCases(t *testing.T) {
	onEachBuild(t, func(t *testing.T, p platform, _, program string) {
		names := listCases(t, program)
		onEachEngine(t, func(t *testing.T, engine string) {
			if report, passed := runCases(t, names, "--engine", engine, program); passed {
				checkRanOn(t, report, p, engine)
			}
		})
	})
}

// checkRanOn guards against a run that passes on another GPU or engine than was meant.
func checkRanOn(t *testing.T, report record.Report, p platform, engine string) {
	t.Helper()
	if len(report.Processes) != 1 {
		t.Fatalf("%d processes used the GPU, want 1", len(report.Processes))
	}
	process := report.Processes[0]
	if process.GPU != p.gpu || process.Engine != engine {
		t.Errorf("ran as %s on %s, want %s on %s", process.GPU, process.Engine, p.gpu, engine)
	}
	if native := process.Totals.NativeWaveInstructions; (native == 0) != (engine == "interp") {
		t.Errorf("%s ran %d wave-instructions as generated code", engine, native)
	}
}

// Workgroups that wait for one another must finish however few may be resident or running.
func TestWaiting(t *testing.T) {
	devices := []struct {
		cus, threads string
		cases        []string
	}{
		{"1", "8", []string{"look_back_scan", "spin_lock"}},
		{"8", "1", []string{
			"look_back_scan", "wait_for_higher_workgroup", "wait_for_higher_wave", "streams_overlap", "printf",
		}},
	}
	onPlatforms(t, families, func(t *testing.T, p platform) {
		program := p.compile(t, casesSource, "-O3")
		onEachEngine(t, func(t *testing.T, engine string) {
			for _, d := range devices {
				t.Run("cus="+d.cus+",threads="+d.threads, func(t *testing.T) {
					runCases(t, d.cases, "--engine", engine, "--cus", d.cus, "--threads", d.threads, program)
				})
			}
		})
	})
}

func TestGridSync(t *testing.T) {
	onPlatforms(t, families, func(t *testing.T, p platform) {
		program := p.compile(t, "testdata/grid.hip", "-O3")
		onEachEngine(t, func(t *testing.T, engine string) {
			for _, threads := range []string{"1", "4"} {
				runCases(t, []string{"grid_sync"}, "--engine", engine, "--cus", "8", "--threads", threads, program)
			}
		})
	})
}

// This test is not parallel: its two workers need a core each.
func TestMemoryOrder(t *testing.T) {
	if runtime.GOMAXPROCS(0) < 2 {
		testenv.Missing(t, "a second CPU")
	}
	litmus := []string{
		"store_buffering_atomics", "store_buffering_fences", "message_passing_atomics", "message_passing_fences",
		"whole_words_of_8_bytes", "whole_words_of_16_bytes",
	}
	for _, p := range testenv.Extent([]platform{gfx90a, gfx1201}, everyPlatform) {
		t.Run(p.String(), func(t *testing.T) {
			program := p.compile(t, "testdata/order.hip", "-O3")
			onEachEngine(t, func(t *testing.T, engine string) {
				runCases(t, litmus, "--engine", engine, "--threads", "2", program)
				runCases(t, []string{"turns_do_not_overlap"}, "--engine", engine, "--threads", "1", program)
			})
		})
	}
}
