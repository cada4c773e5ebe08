package vm

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// dropPages frees the memory behind b, which then reads as zeros.
func dropPages(b []byte) error { return unix.Madvise(b, unix.MADV_DONTNEED) }

// dropSharedPages frees the memory behind b at all of its addresses, if it is shared.
func dropSharedPages(b []byte) { _ = unix.Madvise(b, unix.MADV_REMOVE) }

// keepPagesSmall stops a touch of one small allocation from costing a huge
// page. A kernel that refuses the advice has no huge pages.
func keepPagesSmall(b []byte) { _ = unix.Madvise(b, unix.MADV_NOHUGEPAGE) }

// preferHugePages saves most of the page faults and TLB misses of a large buffer.
func preferHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

// mapAgain makes shared memory appear at other addresses too. Unlike a file, that takes no descriptor.
func mapAgain(at, shared []byte) error {
	from, to := unsafe.Pointer(&shared[0]), unsafe.Pointer(&at[0])
	_, err := unix.MremapPtr(from, 0, to, uintptr(len(at)), unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED)
	return err
}
