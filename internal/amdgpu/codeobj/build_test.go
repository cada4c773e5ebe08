package codeobj

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// produce runs a command that takes -o, and returns the path of its output.
func produce(t testing.TB, stdin string, command string, more ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out")
	words := append(strings.Fields(command), more...)
	testenv.Run(t, []byte(stdin), words[0], append(words[1:], "-o", out)...)
	return out
}

const clangHIP = "clang-22 -x hip -O2 -nogpuinc -nogpulib testdata/kernels.hip "

// compile builds a bare code object.
func compile(t testing.TB, flags string) string {
	t.Helper()
	return produce(t, "", clangHIP+"--cuda-device-only --no-gpu-bundle-output "+flags)
}

// library builds a host library that has a bundle for each set of flags.
func library(t testing.TB, flags ...string) string {
	t.Helper()
	var objects []string
	for _, f := range flags {
		objects = append(objects, produce(t, "", clangHIP+"-c -fPIC "+f))
	}
	return produce(t, "", "ld.lld-22 -shared --allow-multiple-definition", objects...)
}

func assemble(t testing.TB, source, flags string) string {
	t.Helper()
	return produce(t, source, "llvm-mc-22 -triple amdgcn-amd-amdhsa -filetype=obj "+flags)
}

func link(t testing.TB, objects ...string) string {
	t.Helper()
	return produce(t, "", "ld.lld-22 -shared", objects...)
}

func handwritten(t testing.TB) string {
	t.Helper()
	return link(t, assemble(t, "", "-mcpu=gfx942 testdata/handwritten.s"))
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	testenv.Check(t, err)
	return data
}

func store(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	testenv.Check(t, os.WriteFile(path, data, 0o666))
	return path
}

func mustParse(t testing.TB, path string) *Object {
	t.Helper()
	o, err := Parse(contents(t, path))
	testenv.Check(t, err)
	return o
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}
