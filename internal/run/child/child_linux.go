package child

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// diesWithParent passes on the one fatal signal that cannot be relayed.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// dieOf lets a signal take its default action. Package signal cannot: Go's own
// handler would answer SIGABRT or SIGSEGV with a stack trace.
func dieOf(s syscall.Signal) {
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) // a core file of ours would replace the program's
	const sigsetSize = 8
	var defaultAction [4]uint64 // a struct sigaction; SIG_DFL is zero
	action := unsafe.Pointer(&defaultAction)
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(s), uintptr(action), 0, sigsetSize, 0, 0)
	runtime.LockOSThread()
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), s)
}

// repeatsKeyboard reports whether to hold a signal back because the terminal
// has probably sent it to the program too, which would take one Ctrl-C for two.
// Go does not tell a signal's sender. So a program that has no handler, and
// cannot notice a repeat, gets the signal in any case.
func repeatsKeyboard(s syscall.Signal, pid int) bool {
	return (s == syscall.SIGINT || s == syscall.SIGQUIT) && inForeground(pid) && handles(pid, s)
}

// inForeground reports whether the keyboard's signals reach both this process and another.
func inForeground(pid int) bool {
	terminal, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(terminal) //nolint:errcheck // it was only asked
	foreground, err := unix.IoctlGetUint32(terminal, unix.TIOCGPGRP)
	group, _ := unix.Getpgid(pid)
	return err == nil && int(foreground) == group && group == unix.Getpgrp()
}

func handles(pid int, s syscall.Signal) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, field, _ := strings.Cut(string(status), "\nSigCgt:")
	var caught uint64
	_, err := fmt.Sscanf(field, "%x", &caught)
	return err == nil && caught>>(s-1)&1 != 0
}

// watchInput returns a test of whether any process has read from standard input since. If it cannot tell, it says yes.
func watchInput() (wasRead func() bool) {
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err == nil {
		_, err = unix.InotifyAddWatch(events, "/proc/self/fd/0", unix.IN_ACCESS)
	}
	return func() bool {
		pending, _ := unix.IoctlGetUint32(events, unix.TIOCINQ)
		return err != nil || pending > 0
	}
}
