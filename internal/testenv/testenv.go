// Package testenv finds the outside tools that tests use, and runs them.
//
// A test skips only through [Missing], which names the tool.
package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Missing skips the test for want of the named tool. Under
// WAVETANK_REQUIRE_TOOLS=1 it fails the test instead.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("WAVETANK_REQUIRE_TOOLS") == "1" {
		tb.Fatalf("missing tool: %s", what)
	}
	tb.Skipf("missing tool: %s", what)
}

// Check fails the test if there is an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must returns the result of a call that a test only builds on, and panics if that has failed.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// Extent says how far a slow test goes: as far as usual, or all the way under WAVETANK_TEST_EXHAUSTIVE=1.
func Extent[T any](usual, exhaustive T) T {
	if Exhaustive() {
		return exhaustive
	}
	return usual
}

// Exhaustive reports whether tests are to leave out nothing for the sake of time.
func Exhaustive() bool { return os.Getenv("WAVETANK_TEST_EXHAUSTIVE") == "1" }

// Tool returns the path of a program on PATH, or calls [Missing].
func Tool(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name)
	}
	return path
}

// Bundler returns the path of LLVM's offload bundler, in the folder where it finds llvm-objcopy.
func Bundler(tb testing.TB) string {
	tb.Helper()
	path, err := filepath.EvalSymlinks(Tool(tb, "clang-offload-bundler-22"))
	Check(tb, err)
	return path
}

// Run feeds stdin to a tool and returns its output. The test fails if the tool does.
func Run(tb testing.TB, stdin []byte, name string, args ...string) []byte {
	tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), Tool(tb, name), args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}
