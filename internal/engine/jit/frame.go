package jit

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/jit/x86"
	"github.com/wavetank/wavetank/internal/engine/wave"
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
