//go:build !linux

package nofork

// KeepMemory has nothing to do, since the HSA library runs only on Linux.
func KeepMemory([]byte) {}
