package jit

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/wavetank/wavetank/internal/jit/x86"
	"github.com/wavetank/wavetank/internal/vm"
	"github.com/wavetank/wavetank/internal/wave"
)

// Generated code keeps these in registers. It never touches RSP or RBP, so
// that Go can handle a signal at any point.
var (
	frameRegister   = x86.R15 // the frame's vector slots
	waveRegister    = x86.R14 // the wave, plus waveBias
	vectorsRegister = x86.R13 // the vector file, plus vectorsBias
	stripRegister   = x86.R12 // the byte offset of the present strip in a register
	bitsRegister    = x86.R11 // the same, in a mask's bits
	scratchRegister = x86.RAX // holds the link when code leaves a unit
	secondScratch   = x86.RDX

	generalRegisters = []x86.Operand{x86.RCX, x86.RBX, x86.RSI, x86.RDI, x86.R8, x86.R9, x86.R10}
)

// Biased pointers reach twice as many registers with a one-byte displacement.
const (
	waveBias    = 128
	vectorsBias = 8192
)

// frame is one worker's memory for generated code. It holds no Go pointers.
// Slots hold the values that do not fit registers, and grow away from frameRegister.
type frame struct {
	_           [scalarSlotBytes]byte
	vectorSlots [vectorSlotBytes]byte

	miss   miss
	fuel   int64
	polls  int64
	fence  int64
	sheet  uintptr // the offset of the worker's, in a tally
	sites  [2 * sitesOfAKind]site
	trails [2 * sitesOfAKind]trail
}

const (
	scalarSlotBytes = 64 << 10
	vectorSlotBytes = 1 << 20
)

// Offsets from frameRegister.
const (
	frameBias       = unsafe.Offsetof(frame{}.vectorSlots)
	missOffset      = int(unsafe.Offsetof(frame{}.miss) - frameBias)
	missLowOffset   = missOffset + int(unsafe.Offsetof(miss{}.low))
	missHighOffset  = missOffset + int(unsafe.Offsetof(miss{}.high))
	missLanesOffset = missOffset + int(unsafe.Offsetof(miss{}.lanes))
	missWordOffset  = missOffset + int(unsafe.Offsetof(miss{}.uniform))
	fuelOffset      = int(unsafe.Offsetof(frame{}.fuel) - frameBias)
	pollsOffset     = int(unsafe.Offsetof(frame{}.polls) - frameBias)
	fenceOffset     = int(unsafe.Offsetof(frame{}.fence) - frameBias)
	sheetOffset     = int(unsafe.Offsetof(frame{}.sheet) - frameBias)
	sitesOffset     = int(unsafe.Offsetof(frame{}.sites) - frameBias)
	trailsOffset    = int(unsafe.Offsetof(frame{}.trails) - frameBias)
)

// Offsets in a wave. A slice's length follows its pointer.
const (
	scalarsOffset = unsafe.Offsetof(wave.Wave{}.Scalar)
	pcOffset      = unsafe.Offsetof(wave.Wave{}.PC)
	ldsOffset     = unsafe.Offsetof(wave.Wave{}.LDS)
	scratchOffset = unsafe.Offsetof(wave.Wave{}.Scratch)
	lengthOffset  = 8
)

// site caches the range that a global access last used. The zero site holds no address.
type site struct {
	start, size uint64
	host        uintptr
}

// siteID is the index of a site. Accesses may share one, at the cost of misses.
type siteID uint32

// sitesOfAKind serve loads, and as many more hold only writable ranges.
const sitesOfAKind = 2048

var sitesMade [2]atomic.Uint32

func newSite(write bool) siteID {
	kind := 0
	if write {
		kind = 1
	}
	return siteID(kind*sitesOfAKind) + siteID(sitesMade[kind].Add(1)%sitesOfAKind)
}

// offset is that of the site from frameRegister.
func (id siteID) offset() int { return sitesOffset + int(id)*int(unsafe.Sizeof(site{})) }

func (id siteID) writes() bool { return id >= sitesOfAKind }

// maxSiteBytes lets a signed dword reach all of a site, with room for displacements.
const maxSiteBytes = 1<<31 - 1<<21

// siteAround returns the range that holds an address, or the nearest part of a huge one.
func siteAround(view *vm.View, address uint64, write bool) (site, bool) {
	r, ok := view.Resolve(vm.Addr(address))
	if !ok || write && !r.Writable {
		return site{}, false
	}
	size := min(uint64(len(r.Bytes)), maxSiteBytes)
	offset := address - uint64(r.Start)
	skip := min(offset-min(offset, size/2), uint64(len(r.Bytes))-size)
	return site{start: uint64(r.Start) + skip, size: size, host: uintptr(unsafe.Pointer(&r.Bytes[skip]))}, true
}

// miss is what a failed range guard leaves behind: offsets from its site's start.
type miss struct {
	low, high [maxWidth]uint32 // of one strip
	lanes     uint64           // those of the strip that missed; 0 if the access is uniform
	uniform   uint64
}

// take returns the offset of the first lane that missed.
func (m *miss) take() uint64 {
	if m.lanes == 0 {
		return m.uniform
	}
	lane := bits.TrailingZeros64(m.lanes)
	m.lanes = 0
	return uint64(m.low[lane]) | uint64(m.high[lane])<<32
}
