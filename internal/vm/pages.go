package vm

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/host/hostmem"
)

const (
	hugePage  = 2 << 20
	readWrite = unix.PROT_READ | unix.PROT_WRITE
	anonymous = unix.MAP_PRIVATE | unix.MAP_ANON | unix.MAP_NORESERVE
)

// Pages is backing memory that has no device address, for such things as
// registers, LDS and scratch.
type Pages []byte

// Reserve returns size bytes of zeros, aligned to a page.
func Reserve(size int) (Pages, error) {
	b, err := mmapSmall(size, readWrite)
	if err != nil {
		return nil, fmt.Errorf("%w: mapping %d bytes: %w", ErrNoMemory, size, err)
	}
	return b, nil
}

// Decommit returns the memory of whole pages to the host, and keeps their addresses.
func (p Pages) Decommit() error { return mapZeros(p, unix.PROT_NONE) }

// mapZeros puts fresh private memory in the place of whole pages.
func mapZeros(b []byte, prot int) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&b[0]), uintptr(len(b)), prot, anonymous|unix.MAP_FIXED)
	keepPagesSmall(b)
	return err
}

// Release returns what was reserved to the host. p may be nil.
func (p Pages) Release() { hostmem.Unmap(p) }

// mmapSmall maps memory that will be touched sparsely.
func mmapSmall(size, prot int) ([]byte, error) {
	b, err := mmap(size, prot)
	if err == nil {
		keepPagesSmall(b)
	}
	return b, err
}

// mmapHuge maps memory at a multiple of hugePage. size is in whole host pages.
func mmapHuge(size, prot int) ([]byte, error) {
	b, err := mmap(size+hugePage, prot)
	if err != nil {
		return nil, err
	}
	lead := int(-AddrOf(b) % hugePage)
	hostmem.Unmap(b[:lead])
	hostmem.Unmap(b[lead+size:])
	b = b[lead : lead+size : lead+size]
	preferHugePages(b)
	return b, nil
}

func mmapShared(size int) ([]byte, error) {
	return mmapAs(0, size, readWrite, anonymous&^unix.MAP_PRIVATE|unix.MAP_SHARED)
}

func mmap(size, prot int) ([]byte, error) { return mmapAs(0, size, prot, anonymous) }

// mmapAs maps at the hint if that is free, and otherwise anywhere.
func mmapAs(hint Addr, size, prot, flags int) ([]byte, error) {
	check := hostmem.CheckAddresses
	if prot&unix.PROT_WRITE != 0 && flags&unix.MAP_PRIVATE != 0 {
		check = hostmem.CheckMapping
	}
	if err := check(uint64(size)); err != nil {
		return nil, err
	}
	return hostmem.Map(uintptr(hint), size, prot, flags, -1)
}
