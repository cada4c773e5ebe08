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

// A group is some folders with the packages below them. "." is package wavetank alone.
type group []string

// levels orders the groups. A package may import its own group and the levels below, but no other group of its level.
var levels = [][]group{
	{{"test"}, {"bench"}, {"conformance"}},
	{{"cmd/wavetank"}, {"cmd/libhsa"}},
	{{"internal/cli"}},
	{{"blas", "conv", "internal/kernels"}},
	{{"."}},
	{{"internal/run"}},
	{{"internal/hsa"}, {"internal/tool"}, {"compile"}},
	{{"internal/gpu"}, {"internal/optiontable"}},
	{{"internal/engine"}},
	{{"internal/amdgpu"}},
	{{"internal/vm"}, {"internal/format"}},
	{{"internal/host"}, {"internal/testenv"}},
}

// hidden lists packages that only their own group may import, each with its exceptions.
var hidden = map[string]group{
	"internal/engine/jit":    nil,
	"internal/engine/interp": {"internal/tool"}, // the checks step through instructions
}

// holds reports whether a package, by its path in the module, belongs to g.
func (g group) holds(pkg string) bool {
	return slices.ContainsFunc(g, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

// groupOf returns the group of a package and its index in [levels], or nil.
func groupOf(pkg string) (g group, level int) {
	for level, groups := range levels {
		for _, g := range groups {
			if g.holds(pkg) {
				return g, level
			}
		}
	}
	return nil, 0
}

// pathInModule returns that of an import path, or "" for another module's.
func pathInModule(importPath string) string {
	if importPath+"/" == module {
		return "."
	}
	if path, ours := strings.CutPrefix(importPath, module); ours {
		return path
	}
	return ""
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

func TestImportsGoDownward(t *testing.T) {
	t.Parallel()
	for _, pkg := range listPackages(t) {
		path := pathInModule(pkg.ImportPath)
		own, level := groupOf(path)
		if own == nil {
			t.Errorf("%s belongs to no group", path)
			continue
		}
		for _, importPath := range pkg.Imports {
			imported := pathInModule(importPath)
			if imported == "" || own.holds(imported) {
				continue
			}
			if _, itsLevel := groupOf(imported); itsLevel <= level {
				t.Errorf("%s imports %s, which is not below it", path, imported)
			}
			for folder, excepted := range hidden {
				if (group{folder}).holds(imported) && !excepted.holds(path) {
					t.Errorf("%s imports %s: use the interfaces of its group", path, imported)
				}
			}
		}
	}
}

// Each instruction's meaning is stated once, so whatever runs or checks instructions sees only their IR.
func TestEnginesAndChecksKnowNoMnemonics(t *testing.T) {
	t.Parallel()
	consumers := group{"internal/engine/interp", "internal/engine/jit", "internal/tool/check", "internal/tool/probe"}
	mnemonics := group{"internal/amdgpu/isa", "internal/engine/lift"}
	for _, pkg := range listPackages(t) {
		for _, imported := range pkg.Imports {
			if consumers.holds(pathInModule(pkg.ImportPath)) && mnemonics.holds(pathInModule(imported)) {
				t.Errorf("%s imports %s", pkg.ImportPath, imported)
			}
		}
	}
}

func TestOnlyTheHSALibraryNeedsCgo(t *testing.T) {
	t.Parallel()
	var pure []string
	for _, pkg := range listPackages(t) {
		if pkg.ImportPath == module+"cmd/libhsa" {
			continue
		}
		if len(pkg.CgoFiles) > 0 {
			t.Errorf("%s uses cgo in %v", pkg.ImportPath, pkg.CgoFiles)
		}
		pure = append(pure, pkg.ImportPath)
	}
	hosts := append([]string{"linux/amd64", "darwin/arm64"}, testenv.Extent(nil, []string{"linux/arm64"})...)
	for _, host := range hosts {
		goos, goarch, _ := strings.Cut(host, "/")
		env := []string{"CGO_ENABLED=0", "GOOS=" + goos, "GOARCH=" + goarch}
		goTool(t, env, slices.Concat([]string{"build"}, pure)...)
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
