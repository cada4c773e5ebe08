// Package lift states what each GPU instruction means, once, as IR.
//
// Each topic's file holds a table of definitions. Most rows name a mnemonic, a
// shape such as [binary], and a plain function of symbolic values. The shape
// owns the plumbing: operands, constants, modifiers, MODE and EXEC. The
// function's Go types tell it how to read and write them.
//
// Nothing has a default. An instruction with no row is unsupported, and so is
// one that carries a modifier which its meaning did not use.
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
	meaning, placed, err := lift(s.gpu, s.mfma, in, pc, mode)
	if err == nil && !placed {
		known.put(key, meaning)
	}
	return meaning, err
}
