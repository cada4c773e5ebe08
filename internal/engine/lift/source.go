// Package lift states what each GPU instruction means, once, as IR.
//
// The meaning of an instruction is a Go function of symbolic values. It computes nothing itself: its calls record IR,
// in the order in which they are made, and the engines run that IR. [Source.Fetch] decodes an instruction, finds its
// meaning and returns the recording.
//
// Each topic's file starts with a table that has a row for each instruction. Most rows name a mnemonic, a shape such
// as [binary], and a plain function. The shape reads the operands and writes the result, and so takes care of
// constants, modifiers, MODE and EXEC. The function's Go types tell it the operands' formats.
//
// Nothing has a default. An instruction with no row is unsupported, and so is one that carries a modifier which its
// meaning did not [take].
//
// # Where the instructions are
//
// Mnemonics are spelled in full, so a search finds their rows. There are two exceptions: compare.go puts the names of
// comparisons together from their parts, and renamed.go maps RDNA's names for memory instructions to CDNA's.
//
// Scalar instructions:
//
//	scalar.go          integer arithmetic, logic and comparisons; changes to EXEC
//	control.go         branches, calls, s_endpgm, traps, messages, and instructions that do nothing
//	order.go           waits, cache operations and barriers
//	hardware.go        hardware registers, MODE and clocks
//	indexed.go         moves of the scalar and vector registers that M0 chooses
//
// Vector instructions. RDNA's scalar instructions on floats, and its v_dual_*, are with their vector equivalents:
//
//	integer.go         sums, products, minima and maxima of integers
//	bits.go            moves, v_cndmask_*, logic, shifts and bit fields
//	distance.go        sums of absolute differences, v_sad_*
//	float.go           sums, products, FMAs, minima, maxima, rounding and exponents of floats
//	divide.go          the steps of a division, v_div_*
//	transcendental.go  reciprocals, roots, exponentials, logarithms, sines and cosines
//	compare.go         v_cmp_* and v_cmpx_*
//	convert.go         conversions, v_cvt_*
//	miniconvert.go     conversions of fp8, fp6 and fp4, and those that round stochastically
//	packed.go          v_pk_* and v_fma_mix*
//	dot.go             dot products, v_dot*
//	interpolate.go     v_interp_*
//	lanes.go           moves between lanes, ds_permute_b32 and ds_swizzle_b32 among them
//	matrixdefs.go      CDNA's matrix products, v_mfma_* and v_smfmac_*
//	wmma.go            RDNA's matrix products, v_wmma_* and v_swmmac_*
//
// Memory instructions. One row serves all of global_*, flat_*, scratch_*, buffer_*, ds_* and s_*:
//
//	memory.go          loads and stores
//	atomic.go          atomics
//	typed.go           buffer accesses that convert a format
//	image.go           loads and stores of texels; sample.go has samplers, and component.go the formats
//	transposed.go      loads that transpose a matrix
//	wavesync.go        barriers and semaphores across a grid, ds_gws_*
//
// support.go lists the instructions and modifiers that have no meaning, with the reasons.
//
// # What the meanings share
//
//	def.go, lifter.go                            a row of a table; the state of one recording
//	vector.go, vectorsource.go, vectorresult.go  the shapes of vector operations, and their modifiers
//	operand.go, dpp.go, mode.go                  registers and constants; DPP; the MODE register
//	word.go, ieee.go, minifloat.go               operations on integers, on floats, and on small floats
//	address.go, buffer.go                        how a memory instruction finds its addresses
//	variant.go                                   meanings that depend on a descriptor
//	cubic.go                                     the hardware's method for transcendentals
//	matrix.go, matrixlayout.go                   the terms of a matrix product, and the lanes that hold them
//	matrixexact.go, radeonsum.go                 how Instinct and Radeon round the sums of those terms
//	moderate.go                                  shorter ways to the same bits, for ordinary numbers
package lift

import (
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// IllegalError means that the bytes at an address are no instruction.
type IllegalError struct {
	Err error // from [isa.Decode]
}

func (e *IllegalError) Error() string { return e.Err.Error() }
func (e *IllegalError) Unwrap() error { return e.Err }

// UnsupportedError means that an instruction is real, but cannot be emulated.
type UnsupportedError struct {
	Mnemonic string
	Feature  string // the modifier, operand or mode at fault; empty if it is the operation itself
}

func (e *UnsupportedError) Error() string { return "unsupported instruction " + e.Subject() }

// Subject names what is refused.
func (e *UnsupportedError) Subject() string {
	if e.Feature == "" {
		return e.Mnemonic
	}
	return e.Mnemonic + " with " + e.Feature
}

// Reason says why it is refused.
func (e *UnsupportedError) Reason() string {
	for _, gap := range slices.Concat(Exclusions(), Limits()) {
		if gap.Explains(e) {
			return gap.Reason
		}
	}
	return "AMD documents no meaning for it"
}

// Source is the [ir.Source] of machine code.
type Source struct {
	gpu  *target.GPU
	base uint64
	code []byte
	mfma MFMA
}

// Prepare reads the tables that every instruction of a GPU needs, which the first would otherwise do.
func Prepare(gpu *target.GPU) {
	_, _ = isa.Decode(gpu, make([]byte, isa.MaxSize)) // only for its effect
	defsByMnemonic()
}

// NewSource returns the instructions of code, which is loaded at base.
func NewSource(gpu *target.GPU, base uint64, code []byte) *Source {
	return &Source{gpu: gpu, base: base, code: code}
}

// WithMFMA returns the same instructions, with another rounding of matrix products.
func (s *Source) WithMFMA(mfma MFMA) *Source {
	return &Source{gpu: s.gpu, base: s.base, code: s.code, mfma: mfma}
}

// Lanes returns the wave size.
func (s *Source) Lanes() int { return s.gpu.Lanes }

// Fetch returns the meaning of the instruction at pc. The error is
// [ir.ErrOutside], an [*IllegalError] or an [*UnsupportedError].
func (s *Source) Fetch(pc uint64, mode ir.Mode) (*ir.Instruction, error) {
	if pc-s.base >= uint64(len(s.code)) {
		return nil, ir.ErrOutside
	}
	in, err := isa.Decode(s.gpu, s.code[pc-s.base:])
	if err != nil {
		return nil, &IllegalError{err}
	}
	key := encoding{gpu: s.gpu, mfma: s.mfma, mode: mode}
	copy(key.bytes[:in.Size], s.code[pc-s.base:])
	if same := known.get(key); same != nil {
		moved := *same
		moved.PC, moved.Next = pc, pc+uint64(in.Size)
		return &moved, nil
	}
	meaning, usesPC, err := lift(key, in, pc)
	if err == nil && !usesPC {
		known.put(key, meaning)
	}
	return meaning, err
}
