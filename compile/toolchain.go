package compile

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// A toolchain is a compiler with the headers and device libraries that it needs for one GPU.
// A part that is missing matters only when a source needs it.
type toolchain struct {
	compiler      Compiler
	gpu           *target.GPU
	options       options
	libraries     string // the folder of the device libraries
	objectVersion string
	lanes         int
}

// Versions of LLVM at which something changes.
const (
	llvmWithVersion5    = 17 // its code objects of version 5 have their final form
	llvmWithIRLinking   = 17 // it heeds -mlink-builtin-bitcode when its input is LLVM IR
	llvmWithLateLinking = 19 // it has -mlink-builtin-bitcode-postopt, and needs ROCm 6's libraries
)

// quiet lets each step be given the options of all.
const quiet = "-Qunused-arguments"

var (
	noLibraries = []string{"-nogpulib", "--no-offloadlib"}
	noHeaders   = []string{"-nogpuinc", "--no-offload-inc"}
)

func findToolchain(c Compiler, gpu *target.GPU, o options) toolchain {
	t := toolchain{
		compiler: c, gpu: gpu, options: o,
		libraries: findDeviceLibraries(c, gpu), objectVersion: "5", lanes: gpu.Lanes,
	}
	oldLibraries := t.libraries != "" && !c.isCOMGR() && !areRecent(t.libraries)
	if c.LLVM < llvmWithVersion5 || oldLibraries {
		t.objectVersion = "4"
	}
	if gpu.Name == gpu.Generic {
		t.objectVersion = "6" // the first that has generic targets
	}
	for _, arg := range o.driver {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "-mwavefrontsize64":
			t.lanes = 64
		case "-mno-wavefrontsize64":
			t.lanes = gpu.Lanes
		case "-mcode-object-version":
			t.objectVersion = value
		case "--rocm-device-lib-path", "--hip-device-lib-path":
			t.libraries = value
		}
	}
	return t
}

func (t toolchain) files() []string {
	if t.libraries == "" {
		return nil
	}
	return filesIn(t.libraries, "*.bc")
}

func (t toolchain) commonOptions() []string {
	return []string{"-O3", quiet, "-mcode-object-version=" + t.objectVersion}
}

// usesCOMGRsLibraries reports whether a language gets the device libraries that
// COMGR carries. Version 2.4 leaves them out for HIP, even when asked.
func (t toolchain) usesCOMGRsLibraries(l Language) bool {
	return t.compiler.isCOMGR() && !t.options.has(noLibraries...) && (l == OpenCL || t.compiler.LLVM >= llvmWithVersion5)
}

func (t toolchain) checkLibraries() error {
	if t.libraries == "" {
		return target.UnsupportedError{Cause: fmt.Errorf("there are no device libraries for %s that suit LLVM %d: "+
			"install rocm-device-libs (from LLVM %d on, those of ROCm 6 or later: see installing.md in the manual), "+
			"set ROCM_PATH, or pass -nogpulib to do without",
			t.gpu.Name, t.compiler.LLVM, llvmWithLateLinking)}
	}
	return nil
}

// chooseLibraries lists the device libraries for a build in which the driver will not choose them.
func (t toolchain) chooseLibraries(objectVersion string, more ...string) (paths []string, err error) {
	waveSize := map[int]string{32: "oclc_wavefrontsize64_off", 64: "oclc_wavefrontsize64_on"}[t.lanes]
	names := append(slices.Clone(more), "ocml", "ockl", "oclc_daz_opt_off", "oclc_unsafe_math_off", "oclc_finite_only_off",
		"oclc_correctly_rounded_sqrt_on", waveSize, isaLibrary(t.gpu), "oclc_abi_version_"+objectVersion+"00")
	for _, name := range names {
		paths = append(paths, filesIn(t.libraries, name+".bc")...) // releases differ in which they have
	}
	return paths, t.checkLibraries()
}

func linkOptions(libraries []string) (args []string) {
	for _, path := range libraries {
		args = append(args, "-Xclang", "-mlink-builtin-bitcode", "-Xclang", path)
	}
	return args
}

func folderOf(s Source) string {
	dir, _ := filepath.Abs(filepath.Dir(s.Name))
	return dir
}

// frontOptions returns the options that give HIP or OpenCL C its headers and libraries.
func (t toolchain) frontOptions(w *workspace, s Source) ([]string, error) {
	headers, err := t.headerOptions(w, s)
	if err != nil {
		return nil, err
	}
	var libraries []string
	switch {
	case t.options.has(noLibraries...), t.usesCOMGRsLibraries(s.Language):
	case t.compiler.isCOMGR():
		var paths []string
		paths, err = t.chooseLibraries(t.objectVersion, "hip")
		libraries = linkOptions(paths)
	default:
		err = t.checkLibraries()
		libraries = []string{"--rocm-device-lib-path=" + t.libraries}
		if s.Language == OpenCL && t.compiler.LLVM >= llvmWithLateLinking { // printf turns into calls late
			libraries = append(libraries, "-Xclang", "-mlink-builtin-bitcode-postopt")
		}
	}
	return slices.Concat([]string{"-iquote", folderOf(s)}, headers, libraries), err
}

//go:embed include/hip/hip_runtime.h
var runtimeHeader []byte

var includesRuntime = regexp.MustCompile(`(?m)^\s*#\s*include\s*[<"]hip/hip_runtime\.h`)

func (t toolchain) headerOptions(w *workspace, s Source) (args []string, err error) {
	if t.compiler.isCOMGR() {
		resources := findClangResources(t.compiler)
		if resources == "" {
			return nil, fmt.Errorf("%v lacks clang's own headers: install them (on Debian, libclang-common-%d-dev)",
				t.compiler, t.compiler.LLVM)
		}
		args = []string{"-resource-dir", resources, "-isystem", filepath.Join(resources, "include", "cuda_wrappers")}
		if s.Language == OpenCL {
			args = []string{
				"-isystem", filepath.Join(resources, "include"),
				"-Xclang", "-finclude-default-header", "-Xclang", "-fdeclare-opencl-builtins",
			}
		}
	}
	if s.Language == OpenCL {
		return append(args, "-cl-std=CL2.0"), nil
	}
	args = append(args, "-std=c++17")
	if t.options.has(noHeaders...) {
		return args, nil
	}
	root, version := findHIPHeaders()
	if root == "" {
		return nil, errors.New("HIP's headers are missing: install them (on Debian, libamdhip64-dev), or set ROCM_PATH")
	}
	wrapper, err := w.write("include/hip/hip_runtime.h", runtimeHeader)
	if err != nil {
		return nil, err
	}
	args = append(args, "-isystem", filepath.Dir(filepath.Dir(wrapper)),
		"-D__HIP_PLATFORM_AMD__", fmt.Sprint("-D__WAVETANK_LANES=", t.lanes))
	if root != systemRoot { // whose headers would otherwise win
		args = append(args, "-isystem", filepath.Join(root, "include"))
	}
	if t.compiler.isCOMGR() { // whose driver finds no HIP, so it is told what clang's would add
		args = append(args, "-nogpuinc", "-include", "__clang_hip_runtime_wrapper.h")
	} else {
		args = append(args, "--rocm-path="+root, "--hip-version="+version)
	}
	if !includesRuntime.Match(s.Text) { // a source that does include it may define macros first
		args = append(args, "-include", "hip/hip_runtime.h")
	}
	return args, nil
}
