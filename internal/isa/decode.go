package isa

import (
	"errors"

	"github.com/wavetank/wavetank/internal/target"
)

// MaxSize is the most bytes that [Decode] reads.
const MaxSize = 8

// Every error from [Decode] wraps one of these.
var (
	ErrTruncated = errors.New("truncated instruction")
	ErrIllegal   = errors.New("illegal instruction")
	ErrRegister  = errors.New("register out of range")
)

// Decode decodes the instruction at the start of code.
func Decode(gpu *target.GPU, code []byte) (Inst, error) { return Inst{}, ErrIllegal }
