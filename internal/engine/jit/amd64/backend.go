// Package amd64 is the JIT's back end for x86-64, with AVX2 or AVX-512. It selects instructions and allocates
// registers for a graph of host vectors, in one pass over the blocks.
//
// The code never touches RBP, and moves RSP only to call a routine, which cannot fault. Go can thus handle a signal
// at any point.
//
//	emit.go      goes through the blocks and their nodes
//	values.go    finds how long each value lives, and which need no code of their own
//	allocate.go  hands out registers and spill slots, and operands.go fetches values into them
//	edges.go     carries the registers from block to block
//	scalar.go, vector.go, memory.go and pick.go encode the operations; avx2.go and avx512.go hold what differs
//	exits.go     leaves generated code, and suspends and resumes it
package amd64

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/wavetank/wavetank/internal/engine/jit/amd64/x86"
	"github.com/wavetank/wavetank/internal/engine/jit/backend"
	"github.com/wavetank/wavetank/internal/engine/jit/frame"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// The back ends.
var (
	AVX512 backend.Backend = &extension{
		name: "avx512", newDialect: newAVX512, present: hasAVX512, masks: 8,
		target: backend.Target{Width: 16, Registers: 32, Masks: true, Broadcasts: true, PicksPairs: true},
	}
	AVX2 backend.Backend = &extension{
		name: "avx2", newDialect: newAVX2, present: hasAVX2,
		target: backend.Target{Width: 8, Registers: 16},
	}
)

var (
	// Every processor with these also has F16C and LZCNT.
	hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
	// DQ has VPMOVM2Q and the logic on doubles. VL has the narrow forms of the vector registers above 15.
	// BW has the operations on bytes and halves.
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512BW
)

// extension is one of x86's sets of vector instructions.
type extension struct {
	name       string
	present    bool
	target     backend.Target
	masks      int // registers; without any, a mask is a vector of all ones or zeros
	newDialect func(*x86.Assembler) dialect
}

func (x *extension) String() string              { return x.name }
func (x *extension) Available() bool             { return x.present }
func (x *extension) Target() *backend.Target     { return &x.target }
func (x *extension) NewEmitter() backend.Emitter { return newEmitter(x) }

func (*extension) Enter(code uintptr, base unsafe.Pointer, w *wave.Wave, fuel int64) (frame.Word, int64) {
	exit, left := enter(code, base, unsafe.Pointer(w.Vector), unsafe.Pointer(w), fuel)
	return frame.Word(exit), left
}

// Generated code keeps these in registers.
var (
	frameRegister   = x86.R15
	waveRegister    = x86.R14 // a region has no use for it, and allocates it
	vectorsRegister = x86.R13
	fuelRegister    = x86.R12
	scratchRegister = x86.RAX  // holds the exit when code returns
	scratchMask     = x86.K(7) // only with AVX-512
)

// The general registers that hold values, in a single block and in a region.
var (
	blockRegisters  = []x86.Operand{x86.RCX, x86.RDX, x86.RBX, x86.RSI, x86.RDI, x86.R8, x86.R9, x86.R10, x86.R11}
	regionRegisters = append(slices.Clip(blockRegisters), waveRegister)
)

// A dialect writes the operations in which the extensions differ. Results come first, are registers, and may
// be the same as a source unless it says otherwise. Only an operand named m may be memory. A dialect may
// overwrite the scratch registers, of which the highest vector register is one.
type dialect interface {
	compareIntegers(mask, x, m x86.Operand, test integerTest, negate bool)
	compareSingles(mask, x, m x86.Operand, predicate int64)
	compareDoubles(half, x, m x86.Operand, predicate int64)
	blend(result, mask, m, otherwise x86.Operand)
	// blendLanes is blend for a constant mask.
	blendLanes(result x86.Operand, lanes uint64, m, otherwise x86.Operand)
	// pick does any that takes lanes of both x and m. Its result is a register of its own.
	pick(result, x, m x86.Operand, lanes []int8)

	// maskOps returns the instructions that move and combine masks.
	maskOps() maskOps
	constantMask(lanes uint64) x86.Operand
	maskFromBits(mask, m x86.Operand)
	maskToBits(dword, mask x86.Operand)

	loadMasked(result, m, mask x86.Operand)
	// storeMasked may return code that belongs out of line.
	storeMasked(m, x, mask x86.Operand) (rare func())
	// loadApart loads a dword for each lane, faster than a gather does. Its result is a register of its own.
	loadApart(result x86.Operand, m func(lane int) x86.Operand)
	// gather loads every lane if there is no mask. Its result is a register of its own.
	gather(result, m, mask x86.Operand)
	storeWords(m, x x86.Operand)
	storeBytes(m, x x86.Operand)
}

type maskOps struct{ move, and, or, xor *x86.Op }

type integerTest uint8

const (
	equalTest integerTest = iota
	lessUnsignedTest
	lessSignedTest
)
