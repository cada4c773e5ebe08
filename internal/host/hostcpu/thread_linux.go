package hostcpu

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

func yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

func currentCPU() int {
	var cpu uint32
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	return int(cpu)
}

// A Crew starts the threads of one job on different CPUs. A thread that wakes
// while no CPU is idle queues behind its waker, and Linux leaves it there for
// a millisecond or more, even if another CPU falls idle just afterward.
// The zero value is ready, and safe for concurrent use.
type Crew struct {
	mu    sync.Mutex
	taken unix.CPUSet
}

// Stay claims the caller's CPU.
func (c *Crew) Stay() { c.claim() }

// Join claims a CPU, and moves the caller to another if its own is taken. The
// host is free to move it again. It does nothing if the host refuses.
func (c *Crew) Join() {
	taken, shared := c.claim()
	if !shared {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	free := allowed
	for i := range free {
		free[i] &^= taken[i]
	}
	if unix.SchedSetaffinity(0, &free) == nil { // which fails if none is
		c.claim()
		_ = unix.SchedSetaffinity(0, &allowed) // which cannot fail where a part of it did not
	}
}

func (c *Crew) claim() (taken unix.CPUSet, shared bool) {
	cpu := currentCPU()
	c.mu.Lock()
	defer c.mu.Unlock()
	shared = c.taken.IsSet(cpu)
	c.taken.Set(cpu)
	return c.taken, shared
}
