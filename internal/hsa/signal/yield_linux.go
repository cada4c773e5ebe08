package signal

import "golang.org/x/sys/unix"

// yieldCPU goes past Go's scheduler, which knows only its own threads.
func yieldCPU() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }
