package hsa

import "golang.org/x/sys/unix"

// isReadOnly reports whether the process may read the last page of b, but not
// write it. Before Linux 5.14 it cannot tell, and reports false.
func isReadOnly(b []byte) bool {
	last := b[len(b)-1:]
	if onPages(unix.SYS_MADVISE, last, unix.MADV_POPULATE_WRITE) {
		return false
	}
	return onPages(unix.SYS_MADVISE, last, unix.MADV_POPULATE_READ)
}
