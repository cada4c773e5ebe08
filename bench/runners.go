package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/wavetank/wavetank/internal/engine"
)

// A runner is a way to run kernels: on Wavetank, or on a peer.
type runner struct {
	name    string
	role    role
	problem problemFunc
	command commandFunc
}

// A problemFunc returns what a runner runs in place of a kernel's own problem, or nil if it skips the kernel.
type problemFunc func(k kernel, size int, own *problem) *problem

// A commandFunc returns a launcher for a kernel, with its first argument: the file to load.
type commandFunc func(ctx context.Context, w *workspace, k kernel) (*exec.Cmd, error)

// A role says what a runner's times are for. Of several with one role, the fastest counts.
type role string

const (
	subject     role = "subject" // the fastest engine
	lesser      role = "lesser engine"
	twoThreads  role = "two threads"
	tenfold     role = "ten times the size"
	interpreter role = "interpreter" // on the small problem, for the cost of an instruction
	peer        role = "peer"
	bounded     role = "checking bounds"
	checked     role = "checking everything"
	instinct    role = "on gfx942"
	radeon      role = "on gfx1100"
	fastSums    role = "with --mfma fast"
)

const statsFile = "stats.json"

// runners lists all that this host has.
func runners(threads int) []runner {
	engines := engine.Available()
	best := engines[0]
	onBest := func(command ...string) commandFunc { return onWavetank(processor, best, threads, command...) }

	all := []runner{{best.String(), subject, ownProblem, onBest()}}
	if best == engine.AVX512 {
		all = append(all, runner{"avx2", lesser, ownProblem, onWavetank(processor, engine.AVX2, threads)})
	}
	if threads == 1 && runtime.NumCPU() > 1 {
		isComputeBound := where(func(k kernel) bool { return k.traits&computeBound != 0 })
		all = append(all, runner{"threads", twoThreads, isComputeBound, onWavetank(processor, best, 2)})
	}
	suitsAnyGPU := where(func(k kernel) bool { return k.group == portable || k.group.hasLoopInC() })
	isProduct := where(func(k kernel) bool { return k.group == product })
	all = append(all,
		runner{"bounds", bounded, ownProblem, onBest("check", "--only", "out-of-bounds,use-after-free")},
		runner{"checks", checked, ownProblem, onBest("check")},
		runner{"tenfold", tenfold, tenfoldProblem, onBest()},
		runner{"reference", interpreter, smallProblem, onWavetank(processor, engine.Interp, threads)},
		runner{"gfx942", instinct, suitsAnyGPU, onWavetank("gfx942", best, threads)},
		runner{"gfx1100", radeon, suitsAnyGPU, onWavetank("gfx1100", best, threads)},
		runner{"fast", fastSums, isProduct, onBest("run", "--stats", statsFile, "--mfma", "fast")},
	)

	inOpenCL := where(func(k kernel) bool { return k.group == portable || k.group == launching })
	all = append(all, runner{"pocl-debian", peer, inOpenCL, onPoCL("/etc/OpenCL/vendors", threads)})
	if vendors := condaPoCL(); vendors != "" {
		all = append(all, runner{"pocl-conda", peer, inOpenCL, onPoCL(vendors, threads)})
	}
	if threads == 1 { // a sequential loop is no fair peer for more
		all = append(all, runner{"c", peer, where(func(k kernel) bool { return k.group.hasLoopInC() }), inC})
	}
	return append(all, openBLASRunners(threads)...)
}

// openBLASRunners has one for each core type, since OpenBLAS picks a slow one for a CPU that is newer than itself.
func openBLASRunners(threads int) (all []runner) {
	engines := engine.Available()
	cores := map[engine.Kind]string{engine.Interp: "", engine.AVX2: "Haswell", engine.AVX512: "SkylakeX"}
	for engine, core := range cores {
		if slices.Contains(engines, engine) {
			all = append(all, runner{"openblas" + core, peer, plainProduct, onOpenBLAS(core, threads)})
		}
	}
	return all
}

// where runs the own problem of each kernel that is wanted.
func where(wanted func(k kernel) bool) problemFunc {
	return func(k kernel, _ int, own *problem) *problem {
		if wanted(k) {
			return own
		}
		return nil
	}
}

func ownProblem(_ kernel, _ int, own *problem) *problem { return own }

func smallProblem(k kernel, _ int, _ *problem) *problem { return new(k.problem(k.small)) }

func tenfoldProblem(k kernel, size int, _ *problem) *problem {
	if k.traits&scalable == 0 {
		return nil
	}
	return new(k.problem(10 * size))
}

func plainProduct(k kernel, size int, _ *problem) *problem {
	if k.group != product {
		return nil
	}
	return new(sgemm(size))
}

// onWavetank takes the name of a GPU, and the start of the command line, if that is not a plain run's.
func onWavetank(name string, engine engine.Kind, threads int, command ...string) commandFunc {
	if command == nil {
		command = []string{"run", "--stats", statsFile}
	}
	return func(ctx context.Context, w *workspace, k kernel) (*exec.Cmd, error) {
		program, err := w.program(ctx, k, name)
		if err != nil {
			return nil, err
		}
		device := []string{"--gpu", name, "--engine", engine.String(), "--threads", strconv.Itoa(threads)}
		cmd := exec.CommandContext(ctx, w.wavetank, slices.Concat(command, device, program)...)
		cmd.Env = append(os.Environ(), "WAVETANK_CACHE=off") // so that translation is timed
		return cmd, nil
	}
}

// condaPoCL returns the folder that names conda-forge's PoCL, if scripts/setup has installed that.
func condaPoCL() string {
	cache, _ := os.UserCacheDir() // without one, nothing is found
	vendors := filepath.Join(cache, "wavetank", "pocl", "etc", "OpenCL", "vendors")
	if _, err := os.Stat(vendors); err != nil {
		return ""
	}
	return vendors
}

func onPoCL(vendors string, threads int) commandFunc {
	return func(ctx context.Context, w *workspace, k kernel) (*exec.Cmd, error) {
		launcher, err := w.launcher(ctx, "opencl", "-lOpenCL")
		if err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, launcher, w.source(k))
		cmd.Env = append(os.Environ(),
			"OCL_ICD_VENDORS="+filepath.Join(vendors, "pocl.icd"), "POCL_CACHE_DIR="+w.path("pocl-cache"),
			fmt.Sprint("POCL_MAX_PTHREAD_COUNT=", threads), fmt.Sprint("POCL_CPU_MAX_CU_COUNT=", threads)) // PoCL 4 renamed it
		return cmd, nil
	}
}

func inC(ctx context.Context, w *workspace, k kernel) (*exec.Cmd, error) {
	launcher, err := w.build(ctx, k.name()+"-launcher", "cc",
		"-O3", "-march=native", w.path("launcher", "main.c"), w.path("kernels", k.name()+".c"), "-lm")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, launcher, os.DevNull)
	cmd.Env = []string{"GLIBC_TUNABLES=glibc.malloc.hugetlb=1"} // huge pages, as Wavetank's buffers have
	return cmd, nil
}

func onOpenBLAS(core string, threads int) commandFunc {
	return func(ctx context.Context, w *workspace, k kernel) (*exec.Cmd, error) {
		launcher, err := w.launcher(ctx, "blas", "-lopenblas")
		if err != nil {
			return nil, err
		}
		cmd := exec.CommandContext(ctx, launcher, w.source(k))
		cmd.Env = []string{fmt.Sprint("OPENBLAS_NUM_THREADS=", threads)} // and none of the user's other settings
		if core != "" {
			cmd.Env = append(cmd.Env, "OPENBLAS_CORETYPE="+core)
		}
		return cmd, nil
	}
}
