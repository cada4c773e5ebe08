package compile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/atomicfile"
	"github.com/wavetank/wavetank/internal/host/diskcache"
)

const systemRoot = "/usr"

// rocmRoots lists the folders that may hold parts of ROCm, the preferred first.
func rocmRoots() (roots []string) {
	if root := os.Getenv("ROCM_PATH"); root != "" {
		root, _ = filepath.Abs(root)
		roots = append(roots, root)
	}
	roots = append(roots, "/opt/rocm")
	if own := diskcache.UserDir(); own != "" { // where scripts/setup installs
		installed := filesIn(own, "rocm-*")
		slices.Reverse(installed)
		roots = append(roots, installed...)
	}
	return append(roots, systemRoot)
}

func libraryFoldersOf(root string) []string {
	lib := filepath.Join(root, "lib")
	return append([]string{lib, lib + "64"}, filesIn(lib, "*-linux-gnu")...)
}

func libraryFolders() (dirs []string) {
	for _, root := range rocmRoots() {
		dirs = append(dirs, libraryFoldersOf(root)...)
	}
	return dirs
}

// filesIn is a glob in which the folder's name is taken literally.
func filesIn(dir, pattern string) (paths []string) {
	listing, _ := os.ReadDir(dir)
	for _, file := range listing {
		if matches, _ := filepath.Match(pattern, file.Name()); matches {
			paths = append(paths, filepath.Join(dir, file.Name()))
		}
	}
	return paths
}

func exists(elem ...string) bool {
	_, err := os.Stat(filepath.Join(elem...))
	return err == nil
}

func isaLibrary(gpu *target.GPU) string {
	return "oclc_isa_version_" + strings.TrimPrefix(gpu.Name, "gfx")
}

// areRecent reports whether device libraries are those of ROCm 6.1 or later.
func areRecent(libraries string) bool { return exists(libraries, "oclc_abi_version_600.bc") }

// findDeviceLibraries returns a folder of device libraries that know a GPU and suit a compiler, or "".
// An old compiler cannot read recent ones. A recent one links ROCm 5's, but printf then crashes.
func findDeviceLibraries(c Compiler, gpu *target.GPU) string {
	roots := rocmRoots()
	if os.Getenv("ROCM_PATH") == "" { // those that came with the compiler are best
		slices.SortStableFunc(roots, func(a, b string) int { return len(withLLVM(b, c.LLVM)) - len(withLLVM(a, c.LLVM)) })
	}
	for _, root := range roots {
		for _, dir := range deviceLibraryFolders(root, c) {
			suited := areRecent(dir) == (c.LLVM >= llvmWithLateLinking) || strings.HasPrefix(c.Path, root+"/llvm/")
			if suited && exists(dir, isaLibrary(gpu)+".bc") {
				return dir
			}
		}
	}
	return ""
}

// deviceLibraryFolders lists where a root may keep device libraries that are not too new for a compiler.
func deviceLibraryFolders(root string, c Compiler) []string {
	dirs := withLLVM(root, c.LLVM)
	for _, parent := range append([]string{root, filepath.Join(root, "lib", "llvm")}, libraryFoldersOf(root)...) {
		dirs = append(dirs, filepath.Join(parent, "amdgcn", "bitcode"))
	}
	for older := c.LLVM - 1; older >= llvmWithLateLinking; older-- {
		dirs = append(dirs, withLLVM(root, older)...)
	}
	return dirs
}

// withLLVM returns the folder of device libraries that a root has among the resources of one version of clang, if any.
func withLLVM(root string, version int) []string {
	for _, layout := range []string{
		"lib/llvm-%[1]d/lib/clang/%[1]d/amdgcn/bitcode", // Debian's
		"lib/llvm/lib/clang/%d/lib/amdgcn/bitcode",      // AMD's
		"lib/llvm/lib/clang/%d/amdgcn/bitcode",
	} {
		if dir := filepath.Join(root, fmt.Sprintf(layout, version)); exists(dir) {
			return []string{dir}
		}
	}
	return nil
}

var hipVersionPart = regexp.MustCompile(`(?m)^#define HIP_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)`)

// findHIPHeaders returns the root that holds HIP's headers, or "", and their version.
func findHIPHeaders() (root, version string) {
	for _, root := range rocmRoots() {
		text, _ := atomicfile.Read(filepath.Join(root, "include", "hip", "hip_version.h"), maxSourceSize)
		if parts := hipVersionPart.FindAllSubmatch(text, -1); len(parts) == 3 {
			return root, fmt.Sprintf("%s.%s.%s", parts[0][1], parts[1][1], parts[2][1])
		}
	}
	return "", ""
}

// findClangResources returns the folder of the built-in headers that suit a COMGR, or "".
func findClangResources(c Compiler) string {
	lib := filepath.Dir(c.Path)
	debian := fmt.Sprintf("/usr/lib/llvm-%d/lib", c.LLVM)
	for _, parent := range []string{lib + "/llvm/lib", lib + "/../llvm/lib", lib, debian, "/usr/lib"} {
		for _, dir := range filesIn(filepath.Join(parent, "clang"), fmt.Sprint(c.LLVM, "*")) {
			if exists(dir, "include", "opencl-c-base.h") {
				return dir
			}
		}
	}
	return ""
}
