package memfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/host/nofork"
)

const (
	prefix = "wavetank-shared:"
	seals  = unix.F_SEAL_SHRINK | unix.F_SEAL_GROW | unix.F_SEAL_SEAL
)

// Create returns size bytes of zeros, which only the same user can open. The label has at most 200 bytes.
func Create(label string, size uint64) (*File, error) {
	fd, err := unix.MemfdCreate(prefix+label, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, explain(err)
	}
	file := os.NewFile(uintptr(fd), "shared memory")
	err = errors.Join(file.Chmod(0o600), file.Truncate(int64(size)))
	if err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, seals)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return newFile(file, label, size), nil
}

// Open opens the file for which a process has a descriptor. The numbers may be anything: no other kind of file is
// ever opened.
func Open(pid, fd int) (*File, error) {
	place, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/%d", pid, fd), unix.O_PATH, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrForeign
	} else if err != nil {
		return nil, explain(err)
	}
	defer place.Close() //nolint:errcheck // it only names the file

	path := fmt.Sprintf("/proc/self/fd/%d", place.Fd())
	name, _ := os.Readlink(path)
	label, ours := strings.CutPrefix(strings.TrimSuffix(name, " (deleted)"), "/memfd:"+prefix)
	if !ours {
		return nil, ErrForeign
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, explain(err)
	}
	sealed, _ := unix.FcntlInt(file.Fd(), unix.F_GET_SEALS, 0)
	info, err := file.Stat()
	if err != nil || sealed < 0 || sealed&seals != seals {
		return nil, errors.Join(ErrForeign, file.Close())
	}
	return newFile(file, label, uint64(info.Size())), nil
}

// Duplicate returns another descriptor, which is the caller's to close.
func (f *File) Duplicate() (int, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	return fd, explain(err)
}

func explain(err error) error {
	if errors.Is(err, unix.EMFILE) {
		return fmt.Errorf("%w; each shared allocation takes one, so raise `ulimit -n`", unix.EMFILE)
	}
	return err
}

func newFile(file *os.File, label string, size uint64) *File {
	nofork.KeepFile(file)
	return &File{file, label, size}
}
