// Package x86 encodes the x86-64 instructions that the JIT needs. Operands
// are in Intel's order. An instruction with a 64-byte register, or one above 15, takes
// the EVEX form, and any other the legacy or VEX form. Misuse is a bug, and panics.
package x86

// Kind is the sort of an [Operand].
type Kind uint8

// The kinds.
const (
	None Kind = iota
	General
	Vector
	Mask
	Memory
	Immediate
)

// Operand is a register, a place in memory or an immediate. Go keeps a struct
// in registers only if it has at most four fields, and copies of this one are
// much of an emitter's work.
type Operand struct {
	Kind Kind
	Size uint8 // in bytes; of one element if memory is broadcast or gathered

	details uint64
	offset
}

type offset struct {
	label Label // if set, the base is its address
	value int64 // the displacement or the immediate
}

// A detail is the position of a byte in [Operand.details].
type detail uint8

const (
	number detail = 8 * iota // of the register, or of the base
	mask                     // the register that selects the elements to write; 0 for all
	zeroing
	broadcast
	indexKind
	index
	scale // as a power of two
)

func (o Operand) get(d detail) uint8 { return uint8(o.details >> d) }

func (o Operand) with(d detail, x uint8) Operand {
	o.details = o.details&^(0xff<<d) | uint64(x)<<d
	return o
}

// The general registers. RSP and RBP belong to the host language.
var (
	RAX = GPR(0)
	RCX = GPR(1)
	RDX = GPR(2)
	RBX = GPR(3)
	RSI = GPR(6)
	RDI = GPR(7)
	R8  = GPR(8)
	R9  = GPR(9)
	R10 = GPR(10)
	R11 = GPR(11)
	R12 = GPR(12)
	R13 = GPR(13)
	R14 = GPR(14)
	R15 = GPR(15)
)

// GPR returns a 64-bit general register.
func GPR(n int) Operand { return Operand{Kind: General, Size: 8}.with(number, uint8(n)) }

// VectorRegister returns an XMM, YMM or ZMM register, by its size in bytes.
func VectorRegister(n, size int) Operand {
	return Operand{Kind: Vector, Size: uint8(size)}.with(number, uint8(n))
}

// K returns a mask register.
func K(n int) Operand { return Operand{Kind: Mask, Size: 8}.with(number, uint8(n)) }

// Imm returns an immediate.
func Imm(x int64) Operand { return Operand{Kind: Immediate, offset: offset{value: x}} }

// At returns the 8 bytes at base+displacement.
func At(base Operand, displacement int) Operand {
	return Operand{Kind: Memory, Size: 8}.with(number, base.get(number)).Plus(displacement)
}

// Sized returns the first size bytes of a register, or size bytes of memory.
func (o Operand) Sized(size int) Operand {
	o.Size = uint8(size)
	return o
}

// Plus moves a place in memory.
func (o Operand) Plus(bytes int) Operand {
	o.value += int64(bytes)
	return o
}

// Displacement returns the constant part of an address, or an immediate.
func (o Operand) Displacement() int { return int(o.value) }

// Indexed adds by<<shift to the address. A vector index makes a gather.
func (o Operand) Indexed(by Operand, shift int) Operand {
	if o.isRelative() || o.hasIndex() {
		panic("x86: the address has no room for an index")
	}
	return o.with(indexKind, uint8(by.Kind)).with(index, by.get(number)).with(scale, uint8(shift))
}

func (o Operand) hasIndex() bool { return Kind(o.get(indexKind)) != None }

// isRelative reports whether o is addressed from the instruction pointer, which
// leaves no room for an index.
func (o Operand) isRelative() bool { return o.label != 0 }

// Broadcast makes an EVEX instruction repeat one element of memory.
func (o Operand) Broadcast() Operand { return o.with(broadcast, 1) }

// Merging makes an EVEX instruction write only the elements in mask k.
func (o Operand) Merging(k Operand) Operand { return o.with(mask, k.get(number)) }

// Zeroing is like [Operand.Merging], but clears the other elements.
func (o Operand) Zeroing(k Operand) Operand { return o.Merging(k).with(zeroing, 1) }

// Condition is a test of the flags.
type Condition uint8

// The conditions. Below and AboveEqual are unsigned.
const (
	Below      Condition = 0x2
	AboveEqual Condition = 0x3
	Equal      Condition = 0x4
	NotEqual   Condition = 0x5
	Less       Condition = 0xc
	LessEqual  Condition = 0xe
)

// Not returns the opposite condition.
func (c Condition) Not() Condition { return c ^ 1 }
