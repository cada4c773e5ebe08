package vm

import "golang.org/x/sys/unix"

// dropPages frees the memory behind b, which then reads as zeros.
func dropPages(b []byte) error { return unix.Madvise(b, unix.MADV_DONTNEED) }

// keepPagesSmall stops a touch of one small allocation from costing a huge
// page. A kernel that refuses the advice has no huge pages.
func keepPagesSmall(b []byte) { _ = unix.Madvise(b, unix.MADV_NOHUGEPAGE) }

// preferHugePages saves most of the page faults and TLB misses of a large buffer.
func preferHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
