package hsa

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/settings"
	"github.com/wavetank/wavetank/internal/vm"
)

// hostBytes returns the program's own memory at p, if the process has it all.
func hostBytes(p unsafe.Pointer, size uint64) ([]byte, error) {
	if p == nil || size == 0 || size > uint64(settings.MaxMemory) || uint64(uintptr(p))+size < size {
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	bytes := unsafe.Slice((*byte)(p), size)
	if unix.Msync(hostPages(bytes), unix.MS_ASYNC) != nil { // does nothing, but fails at a hole
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return bytes, nil
}

// hostPages extends b back to the start of its first page.
func hostPages(b []byte) []byte {
	lead := int(vm.AddrOf(b) % vm.Addr(os.Getpagesize()))
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(&b[0]), -lead)), lead+len(b))
}
