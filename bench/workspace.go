package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/wavetank/wavetank/compile"
)

//go:embed kernels launcher
var sources embed.FS

// processor is the one that Debian's HIP and libraries know.
const processor = "gfx90a"

// A workspace is a folder that holds the sources, and what is built from them.
type workspace struct {
	dir        string
	wavetank   string
	rootScript string // runs a command with ROCm 7.2
	keep       bool   // it stays, and so do the problems
}

func (w *workspace) path(elem ...string) string { return filepath.Join(w.dir, filepath.Join(elem...)) }

func (w *workspace) discard(dir string) {
	if !w.keep {
		_ = os.RemoveAll(dir) // it is in the temporary folder anyway
	}
}

func (w *workspace) source(k kernel) string { return w.path("kernels", k.file) }

func (w *workspace) launcher(ctx context.Context, runtime, library string) (string, error) {
	main, backEnd := w.path("launcher", "main.c"), w.path("launcher", runtime+".c")
	return w.build(ctx, runtime+"-launcher", "cc", "-O2", main, backEnd, library)
}

// program returns the launcher of a kernel for the GPU, and the file that it is to load.
func (w *workspace) program(ctx context.Context, k kernel, gpu string) ([]string, error) {
	if k.group == library {
		main, err := w.build(ctx, "main.o", "cc", "-O2", "-c", "-fPIC", w.path("launcher", "main.c"))
		if err != nil {
			return nil, err
		}
		launcher, err := w.build(ctx, k.name()+"-launcher", "hipcc",
			"--offload-arch="+processor, "-O3", "-std=c++17", main, w.source(k), "-Wl,--as-needed", "-lrocrand")
		return []string{launcher, os.DevNull}, err
	}
	launcher, err := w.launcher(ctx, "hsa", "-lhsa-runtime64")
	if err != nil {
		return nil, err
	}
	object, err := w.codeObject(ctx, k, gpu)
	return []string{launcher, object}, err
}

// codeObject compiles a kernel with the clang that is behind Debian's hipcc.
// For GPUs that it does not know well, a later one does.
func (w *workspace) codeObject(ctx context.Context, k kernel, gpu string) (string, error) {
	switch {
	case k.group.hasLoopInC() && gpu == processor:
		return w.compile(ctx, k, compile.Config{GPU: gpu, Compiler: "clang-15"})
	case k.group.hasLoopInC():
		return w.compile(ctx, k, compile.Config{GPU: gpu, Compiler: "clang-22"})
	case gpu != processor:
		// This is clang-15's version, so that the OpenCL kernels find their sizes in the same way on each GPU.
		options := []string{"-mcode-object-version=4"}
		return w.compile(ctx, k, compile.Config{GPU: gpu, Compiler: "clang-22", Options: options})
	}
	libraries, _ := filepath.Glob("/usr/lib/*/amdgcn/bitcode") // the pattern is well formed
	if len(libraries) == 0 {
		return "", errors.New("the device libraries are missing (Debian's rocm-device-libs)")
	}
	return w.build(ctx, k.name()+".co", "clang-15",
		"-O3", "-cl-std=CL1.2", "-target", "amdgcn-amd-amdhsa", "-mcpu="+processor,
		"--rocm-device-lib-path="+libraries[0], w.source(k))
}

func (w *workspace) compile(ctx context.Context, k kernel, config compile.Config) (string, error) {
	source, err := compile.ReadSource(w.source(k))
	if err != nil {
		return "", err
	}
	object, err := compile.Build(ctx, config, source)
	if err != nil {
		return "", err
	}
	path := w.path(k.name() + "-" + config.GPU + ".co")
	return path, os.WriteFile(path, object, 0o644)
}

// build compiles a file, once.
func (w *workspace) build(ctx context.Context, name, compiler string, args ...string) (string, error) {
	path := w.path(name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if out, err := exec.CommandContext(ctx, compiler, append(args, "-o", path)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, nil
}
