package compile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

func (j *job) programPipeline(w *workspace) (p pipeline, err error) {
	source := j.sources[0]
	switch {
	case source.Language != HIP:
		return p, fmt.Errorf("%s is %v, which has no host code: run its kernels with 'wavetank launch'",
			source.Name, source.Language)
	case w.compiler.isCOMGR():
		return p, fmt.Errorf("%v cannot compile the host code of %s: install clang and lld", w.compiler, source.Name)
	}
	if err := w.compiler.checkLinker(); err != nil {
		return p, err
	}
	hip, err := findHIPRuntime(j.gpu)
	if err != nil {
		return p, err
	}
	t := findToolchain(w.compiler, j.gpu, j.options)
	if strings.HasSuffix(hip, ".so.5") {
		t.objectVersion = "4" // it launches no other
	}
	front, err := t.frontOptions(w, source)
	if err != nil {
		return p, fmt.Errorf("cannot compile %s: %w", source.Name, err)
	}
	args := func(input, output string, own ...string) []string {
		return slices.Concat(
			[]string{"--driver-mode=g++", "--offload-arch=" + j.gpu.Name, "-cuid=0", "-pthread", input, "-o", output},
			t.commonOptions(), front, j.options.all(), own)
	}
	clang := func(input string, own ...string) ([]byte, error) {
		output := w.newOutput("")
		return w.read(w.make(output, w.compiler.Path, args(input, output, own...)))
	}
	// The folder may hold a newer C++ library, which this HIP then needs.
	linking := []string{hip, "-L" + filepath.Dir(hip), "-Xlinker", "-rpath", "-Xlinker", filepath.Dir(hip)}
	if w.compiler.LLVM >= llvmWithVersion5 {
		linking = append(linking, "-no-hip-rt") // it would add the one beside the headers
	}
	// Only the object is cached. Linking is quick, and no linker tells of the files that it looked for in vain.
	return pipeline{
		dryRuns: [][]string{args(w.inputs[0], w.newOutput(""), "-c")},
		preprocess: func() ([][]byte, error) {
			text, err := clang(w.inputs[0], "-E") // for the GPU and for the host
			return [][]byte{w.withOriginalNames(text)}, err
		},
		build: func() ([]byte, bool, error) {
			object, err := clang(w.inputs[0], "-c")
			return object, true, err
		},
		finish: func(object []byte) ([]byte, error) {
			path, err := w.write("wavetank-input-0.o", object)
			if err != nil {
				return nil, err
			}
			return clang(path, append(linking, "--hip-link")...)
		},
		whole: func() ([]byte, error) { return clang(w.inputs[0], linking...) },
	}, nil
}

// findHIPRuntime returns a HIP library that knows a GPU. That of the headers' release is preferred.
func findHIPRuntime(gpu *target.GPU) (string, error) {
	root, version := findHIPHeaders()
	major, _, _ := strings.Cut(version, ".")
	var paths []string
	for _, dir := range libraryFoldersOf(root) { // a folder may hold several releases
		paths = append(paths, filesIn(dir, "libamdhip64.so."+major)...)
	}
	for _, dir := range libraryFolders() {
		releases := filesIn(dir, "libamdhip64.so.[0-9]")
		slices.Reverse(releases)
		paths = append(paths, releases...)
	}
	var unsuited error
	for _, path := range paths {
		_, err := codeobj.ChooseGPU(gpu, path)
		if err == nil {
			return path, nil
		}
		unsuited = cmp.Or(unsuited, fmt.Errorf("%w; 'wavetank launch' runs a kernel without HIP", err))
	}
	missing := errors.New("the HIP runtime is missing: install it (on Debian, libamdhip64-dev), or set ROCM_PATH")
	return "", cmp.Or(unsuited, missing)
}
