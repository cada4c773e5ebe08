package hsa

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// A FileRange is some bytes of a file that the program has open.
type FileRange struct {
	FD     int32
	Offset int64
	Size   uint64
}

// ReadFile fills device memory from a file, up to its end, and returns how many bytes that were.
// A failure of the file wraps its errno.
func (r *Runtime) ReadFile(to unsafe.Pointer, from FileRange) (uint64, error) {
	return r.moveFileRange(to, from, func(piece []byte, at int64) (int, error) {
		n, err := unix.Pread(int(from.FD), piece, at)
		r.tools.copied(r.space.Load().root, piece[:max(n, 0)], nil)
		return n, err
	})
}

// WriteFile is the reverse of [Runtime.ReadFile].
func (r *Runtime) WriteFile(from unsafe.Pointer, to FileRange) (uint64, error) {
	return r.moveFileRange(from, to, func(piece []byte, at int64) (int, error) {
		return unix.Pwrite(int(to.FD), piece, at)
	})
}

func (r *Runtime) moveFileRange(
	p unsafe.Pointer, f FileRange, move func(piece []byte, at int64) (int, error),
) (moved uint64, err error) {
	if f.FD < 0 || f.Size == 0 {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	var failure error
	place := Place{Base: p}
	err = r.with(transfer{place, place, Linear(f.Size)}, func(memory, _ []byte) {
		for n := 1; n > 0 && moved < f.Size; moved += uint64(max(n, 0)) {
			n, failure = move(memory[moved:], f.Offset+int64(moved))
		}
	})
	switch {
	case err != nil:
		return 0, r.refuse(abi.STATUS_ERROR_INVALID_ALLOCATION, err)
	case errors.Is(failure, unix.EBADF):
		return moved, errors.Join(abi.STATUS_ERROR_INVALID_ARGUMENT, failure)
	}
	return moved, failure
}
