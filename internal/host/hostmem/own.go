package hostmem

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/host/interval"
)

// own is the memory that Wavetank has mapped. A kernel that may use the program's memory must be kept out of it.
var own struct {
	sync.Mutex
	interval.Map[bool]
}

// Map is mmap for Wavetank's own memory. It takes the hint if that is free, and -1 for no file.
func Map(hint uintptr, size, prot, flags, fd int) ([]byte, error) {
	own.Lock()
	defer own.Unlock()
	p, err := unix.MmapPtr(fd, 0, unsafe.Add(nil, hint), uintptr(size), prot, flags)
	if err != nil {
		return nil, err
	}
	b := unsafe.Slice((*byte)(p), size)
	own.Set(spanOf(b), true)
	return b, nil
}

// Unmap undoes [Map], for any whole pages. It can fail only by leaking address space, which no caller could mend.
func Unmap(b []byte) {
	if len(b) == 0 {
		return
	}
	own.Lock()
	defer own.Unlock()
	_ = unix.MunmapPtr(unsafe.Pointer(&b[0]), uintptr(len(b)))
	own.Set(spanOf(b), false)
}

// OwnAt reports whether [Map] has mapped an address, with the widest span around it of which the same holds.
func OwnAt(address uint64) (same interval.Span, isOwn bool) {
	own.Lock()
	defer own.Unlock()
	return own.At(address)
}

func spanOf(b []byte) interval.Span {
	start, page := uint64(uintptr(unsafe.Pointer(&b[0]))), uint64(unix.Getpagesize())
	return interval.Span{Start: start, End: (start + uint64(len(b)) + page - 1) / page * page}
}
