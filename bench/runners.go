package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/settings"
)

//go:embed kernels launcher
var sources embed.FS

// A runner is one of Wavetank's engines, or a peer.
type runner struct {
	name string
	// command returns a launcher for the named kernel, with its first argument: the file to load.
	command func(ctx context.Context, w *workshop, kernel string) (*exec.Cmd, error)
	// emulated runners leave statsFile in their folder.
	emulated bool
}

const (
	statsFile = "stats.json"
	pocl      = "pocl"
)

// runners lists all that this host has, the fastest engine first.
func runners() []runner {
	var all []runner
	for _, e := range gpu.Engines() {
		all = append(all, runner{name: e.String(), command: onWavetank(e), emulated: true})
	}
	return append(all, runner{name: pocl, command: onPoCL})
}

func onWavetank(engine settings.Engine) func(context.Context, *workshop, string) (*exec.Cmd, error) {
	return func(ctx context.Context, w *workshop, kernel string) (*exec.Cmd, error) {
		launcher, err := w.launcher(ctx, "hip", "-lamdhip64")
		if err != nil {
			return nil, err
		}
		object, err := w.codeObject(ctx, kernel)
		if err != nil {
			return nil, err
		}
		return exec.CommandContext(ctx, w.wavetank, "run", "--gpu", processor, "--engine", engine.String(),
			"--threads", strconv.Itoa(w.threads), "--stats", statsFile, launcher, object), nil
	}
}

func onPoCL(ctx context.Context, w *workshop, kernel string) (*exec.Cmd, error) {
	launcher, err := w.launcher(ctx, "opencl", "-lOpenCL")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, launcher, w.source(kernel))
	threads := strconv.Itoa(w.threads)
	// PoCL 4 renamed the variable.
	cmd.Env = append(os.Environ(), "POCL_MAX_PTHREAD_COUNT="+threads, "POCL_CPU_MAX_CU_COUNT="+threads, "POCL_CACHE_DIR="+w.path("pocl-cache"))
	return cmd, nil
}

// A workshop is a folder that holds the sources, and what is built from them.
type workshop struct {
	dir      string
	wavetank string
	threads  int
}

func (w *workshop) path(elem ...string) string { return filepath.Join(w.dir, filepath.Join(elem...)) }

func (w *workshop) source(kernel string) string { return w.path("kernels", kernel+".cl") }

func (w *workshop) launcher(ctx context.Context, runtime, library string) (string, error) {
	return w.build(ctx, runtime+"-launcher", "cc", "-O2", w.path("launcher", "main.c"), w.path("launcher", runtime+".c"), library)
}

// processor is the one that Debian's HIP knows.
const processor = "gfx90a"

// codeObject compiles a kernel with the clang that is behind Debian's hipcc.
func (w *workshop) codeObject(ctx context.Context, kernel string) (string, error) {
	libraries, _ := filepath.Glob("/usr/lib/*/amdgcn/bitcode") // the pattern is well formed
	if len(libraries) == 0 {
		return "", errors.New("the device libraries are missing (Debian's rocm-device-libs)")
	}
	return w.build(ctx, kernel+".co", "clang-15", "-O3", "-cl-std=CL1.2", "-target", "amdgcn-amd-amdhsa", "-mcpu="+processor,
		"--rocm-device-lib-path="+libraries[0], w.source(kernel))
}

// build compiles a file, once.
func (w *workshop) build(ctx context.Context, name, compiler string, args ...string) (string, error) {
	path := w.path(name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if out, err := exec.CommandContext(ctx, compiler, append(args, "-o", path)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, nil
}
