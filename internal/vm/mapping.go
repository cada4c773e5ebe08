package vm

import (
	"fmt"
	"sync/atomic"
	"unsafe"
)

// Addr is a device address.
type Addr uint64

func (a Addr) String() string { return fmt.Sprintf("%#x", uint64(a)) }

// AddrOf returns the host address of b's first byte.
func AddrOf(b []byte) Addr { return Addr(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// PageSize is the device's page. Allocations start on one and are rounded up
// to whole ones.
const PageSize = 4096

// Range is a run of device addresses with the host bytes behind it.
type Range struct {
	Start    Addr
	Bytes    []byte
	Writable bool // by the view that resolved it
}

// End returns the first address past r.
func (r Range) End() Addr { return r.Start + Addr(len(r.Bytes)) }

// slice returns the part of r from start to end, which must lie inside it.
func (r Range) slice(start, end Addr) Range {
	return Range{Start: start, Bytes: r.Bytes[start-r.Start : end-r.Start : end-r.Start]}
}

// Kind says what a mapping is for, so that a fault message can name it.
type Kind uint8

// The kinds of mapping.
const (
	Device     Kind = iota // device memory
	Pinned                 // host memory that the runtime allocated
	Registered             // the program's own memory, lent to the device
	Code                   // a loaded code object, its variables included
	Runtime                // queues, signals and the like
	Virtual                // addresses to which the program attaches memory
	Managed                // host memory that the program may give to GPUs page by page
)

func (k Kind) String() string {
	return [...]string{
		Device:     "device allocation",
		Pinned:     "pinned host allocation",
		Registered: "registered host buffer",
		Code:       "code object",
		Runtime:    "runtime buffer",
		Virtual:    "reserved address range",
		Managed:    "managed allocation",
	}[k]
}

// Mapping is one allocation, or one piece of host memory lent to the device.
// Its exported fields never change.
type Mapping struct {
	Addr  Addr   // device address of Bytes[0]
	Bytes []byte // exactly the bytes asked for; the host may write them, unless they are Virtual
	Kind  Kind

	home *heap  // owner of slot; nil for host memory at its own address
	slot []byte // the address space that the mapping occupies, guard gap included

	ownsSlot bool // the slot lies where the program chose, and is not its home's to reuse

	block  atomic.Pointer[Block] // nil unless it holds one
	inFile atomic.Bool           // other processes may have some of its memory

	// regions are what the device sees, in address order. They are nil once
	// the mapping is freed. Guarded by Root.mu.
	regions []*region
}

// part is a stretch of a mapping with one access.
type part struct {
	Range
	access Access
}

// region is a part that the device sees. It is immutable.
type region struct {
	part
	owner *Mapping
	id    uint64 // unique in its root; orders regions that start together
}

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) &^ (unit - 1) }
