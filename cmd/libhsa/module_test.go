//go:build linux && amd64

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/hsa/hsatest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// testModuleLoad checks which files reach a stand-in for HIP, whose answer is 42.
// dir holds the library, and good is a code object for the default GPU.
func testModuleLoad(t *testing.T, dir, good string) {
	compile := func(name, source string, flags ...string) string {
		path := filepath.Join(dir, name)
		args := append([]string{"-x", "c", "-", "-x", "none", "-fPIC", "-o", path}, flags...)
		testenv.Run(t, []byte(source), "cc", args...)
		return path
	}
	// Its table of targets is what tells the library which GPUs a HIP knows.
	hip := compile("libamdhip64.so.6", `const char targets[] = "gfx90a:sramecc+:xnack-\0gfx90a";
		int hipModuleLoad() { return 42; }`, "-shared")
	const user = `#include <stdio.h>
		int hipModuleLoad(void *, const char *);
		int main(int argc, char **argv) { printf("%d", hipModuleLoad(&argc, argv[1])); return 0; }`
	linked := compile("linked", user, hip)
	opener := compile("opener", `#include <dlfcn.h>
		int main(int argc, char **argv) {
			void *plugin = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
			return ((int (*)(int, char **))dlsym(plugin, "main"))(argc, argv);
		}`, "-ldl")
	plugin := compile("plugin.so", user, "-shared", hip)

	whole, err := os.ReadFile(good)
	testenv.Check(t, err)
	file := func(name string, data []byte) string {
		path := filepath.Join(dir, name)
		testenv.Check(t, os.WriteFile(path, data, 0o644))
		return path
	}
	for path, want := range map[string]struct{ answer, reason string }{
		good:                               {"42", ""},
		filepath.Join(dir, "missing"):      {"42", ""},
		file("cut", whole[:len(whole)/2]):  {"200", "truncated"},
		file("text", []byte("some words")): {"200", "neither a code object nor"},
		linked:                             {"200", "neither a code object nor"},
		file("other", hsatest.Kernels(t, "gfx942")): {"209", "holds code for gfx942"},
	} {
		for _, program := range []string{linked, opener} {
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), program, path, plugin)
			cmd.Env = []string{"LD_PRELOAD=" + filepath.Join(dir, frontName)}
			cmd.Stderr = &stderr
			answer, err := cmd.Output()
			said := stderr.String()
			saidReason := strings.Contains(said, want.reason) && (said == "") == (want.reason == "")
			if err != nil || string(answer) != want.answer || !saidReason {
				t.Errorf("%s: got %q, %q and %v, want %+v", cmd, answer, said, err, want)
			}
		}
	}
}
