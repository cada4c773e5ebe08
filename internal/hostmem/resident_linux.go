package hostmem

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// resident returns how many bytes of a mapping are in memory, in whole pages.
func resident(start *byte, size int) (bytes int) {
	var flags [4096]byte
	page := os.Getpagesize()
	for at := 0; at < size; at += len(flags) * page {
		n := min(size-at, len(flags)*page)
		_, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Add(unsafe.Pointer(start), at)), uintptr(n), uintptr(unsafe.Pointer(&flags)))
		if errno != 0 {
			break
		}
		for _, f := range flags[:(n+page-1)/page] {
			bytes += int(f&1) * page
		}
	}
	return bytes
}
