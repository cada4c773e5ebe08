package jit

import (
	"golang.org/x/sys/cpu"

	"github.com/wavetank/wavetank/internal/engine/jit/x86"
)

// Target is a host instruction set.
type Target uint8

// The targets.
const (
	AVX512 Target = iota
	AVX2
)

func (t Target) String() string { return targets[t].name }

// Available reports whether this host can run code for t.
func (t Target) Available() bool {
	// Every processor with these also has F16C and LZCNT.
	x := cpu.X86
	common := canGenerate && x.HasAVX2 && x.HasFMA && x.HasBMI1 && x.HasBMI2 && x.HasPOPCNT
	return common && (t == AVX2 || x.HasAVX512F && x.HasAVX512DQ)
}

// targetInfo is all that the JIT knows of a target.
type targetInfo struct {
	name          string
	width         int  // lanes in a strip
	vectors       int  // registers
	masks         int  // mask registers; without any, a mask is a vector of all ones or zeros
	permutesPairs bool // it has opPermute2
	broadcasts    bool // any operand in memory can be one element for all lanes
	emitter       func(*x86.Assembler) vectorEmitter
}

var targets = [...]targetInfo{
	AVX512: {name: "avx512", width: 16, vectors: 32, masks: 8, permutesPairs: true, broadcasts: true, emitter: newAVX512},
	AVX2:   {name: "avx2", width: 8, vectors: 16, emitter: newAVX2},
}

const maxVectorBytes = 64

// bytes returns the size of a vector.
func (t *targetInfo) bytes() int { return 4 * t.width }

// vectorEmitter writes the operations in which targets differ. Results come
// first, are registers, and may be the same as a source unless it says
// otherwise. Only an operand named m may be memory. The highest vector register
// and the highest mask register are the emitter's own.
type vectorEmitter interface {
	compareIntegers(mask, x, m x86.Operand, test integerTest, negate bool)
	compareSingles(mask, x, m x86.Operand, predicate int64)
	compareDoubles(half, x, m x86.Operand, predicate int64)
	blend(result, mask, m, otherwise x86.Operand)
	// blendLanes is blend for a constant mask.
	blendLanes(result x86.Operand, lanes uint64, m, otherwise x86.Operand)
	increment(result, x, mask x86.Operand)

	// maskOps returns the instructions that move and combine masks.
	maskOps() maskOps
	maskFromBits(mask, m x86.Operand)
	maskToBits(m, mask x86.Operand)
	maskToGeneral(dword, mask x86.Operand)
	jumpIfAny(mask x86.Operand, to x86.Label)
	jumpIfNonzero(x x86.Operand, to x86.Label)

	loadMasked(result, m, mask x86.Operand)
	storeMasked(m, x, mask x86.Operand)
	// gather loads every lane if there is no mask. Its result is a register of its own.
	gather(result, m, mask x86.Operand)
	// packWords puts the low word of each dword of x side by side.
	packWords(result, x x86.Operand)
	storeWords(m, x x86.Operand)
}

type maskOps struct{ move, and, or, xor *x86.Op }

type integerTest uint8

const (
	equalTest integerTest = iota
	lessUnsignedTest
	lessSignedTest
)
