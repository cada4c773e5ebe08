package hsa

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// maxFileBytes limits a code object that is read from a file.
const maxFileBytes = 4 << 30

// CreateReader names a code object in the program's memory, which must outlive the reader.
func (r *Runtime) CreateReader(object unsafe.Pointer, size uint64) (abi.Handle, error) {
	data, err := hostBytes(object, size)
	if err != nil {
		return 0, err
	}
	return r.readers.add(data), nil
}

// CreateFileReader names the code object that fills a file.
func (r *Runtime) CreateFileReader(fd int) (abi.Handle, error) {
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size > maxFileBytes {
		return 0, abi.STATUS_ERROR_INVALID_FILE
	}
	data := make([]byte, stat.Size)
	for done := 0; done < len(data); {
		n, err := unix.Pread(fd, data[done:], int64(done))
		if err != nil || n == 0 {
			return 0, abi.STATUS_ERROR_INVALID_FILE
		}
		done += n
	}
	return r.readers.add(data), nil
}

// DestroyReader retires a reader's handle.
func (r *Runtime) DestroyReader(h abi.Handle) error {
	_, err := r.readers.remove(h)
	return err
}
