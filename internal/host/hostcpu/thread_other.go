//go:build !linux

package hostcpu

import "runtime"

// Yield offers the CPU to another goroutine.
func Yield() { runtime.Gosched() }

// Occupied stands for the CPUs that the threads of one job occupy. On this host, threads stay where it puts them.
type Occupied struct{}

// ClaimCurrent does nothing.
func (*Occupied) ClaimCurrent() {}

// ClaimFree does nothing.
func (*Occupied) ClaimFree() {}
