// Package memfile makes memory that several processes can map.
//
// A file has no path, so nothing is left of it once its last holder has ended, however that ends. Its size cannot
// change, so no holder can make another's mapping fault. Only Linux has such files.
package memfile

import (
	"errors"
	"os"

	"github.com/wavetank/wavetank/internal/host/nofork"
)

// ErrForeign is the error for a descriptor that is closed, or is not that of the file that was asked for.
var ErrForeign = errors.New("it is not shared memory that Wavetank has made, or that is gone")

// A File is memory with a descriptor, which the process's children do not inherit.
type File struct {
	*os.File
	Label string // what its maker says of it
	Size  uint64
}

// Close gives up the descriptor. Mappings stay.
func (f *File) Close() error { return nofork.Close(f.File) }
