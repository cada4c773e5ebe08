// Package messagetest lets a test read Wavetank's messages.
package messagetest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// Capture returns what a function writes to standard error. The test must not be parallel.
func Capture(t *testing.T, f func()) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	testenv.Check(t, err)
	original := os.Stderr
	os.Stderr = file
	defer func() { os.Stderr = original }()
	f()
	testenv.Check(t, file.Close())
	return string(testenv.Must(os.ReadFile(file.Name())))
}
