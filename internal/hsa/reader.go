package hsa

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/host/loaded"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// maxFileBytes limits a code object that is read from a file.
const maxFileBytes = 4 << 30

// reader is a code object that has yet to be loaded.
type reader struct {
	data    []byte
	storage storage
}

// storage tells tools where a code object came from. It is immutable.
type storage struct {
	addr vm.Addr
	size uint64
	uri  func() string
	kept []byte // what is at addr, if that is not the program's own memory
}

// inMemory leaves the URI until a tool asks for it, since that takes a search.
func inMemory(data []byte) storage {
	addr, size := vm.AddrOf(data), uint64(len(data))
	return storage{addr: addr, size: size, uri: sync.OnceValue(func() string { return memoryURI(addr, size) })}
}

// CreateReader names a code object in the program's memory, which must outlive the reader.
func (r *Runtime) CreateReader(object unsafe.Pointer, size uint64) (abi.Handle, error) {
	data, err := hostBytes(object, size)
	if err != nil {
		return 0, err
	}
	return r.readers.add(reader{data, inMemory(data)}), nil
}

// CreateFileReader names the code object that fills a file.
func (r *Runtime) CreateFileReader(fd int) (abi.Handle, error) {
	size, err := regularFileSize(fd)
	if err != nil {
		return 0, err
	}
	return r.CreateFilePartReader(fd, 0, size)
}

// CreateFilePartReader names a code object within a file.
func (r *Runtime) CreateFilePartReader(fd int, offset, size uint64) (abi.Handle, error) {
	fileSize, err := regularFileSize(fd)
	switch {
	case err != nil || size > maxFileBytes:
		return 0, abi.STATUS_ERROR_INVALID_FILE
	case size == 0 || offset > fileSize || size > fileSize-offset:
		return 0, abi.STATUS_ERROR_INVALID_CODE_OBJECT
	}
	data := make([]byte, size)
	for done := 0; done < len(data); {
		n, err := unix.Pread(fd, data[done:], int64(offset)+int64(done))
		if err != nil || n == 0 {
			return 0, abi.STATUS_ERROR_INVALID_FILE
		}
		done += n
	}
	s := inMemory(data)
	s.kept = data
	if path, named := loaded.PathOf(fd); named {
		uri := fileURI(path)
		if size < fileSize {
			uri += fileRange(offset, size)
		}
		s.uri = func() string { return uri }
	}
	return r.readers.add(reader{data, s}), nil
}

func regularFileSize(fd int) (uint64, error) {
	var stat unix.Stat_t
	err := unix.Fstat(fd, &stat)
	if err != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return 0, abi.STATUS_ERROR_INVALID_FILE
	}
	return uint64(stat.Size), nil
}

// DestroyReader retires a reader's handle.
func (r *Runtime) DestroyReader(h abi.Handle) error {
	_, err := r.readers.remove(h)
	return err
}

// memoryURI names the file that a code object is mapped from, or else its address.
// LLVM's guide to the AMDGPU back end has the syntax, under "Loaded Code Object Path URI".
func memoryURI(addr vm.Addr, size uint64) string {
	if path, offset, mapped := loaded.Source(uint64(addr), size); mapped {
		return fileURI(path) + fileRange(offset, size)
	}
	return fmt.Sprintf("memory://%d#offset=%#x&size=%d", os.Getpid(), uint64(addr), size)
}

func fileRange(offset, size uint64) string { return fmt.Sprintf("#offset=%d&size=%d", offset, size) }

func fileURI(path string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/_.~-"
	uri := []byte("file://")
	for _, c := range []byte(path) {
		if strings.IndexByte(plain, c) >= 0 {
			uri = append(uri, c)
		} else {
			uri = fmt.Appendf(uri, "%%%02X", c)
		}
	}
	return string(uri)
}
