package usage

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// lockByte waits for a lock that belongs to the open file, and not to the process. It thus outlasts the closing of
// another descriptor, such as the one through which SMI reads the table.
func lockByte(file *os.File, offset int, kind int16) error {
	for {
		err := unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLKW, &unix.Flock_t{Type: kind, Start: int64(offset), Len: 1})
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func isHeldElsewhere(file *os.File, index int) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(index), Len: 1}
	err := unix.FcntlFlock(file.Fd(), unix.F_OFD_GETLK, &lock)
	return err != nil || lock.Type != unix.F_UNLCK
}
