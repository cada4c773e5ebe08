package nofork

import "golang.org/x/sys/unix"

// KeepMemory leaves whole pages out of children, as the GPU's driver does. If the host refuses, they only cost more.
func KeepMemory(b []byte) { _ = unix.Madvise(b, unix.MADV_DONTFORK) }
