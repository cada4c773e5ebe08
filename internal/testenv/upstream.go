package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Upstream returns the path of one of AMD's files under $WAVETANK_TEST_UPSTREAM, or calls [Missing].
func Upstream(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(os.Getenv("WAVETANK_TEST_UPSTREAM"), name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, name+" under WAVETANK_TEST_UPSTREAM")
	}
	return path
}
