//go:build !linux

package vm

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// dropPages frees the memory behind b, which then reads as zeros.
func dropPages(b []byte) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&b[0]), uintptr(len(b)),
		unix.PROT_READ|unix.PROT_WRITE, anonymous|unix.MAP_FIXED)
	return err
}

// keepPagesSmall has nothing to do: only Linux makes pages huge unasked.
func keepPagesSmall([]byte) {}

// preferHugePages has nothing to do: only Linux takes the advice.
func preferHugePages([]byte) {}

func mapAgain(_, _ []byte) error { return errors.ErrUnsupported }
