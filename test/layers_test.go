package test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

const module = "github.com/wavetank/wavetank/"

// rootPackage stands for package wavetank, which has no sub-packages of its own.
const rootPackage = ""

// layers orders the packages. Each, with its sub-packages, may import only itself and later rows.
var layers = [][]string{
	{"test", "bench", "conformance"},
	{"cmd/wavetank"},
	{"cmd/libhsa"},
	{"internal/kernels/suite", "internal/kernels/convtrial", "internal/kernels/tuning", "internal/run/outfile"},
	{"blas", "conv"},
	{"internal/kernels/tile"},
	{rootPackage},
	{"compile"},
	{"internal/hsa"},
	{"internal/tool", "internal/amdgpu/disasm", "internal/hsa/hostcall", "internal/amdgpu/kernarg"},
	{"internal/gpu"},
	{"internal/engine/jit"},
	{"internal/engine/interp"},
	{"internal/engine/lift"},
	{"internal/amdgpu/isa", "internal/amdgpu/codeobj", "internal/engine/wave", "internal/run/settings", "internal/run/record"},
	{"internal/amdgpu/topology"},
	{"internal/engine/ir", "internal/vm", "internal/amdgpu/target", "internal/kernels/rank", "internal/tool/finding", "internal/optiontable"},
	{"internal/format/npy"},
	{"internal/format/filekind", "internal/format/commandlog"},
	{"internal/host/atomicfile", "internal/host/hostcpu", "internal/host/hostmem", "internal/format/lines", "internal/host/textfile", "internal/testenv"},
	{"internal/format/number"},
}

// layerOf returns the entry of [layers] that covers a package, and its row, or -1.
func layerOf(pkg string) (entry string, row int) {
	for row, entries := range layers {
		for _, entry := range entries {
			if entry == rootPackage && pkg+"/" == module || strings.HasPrefix(pkg+"/", module+entry+"/") {
				return entry, row
			}
		}
	}
	return "", -1
}

type goPackage struct {
	ImportPath string
	Imports    []string
	CgoFiles   []string
}

func goTool(t *testing.T, env []string, args ...string) []byte {
	t.Helper()
	testenv.Check(t, dependOn("cmd", "compile", "internal", "bench", "blas", "conv"))
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "go"), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = inModule(), append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v %v: %v\n%s", env, cmd, err, &stderr)
	}
	return out
}

func listPackages(t *testing.T) (packages []goPackage) {
	t.Helper()
	out := goTool(t, []string{"CGO_ENABLED=1"}, "list", "-json=ImportPath,Imports,CgoFiles", "./...")
	for decoder := json.NewDecoder(strings.NewReader(string(out))); decoder.More(); {
		var pkg goPackage
		testenv.Check(t, decoder.Decode(&pkg))
		packages = append(packages, pkg)
	}
	return packages
}

func TestPackagesImportOnlyLowerLayers(t *testing.T) {
	t.Parallel()
	for _, pkg := range listPackages(t) {
		entry, row := layerOf(pkg.ImportPath)
		if row < 0 {
			t.Errorf("%s has no place in the table of layers", pkg.ImportPath)
			continue
		}
		for _, imported := range pkg.Imports {
			if itsEntry, itsRow := layerOf(imported); itsRow >= 0 && itsRow <= row && itsEntry != entry {
				t.Errorf("%s imports %s, which is not below it", pkg.ImportPath, imported)
			}
		}
	}
}

func TestOnlyTheHSALibraryNeedsCgo(t *testing.T) {
	t.Parallel()
	var pure []string
	for _, pkg := range listPackages(t) {
		if entry, _ := layerOf(pkg.ImportPath); entry == "cmd/libhsa" {
			continue
		}
		if len(pkg.CgoFiles) > 0 {
			t.Errorf("%s uses cgo in %v", pkg.ImportPath, pkg.CgoFiles)
		}
		pure = append(pure, pkg.ImportPath)
	}
	for _, host := range append([]string{"linux/amd64", "darwin/arm64"}, testenv.Extent(nil, []string{"linux/arm64"})...) {
		goos, goarch, _ := strings.Cut(host, "/")
		goTool(t, []string{"CGO_ENABLED=0", "GOOS=" + goos, "GOARCH=" + goarch}, slices.Concat([]string{"build"}, pure)...)
	}
}

func TestNoBulkyFileIsCommitted(t *testing.T) {
	t.Parallel()
	const limit = 1 << 20
	out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "git"), "-C", inModule(), "ls-files", "-z").Output()
	if err != nil {
		return // this is no clone, so nothing is
	}
	for name := range strings.SplitSeq(strings.TrimRight(string(out), "\x00"), "\x00") {
		if info, err := os.Stat(inModule(name)); err == nil && info.Size() > limit {
			t.Errorf("%s has %d bytes: is it a program's output?", name, info.Size())
		}
	}
}
