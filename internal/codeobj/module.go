package codeobj

import (
	"fmt"
	"io"

	"github.com/wavetank/wavetank/internal/target"
)

// CheckModule returns nil if a file is a code object or a bundle, whose headers promise code for g
// that the file holds whole. If its only fault is to have none for g, the error wraps [ErrIncompatible].
// It reads only those headers, and leaves the rest to whoever loads the code.
func CheckModule(path string, g *target.GPU) error {
	f, err := Open(path)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	// The bundles of a host file are read from a section of it, not from the whole.
	if len(f.Entries) == 0 || f.Entries[0].bundle.file.r != io.ReaderAt(f.file) {
		return fmt.Errorf("%s is neither a code object nor an offload bundle", path)
	}
	if err := f.Check(path, g); err != nil {
		return fmt.Errorf("%w: %w", ErrIncompatible, err)
	}
	for _, e := range f.EntriesFor(g) {
		if e.bundle.compression != uncompressed {
			continue
		}
		if _, err := parse(e.bundle.file.part(e.bundle.offset+e.offset, e.Size), headerSteps); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}
