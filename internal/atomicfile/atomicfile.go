// Package atomicfile writes files so that a reader sees all of one, or what was there before.
package atomicfile

import (
	"crypto/rand"
	"os"
	"path/filepath"
)

// Write replaces a file.
func Write(path string, data []byte) error {
	draft := draftBeside(path)
	err := os.WriteFile(draft, data, 0o666)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// Check returns the error, if any, with which [Write] would fail to begin.
func Check(path string) error {
	draft := draftBeside(path)
	if err := os.WriteFile(draft, nil, 0o666); err != nil {
		return err
	}
	return os.Remove(draft)
}

func draftBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".wavetank-"+rand.Text())
}
