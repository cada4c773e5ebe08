package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A precision is the types of a GEMM, as AMD's clients name them.
type precision struct {
	inputs, outputs, sums string
	tolerance             float64 // for the norm of the error, over that of the result
}

var (
	f32  = precision{"f32", "f32", "f32", 1e-5}
	f16  = precision{"f16", "f16", "f32", 1e-3}
	bf16 = precision{"bf16", "bf16", "f32", 1e-2}
	f64  = precision{"f64", "f64", "f64", 1e-5} // rocblas-bench reports errors of about 1e-7 for a right dgemm
	i8   = precision{"i8", "i32", "i32", 0}
)

// A shape is a cube, with the transposes of A and B.
type shape struct {
	transposes string
	size       int
}

var shapes = []shape{{"NN", 1024}, {"NT", 700}, {"TN", 1500}, {"TT", 1100}}

// gemmFigures lists the GEMMs behind each figure, which all run in each shape.
var gemmFigures = []struct {
	name       string
	gpus       []string
	precisions []precision
	rounding   string
}{
	{"AMD's f32, f16 and bf16 GEMMs against sgemm", fourGPUs, []precision{f32, f16, bf16}, "fast"},
	{"AMD's dgemm against dgemm", []string{"gfx90a", "gfx942"}, []precision{f64}, "exact"},
	{"AMD's int8 GEMMs against sgemm", fourGPUs, []precision{i8}, "exact"},
	{"AMD's exact f16 GEMMs on gfx90a against sgemm", []string{"gfx90a"}, []precision{f16}, "exact"},
	{"AMD's exact f16 GEMMs on gfx942 against sgemm", []string{"gfx942"}, []precision{f16}, "exact"},
}

var fourGPUs = []string{"gfx90a", "gfx942", "gfx1100", "gfx1201"}

// client returns a command that times and verifies a GEMM. Debian's hipBLASLt has no dgemm, and nothing for gfx942.
func client(gpu string, p precision, s shape) []string {
	program := "hipblaslt-bench -v --transA %c --transB %c"
	if gpu == "gfx942" || p == f64 {
		program = "rocblas-bench -f gemm_ex -v 1 --transposeA %c --transposeB %c"
	}
	return slices.Concat(
		strings.Fields(fmt.Sprintf(program, s.transposes[0], s.transposes[1])),
		strings.Fields(fmt.Sprintf("-m %d -n %[1]d -k %[1]d --lda %[1]d --ldb %[1]d --ldc %[1]d --ldd %[1]d", s.size)),
		strings.Fields(fmt.Sprintf("--a_type %s_r --b_type %[1]s_r --c_type %s_r --d_type %[2]s_r --compute_type %s_r",
			p.inputs, p.outputs, p.sums)))
}

// timesIn returns the time of each row of a client's tables, unless some result is wrong.
func timesIn(output string, p precision) (times []time.Duration, err error) {
	output, _, _ = strings.Cut(output, "Winner:") // which repeats a row
	lines := strings.Split(output, "\n")
	for i, line := range lines[1:] {
		heads, cells := strings.Split(lines[i], ","), strings.Split(line, ",")
		timeColumn := slices.Index(heads, "us")
		errorColumn := slices.IndexFunc(heads, func(head string) bool { return strings.HasPrefix(head, "norm_error") })
		if timeColumn < 0 || errorColumn < 0 || len(cells) != len(heads) {
			continue
		}
		norm, err := strconv.ParseFloat(strings.TrimSpace(cells[errorColumn]), 64)
		if err != nil || !(norm <= p.tolerance) {
			return nil, fmt.Errorf("wrong result: its error is %s", cells[errorColumn])
		}
		microseconds, err := strconv.ParseFloat(strings.TrimSpace(cells[timeColumn]), 64)
		if err != nil {
			return nil, err
		}
		times = append(times, time.Duration(microseconds*float64(time.Microsecond)))
	}
	if times == nil {
		return nil, fmt.Errorf("the client printed no verified time:\n%s", output)
	}
	return times, nil
}

func amdGEMMs(ctx context.Context, w *workspace, small bool) (trials []trial, err error) {
	chosen := shapes
	if small {
		chosen = []shape{{"TN", 128}}
	}
	for _, s := range chosen {
		more, err := amdGEMMsOf(ctx, w, s)
		if err != nil {
			return nil, err
		}
		trials = append(trials, more...)
	}
	return trials, nil
}

func amdGEMMsOf(ctx context.Context, w *workspace, s shape) (trials []trial, err error) {
	singles, err := w.startOpenBLAS(ctx, "peer-sgemm", sgemm(s.size))
	if err != nil {
		return nil, err
	}
	doubles, err := w.startOpenBLAS(ctx, "peer-dgemm", dgemm(s.size))
	if err != nil {
		return nil, err
	}
	for _, f := range gemmFigures {
		for _, gpu := range f.gpus {
			for _, p := range f.precisions {
				peer := singles
				if p == f64 {
					peer = doubles
				}
				name := fmt.Sprintf("%s %s %d on %s", p.inputs, s.transposes, s.size, gpu)
				program := slices.Concat([]string{"--mfma", f.rounding}, client(gpu, p, s), []string{"-j", "2", "-i", "3"})
				speed, err := w.speedOfClient(ctx, w.emulated(gpu, 1, program...), p, peer)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
				trials = append(trials, trial{f.name, name, speed})
			}
		}
	}
	return trials, errors.Join(singles.finish(), doubles.finish())
}

func (w *workspace) speedOfClient(ctx context.Context, line []string, p precision, peer openBLAS) (float64, error) {
	output, err := w.inRoot(ctx, "amd-cache", line...)
	if err != nil {
		return 0, err
	}
	times, err := timesIn(output, p)
	if err != nil {
		return 0, err
	}
	theirs, err := peer.time()
	return float64(theirs) / float64(times[0]), err
}

// amdSolutions times whole runs of a client that verifies many solutions on two threads: with an empty cache,
// and again.
func amdSolutions(ctx context.Context, w *workspace, small bool) (trials []trial, err error) {
	s, solutions, repeats := shape{"NN", 513}, 100, 3
	if small {
		s.size, solutions, repeats = 65, 4, 1
	}
	peer, err := w.startOpenBLAS(ctx, "peer-sgemm", sgemm(s.size))
	if err != nil {
		return nil, err
	}
	sweep := []string{"--requested_solution", strconv.Itoa(solutions), "-j", "0", "-i", "1"}
	line := w.emulated(processor, 2, slices.Concat(client(processor, f32, s), sweep)...)
	for i := range repeats {
		for _, cache := range []string{"an empty cache", "a full cache"} {
			start := time.Now()
			output, err := w.inRoot(ctx, fmt.Sprint("solutions-cache-", i), line...)
			if err != nil {
				return nil, err
			}
			elapsed := time.Since(start)
			times, err := timesIn(output, f32)
			if err != nil {
				return nil, err
			}
			theirs, err := peer.time()
			if err != nil {
				return nil, err
			}
			figure := "Time for AMD's solutions against sgemm's, with " + cache
			name := fmt.Sprintf("%d in %.1f s", len(times), elapsed.Seconds())
			trials = append(trials, trial{figure, name, float64(elapsed) / float64(theirs) / float64(len(times))})
		}
	}
	return trials, peer.finish()
}
