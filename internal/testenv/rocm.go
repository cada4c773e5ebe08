package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// ROCm returns the folder of HIP 6.3, or calls [Missing]. The default is where
// scripts/setup puts it.
func ROCm(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("WAVETANK_TEST_ROCM")
	if cache, err := os.UserCacheDir(); dir == "" && err == nil {
		dir = filepath.Join(cache, "wavetank", "rocm-6.3")
	}
	if _, err := os.Stat(filepath.Join(dir, "lib", "libamdhip64.so.6")); err != nil {
		Missing(tb, "HIP 6.3 in "+dir+" (WAVETANK_TEST_ROCM)")
	}
	return dir
}

// RootScript returns the path of scripts/rocm-root.
func RootScript() string {
	_, self, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(self), "..", "..", "scripts", "rocm-root")
}

// HIPRoot returns the folder of the root with HIP 7.2, or calls [Missing]. Only a [Full] run may ask for it.
func HIPRoot(tb testing.TB) string {
	tb.Helper()
	folder, err := exec.CommandContext(tb.Context(), RootScript(), "path", "hip").Output()
	if err != nil {
		Missing(tb, "the root with HIP 7.2 (scripts/rocm-root make hip)")
	}
	return strings.TrimSuffix(string(folder), "\n")
}
