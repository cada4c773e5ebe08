package main

import (
	"context"
	"fmt"
	"runtime"
	"strings"
)

// allReduce compares RCCL's all-reduce between two GPUs, on all cores, with one thread's memcpy of as many bytes.
func allReduce(ctx context.Context, w *workspace, small bool) (trials []trial, err error) {
	const cache = "allreduce-cache"
	bytes, gpus := 64<<20, []string{"gfx90a", "gfx942", "gfx1100"}
	if small {
		bytes, gpus = 1<<20, gpus[:1]
	}
	program := w.path("allreduce")
	build := []string{
		"g++", "-O2", "-D__HIP_PLATFORM_AMD__", w.path("launcher", "allreduce.cpp"), "-lrccl", "-lamdhip64", "-o", program,
	}
	if _, err := w.inRoot(ctx, cache, build...); err != nil {
		return nil, err
	}
	for _, gpu := range gpus {
		line := w.emulated(gpu, runtime.GOMAXPROCS(0), "--gpus", "2", program, fmt.Sprint(bytes), "41")
		output, err := w.inRoot(ctx, cache, line...)
		if err != nil {
			return nil, err
		}
		var ratios []float64
		for line := range strings.Lines(output) {
			var ours, theirs float64
			if _, err := fmt.Sscan(line, &ours, &theirs); err != nil {
				return nil, fmt.Errorf("reading the times of the all-reduce: %q: %w", line, err)
			}
			ratios = append(ratios, ours/theirs)
		}
		trials = append(trials, trial{"An all-reduce's time over a memcpy's", gpu, median(ratios)})
	}
	return trials, nil
}
