package hsa

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// maxHostBytes bounds the CPU's pools, and any one range of the program's own memory.
const maxHostBytes = 16 << 40

// hostBytes returns the program's own memory at p, if the process has it all.
func hostBytes(p unsafe.Pointer, size uint64) ([]byte, error) {
	if p == nil || size == 0 || size > maxHostBytes || uint64(uintptr(p))+size < size {
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	bytes := unsafe.Slice((*byte)(p), size)
	if !onPages(unix.SYS_MSYNC, bytes, unix.MS_ASYNC) { // does nothing, but fails at a hole
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return bytes, nil
}

// onPages makes a system call on the pages of b, and reports whether it succeeded.
// It may be Go's memory, outside which no slice must start.
func onPages(call uintptr, b []byte, flag uintptr) bool {
	start := uintptr(vm.AddrOf(b))
	lead := start % uintptr(os.Getpagesize())
	_, _, errno := unix.Syscall(call, start-lead, lead+uintptr(len(b)), flag)
	return errno == 0
}
