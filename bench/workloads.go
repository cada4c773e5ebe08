package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
)

// A workload runs programs that we did not write, from the root that holds ROCm 7.2.
type workload struct {
	name string
	run  func(ctx context.Context, w *workspace, small bool) ([]trial, error)
}

var workloads = []workload{
	{"amd_gemm", amdGEMMs}, {"llama", llama}, {"amd_solutions", amdSolutions}, {"all_reduce", allReduce},
}

// A trial is one run of a workload's program, against its peer's just before or after.
type trial struct {
	Figure string  `json:"figure"` // that it counts in
	Name   string  `json:"name"`
	Ratio  float64 `json:"ratio"`
}

// summariseTrials returns the figures in the order of their first trials.
func summariseTrials(trials []trial) (figures []figure) {
	for len(trials) > 0 {
		f := figure{Name: trials[0].Figure}
		var ratios pairs
		for _, t := range trials {
			if t.Figure != f.Name {
				continue
			}
			ratios = append(ratios, t.Ratio)
			if f.Least == nil || t.Ratio < f.Least.Value {
				f.Least = &minimum{t.Name, t.Ratio}
			}
		}
		f.ratio = geometricMean(ratios)
		figures = append(figures, f)
		trials = slices.DeleteFunc(slices.Clone(trials), func(t trial) bool { return t.Figure == f.Name })
	}
	return figures
}

// checkRoot says why the workloads cannot run, if so.
func (w *workspace) checkRoot(ctx context.Context) error {
	if out, err := exec.CommandContext(ctx, w.rootScript, "path", "full").CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w", bytes.TrimSpace(out), err)
	}
	return nil
}

// inRoot runs a command, and returns its output. Translations are kept in the workspace, in the folder of some name.
func (w *workspace) inRoot(ctx context.Context, cache string, line ...string) (string, error) {
	cmd := exec.CommandContext(ctx, w.rootScript, append([]string{"run", "full"}, line...)...)
	cmd.Env = append(os.Environ(), "WAVETANK_CACHE="+w.path(cache), "OMP_WAIT_POLICY=passive")
	if w.keep {
		fmt.Fprintln(os.Stderr, "bench:", cmd)
	}
	var messages bytes.Buffer
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, &messages)
	}
	return string(out), nil
}

// emulated returns the command that runs a program, which flags of `wavetank run` may precede.
func (w *workspace) emulated(gpu string, threads int, program ...string) []string {
	return append([]string{w.wavetank, "run", "--gpu", gpu, "--threads", strconv.Itoa(threads)}, program...)
}
