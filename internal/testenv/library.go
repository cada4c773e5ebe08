package testenv

import (
	"path/filepath"
	"testing"
)

// RocRAND returns the path of Debian's prebuilt rocRAND, or calls [Missing].
func RocRAND(tb testing.TB) string {
	tb.Helper()
	return installed(tb, "librocrand-dev", "/usr/lib/*/librocrand.so")
}

// RocSPARSE returns the path of Debian's prebuilt rocSPARSE, or calls [Missing].
// It takes 1.3 GB, so only tests with the build tag "full" may ask for it.
func RocSPARSE(tb testing.TB) string {
	tb.Helper()
	return installed(tb, "librocsparse-dev", "/usr/lib/*/librocsparse.so")
}

// RocPRIM returns the path of rocPRIM's main header, or calls [Missing].
func RocPRIM(tb testing.TB) string {
	tb.Helper()
	return installed(tb, "librocprim-dev", "/usr/include/rocprim/rocprim.hpp")
}

// installed finds a file of a Debian package.
func installed(tb testing.TB, pkg, pattern string) string {
	tb.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		Missing(tb, pkg+" ("+pattern+")")
	}
	return paths[0]
}
