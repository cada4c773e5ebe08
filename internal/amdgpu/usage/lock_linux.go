package usage

import (
	"os"

	"golang.org/x/sys/unix"
)

// An entry's lock covers one byte, whose offset is its index. It belongs to the open file and not to the process,
// so it outlasts the closing of another descriptor.

func lockEntry(file *os.File, index int, kind int16) error {
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: int64(index), Len: 1})
}

func isHeldElsewhere(file *os.File, index int) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(index), Len: 1}
	err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock)
	return err != nil || lock.Type != unix.F_UNLCK
}
