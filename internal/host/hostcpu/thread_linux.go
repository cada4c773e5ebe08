package hostcpu

import (
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Yield offers the CPU to another thread, however long that may keep it.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

func currentCPU() int {
	var cpu uint32
	unix.RawSyscallNoError(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0)
	return int(cpu)
}

// Occupied is the set of CPUs that the threads of one job occupy. It serves to start each of them on a CPU of its own.
// A thread that wakes while no CPU is idle queues behind the thread that woke it, and Linux leaves it there for a
// millisecond or more, even if another CPU falls idle just afterward.
// The zero value is empty, and safe for concurrent use.
type Occupied struct {
	mu    sync.Mutex
	taken unix.CPUSet
}

// ClaimCurrent adds the caller's CPU to the set.
func (o *Occupied) ClaimCurrent() { o.claim() }

// ClaimFree adds the caller's CPU to the set. If it was there already, the caller moves to a free one and adds that.
// The host may move it again. The caller stays where it is if the host refuses.
func (o *Occupied) ClaimFree() {
	taken, shared := o.claim()
	if !shared {
		return
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return
	}
	free := allowed
	for i := range free {
		free[i] &^= taken[i]
	}
	if err := unix.SchedSetaffinity(0, &free); err != nil {
		return // no CPU is free
	}
	o.claim()
	_ = unix.SchedSetaffinity(0, &allowed) // which cannot fail where a part of it did not
}

func (o *Occupied) claim() (taken unix.CPUSet, shared bool) {
	cpu := currentCPU()
	o.mu.Lock()
	defer o.mu.Unlock()
	shared = o.taken.IsSet(cpu)
	o.taken.Set(cpu)
	return o.taken, shared
}
