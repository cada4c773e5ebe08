package codeobj

import (
	"fmt"
	"io"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// CheckModule returns nil if a file is a code object or a bundle, with sound
// code for g. If its only fault is to have none for g, the error wraps [ErrIncompatible].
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
		if err := e.check(); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// maxFullyChecked is the size of a code object that takes a few milliseconds to parse.
const maxFullyChecked = 4 << 20

// check reads only the headers of a large object, which show whether the file holds it whole.
// Libraries load gigabytes of those, and the loader is to be the only one that parses them.
func (e Entry) check() (err error) {
	switch b := e.bundle; {
	case e.Size <= maxFullyChecked:
		_, err = e.Parse()
	case b.compression == uncompressed:
		_, err = parse(b.file.part(b.offset+e.offset, e.Size), headerSteps)
	}
	return err
}
