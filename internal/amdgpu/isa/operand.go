package isa

import "math"

// Operand is a register range or a constant, with its modifiers.
type Operand struct {
	Kind   Kind
	Dwords uint8 // width; 1 for anything up to 32 bits
	Reg    Reg   // the first register, or which Special source
	// Value is the 32 bits of a Literal, the two's complement of an InlineInt
	// (-16 to 64) or the [Float] of an InlineFloat.
	Value uint32

	// Abs applies before Neg. In packed operations Neg is neg_lo. In the
	// v_*_mix* operations, the bit that is elsewhere NegHi is decoded as Abs.
	Neg, Abs, NegHi bool
	// Sel is the part of the register that SDWA reads or writes, and Sext
	// extends a source's part with its sign instead of zeros.
	Sel  Sel
	Sext bool
	// OpSel picks the high half of a 16-bit source or result. In packed
	// operations, OpSel and OpSelHi pick the half that feeds the low and the
	// high result. OpSelHi is set where the encoding of one has no bit for it.
	// In v_*_mix*, OpSelHi marks a source as f16. v_cvt_sr_* keeps a bit of its
	// byte number in the OpSel of Src[2], though it has no such source.
	OpSel, OpSelHi bool
}

// Int returns the value of an InlineInt.
func (o Operand) Int() int64 { return int64(int32(o.Value)) }

// Float returns the value of an InlineFloat.
func (o Operand) Float() Float { return Float(o.Value) }

// Kind says where an operand's value is.
type Kind uint8

// The kinds of operand.
const (
	None Kind = iota
	SGPR      // any scalar register, by its hardware number
	VGPR
	AGPR
	InlineInt
	InlineFloat
	Literal
	Special // a read-only source that is not in a register file
	Null    // reads as zeros, and discards what is written
)

// Reg is a register's number within its kind.
type Reg uint16

// Scalar registers with names. All but M0 are the low half of a pair.
// The first two are ordinary ones on RDNA, where the code for M0 is 125.
const (
	FlatScratch Reg = 102
	XnackMask   Reg = 104
	VCC         Reg = 106
	TTMP0       Reg = 108 // the first of 16
	M0          Reg = 124
	Exec        Reg = 126
)

// The sizes of the register files, as instructions see them.
const (
	ScalarRegs = 128
	VectorRegs = 256 // VGPRs, and as many AGPRs
)

// The Special sources.
const (
	SrcSharedBase        Reg = 235
	SrcSharedLimit       Reg = 236
	SrcPrivateBase       Reg = 237
	SrcPrivateLimit      Reg = 238
	SrcPOPSExitingWaveID Reg = 239
	SrcVCCZ              Reg = 251
	SrcExecZ             Reg = 252
	SrcSCC               Reg = 253
)

// Sel is a part of a register.
type Sel uint8

// The parts that SDWA can select.
const (
	Dword Sel = iota
	Byte0
	Byte1
	Byte2
	Byte3
	Word0
	Word1
)

// Field returns the position and width of the part, in bits.
func (s Sel) Field() (offset, width int) {
	switch {
	case s == Dword:
		return 0, 32
	case s >= Word0:
		return 16 * int(s-Word0), 16
	}
	return 8 * int(s-Byte0), 8
}

// Float is an inline floating-point constant. It has no bits until it takes
// the type of its operand.
type Float uint8

var floats = [...]struct {
	text string
	f16  uint16
	f32  float32
	f64  float64
}{
	{"0.5", 0x3800, 0.5, 0.5}, {"-0.5", 0xb800, -0.5, -0.5},
	{"1.0", 0x3c00, 1, 1}, {"-1.0", 0xbc00, -1, -1},
	{"2.0", 0x4000, 2, 2}, {"-2.0", 0xc000, -2, -2},
	{"4.0", 0x4400, 4, 4}, {"-4.0", 0xc400, -4, -4},
	// 1/2π. The hardware's f64 is one step below the nearest.
	{"0.15915494", 0x3118, 0.15915494, 0x1.45f306dc9c882p-3},
}

// F16 returns the constant's bits in half precision.
func (f Float) F16() uint16 { return floats[f].f16 }

// BF16 returns the constant's bits as a bfloat16: those of F32, cut short.
func (f Float) BF16() uint16 { return uint16(f.F32() >> 16) }

// F32 returns the constant's bits in single precision.
func (f Float) F32() uint32 { return math.Float32bits(floats[f].f32) }

// F64 returns the constant's bits in double precision.
func (f Float) F64() uint64 { return math.Float64bits(floats[f].f64) }
