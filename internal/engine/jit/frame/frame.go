// Package frame lays out the memory that generated code shares with Go.
//
// Generated code holds no address of the heap. It reaches all its data from three base pointers: the frame
// that a worker keeps for a program, the wave's vector file, and the wave itself.
//
//	frame        temporaries and spills, below the base; a [Header]; the words of each translation
//	vector file  the GPU's registers; a [Record]; the values that must outlast a suspension
package frame

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// Word is the index of 8 bytes in a frame. A translation has its own for exits, sites, counters and parameters.
type Word uint32

// FirstWord follows the header.
const FirstWord = Word(unsafe.Sizeof(Header{}) / 8)

// Offset returns the word's distance from the frame's base.
func (w Word) Offset() uintptr { return 8 * uintptr(w) }

// Header is the start of every frame.
type Header struct {
	LDS, LDSBytes uintptr
	Scratch       uintptr // of the wave that runs a single block
	ScratchBytes  uintptr // of any lane
	Exact         bool    // as the view is

	// The rest of the first lines serve a region, which goes from wave to wave by itself.
	Group     wave.Group
	Groups    [2]uint32 // how many the grid has in x and in y
	Following uint32    // workgroups that may yet start
	Serial    uint32    // counts the workgroups that have started
	Waves     uint32    // in a workgroup, or 0 if no other wave may start
	Live      uint32    // waves that have not ended
	First     uintptr   // the vector file of a workgroup's first wave
	Current   uintptr   // that of the wave that runs
	Reserve   int64     // no workgroup starts with less fuel than this

	Polls int64 // counts down to a stop
	Fence int64 // only ever locked

	MissAddress, MissSpan uint64 // what was not in a site's range
	Target                uint64 // of an indirect jump

	Call uintptr // the [Call] of the routine that runs

	Origin   uint64  // the address from which those in the GPU's code are measured
	Suspend  uintptr // the routine that saves the host's registers in the record, and returns to Go
	Entry    uintptr // of the region
	Prologue uintptr // the code that works out what the waves of a workgroup share, and then resumes Current
	ROMs     [MaxROMs]uintptr
}

// A Call is the arguments of the routine for a matrix product. That adds a run of products to C, and so gets D, whose
// items lie as far apart as registers do. The factors of each product follow, and then a zero.
type Call struct{ C, D Distance }

// A Distance says how far below the frame's base a matrix lies. An address would not do, since a wave that was
// suspended may go on in another frame.
type Distance uint32

// InVectorFile is added to a distance that is below the wave's [Record] instead.
const InVectorFile Distance = 1

// MaxROMs is how many tables the IR may have.
const MaxROMs = 32

// Drain is spent at once to make generated code stop. It is far more than any fuel, and so leaves the count
// of instructions in the low bits.
const Drain = 1 << 40

// A Record says where a wave goes on. It follows the registers in the wave's vector file.
type Record struct {
	Next    uintptr // the vector file of the wave that runs after it
	Resume  uintptr // the code at which it goes on
	Scratch uintptr
	Exit    Word   // at which it last stopped
	Index   uint32 // its number in its workgroup
	Serial  uint32 // the [Header.Serial] of the workgroup in which it last started

	Group wave.Group // noted by Go while the wave is suspended

	// The host's registers, and the code that needs them, unless it stopped at a barrier.
	Continue uintptr
	General  [16]uint64
	Masks    [8]uint64
	Vectors  [32][64]byte
}

// Offsets from the start of a vector file. Its private words begin with those that side exits read.
const (
	RecordOffset  = uintptr(wave.NumVectors) * RegisterBytes
	PrivateOffset = RecordOffset + (unsafe.Sizeof(Record{})+63)&^63
	PrivateBytes  = unsafe.Sizeof(wave.VectorFile{}) - PrivateOffset
)

// RegisterBytes is the size of one vector register of the GPU.
const RegisterBytes = unsafe.Sizeof(wave.Register{})

// RecordOf returns the record in a vector file.
func RecordOf(file *wave.VectorFile) *Record {
	return (*Record)(unsafe.Pointer(&file[wave.NumVectors]))
}

// PrivateWords returns the words that follow the record.
func PrivateWords(file *wave.VectorFile) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Add(unsafe.Pointer(file), PrivateOffset)), PrivateBytes/8)
}

// ScalarOffset returns the place of a scalar register in a wave.
func ScalarOffset(r ir.Reg) uintptr { return unsafe.Offsetof(wave.Wave{}.Scalar) + 4*uintptr(r) }

// An indirect jump has a table of the targets that it has met. Each entry is a tag, and then the address of code.
const (
	JumpEntries = 64
	JumpWords   = 2 * JumpEntries
)

// JumpTag identifies a target. It leaves out the top bit of the address, which no code has.
func JumpTag(pc uint64, full bool) uint64 {
	if full {
		return pc<<1 | 1
	}
	return pc << 1
}

// JumpHash and JumpShift turn a tag into the number of its entry: multiply, and then shift right.
const (
	JumpHash  = 0x9e3779b97f4a7c15
	JumpShift = 64 - 6
)
