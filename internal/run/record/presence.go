package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/wavetank/wavetank/internal/host/hostmem"
)

const presenceSuffix = ".open"

// A presence is a file beside the record of a process that has not finished with the GPU. It tells two things that a
// record cannot, since no code runs when a process is killed. Its lock shows that the process lives. Its one byte is 1
// while a kernel runs, and is mapped, so that a dispatch makes no system call for it.
type presence struct {
	file    *os.File
	busy    []byte
	kernels int
}

func newPresence(path string) (*presence, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	p := &presence{file: file}
	_, err = file.Write([]byte{0}) // a store to a hole would crash on a full disk
	if err == nil {
		// Unlike a lock of flock, this one does not pass to a forked child.
		err = syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
	}
	if err == nil {
		p.busy, err = hostmem.Map(0, 1, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED, int(file.Fd()))
	}
	if err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

func (p *presence) addKernels(n int) {
	p.kernels += n
	p.busy[0] = byte(min(p.kernels, 1))
}

// remove ignores errors, since a file that is left over is unlocked, and says that no kernel runs.
func (p *presence) remove() {
	hostmem.Unmap(p.busy)
	_ = os.Remove(p.file.Name())
	_ = p.file.Close()
}

// Presence is how a process stands that has not finished with the GPU.
type Presence struct {
	Alive     bool
	MidKernel bool // a kernel runs, or did when the process ended
}

// readPresence also returns the process's id as the caller sees it, if it is alive.
func readPresence(path string) (p Presence, pid int, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, 0, nil
	} else if err != nil {
		return p, 0, err
	}
	defer file.Close() //nolint:errcheck // it is only read
	lock := syscall.Flock_t{Type: syscall.F_RDLCK}
	if err := syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock); err != nil {
		return p, 0, err
	}
	var busy [1]byte
	_, _ = file.Read(busy[:]) // it is empty only while it is made
	return Presence{Alive: lock.Type != syscall.F_UNLCK, MidKernel: busy[0] != 0}, int(lock.Pid), nil
}

// Users returns the processes that have the GPU open, of those with a record in a folder or below it.
// One that has no id in the caller's namespace counts as 0.
func Users(dir string) (pids []int) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) != presenceSuffix {
			return nil
		}
		if p, pid, _ := readPresence(path); p.Alive { // Collect tells of what cannot be read
			pids = append(pids, pid)
		}
		return nil
	})
	return pids
}
