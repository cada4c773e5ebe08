package testenv

import (
	"os"
	"path/filepath"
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
