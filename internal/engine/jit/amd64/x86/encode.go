package x86

import (
	"encoding/binary"
	"math/bits"
)

// instruction is an encoding with its operands sorted into fields.
type instruction struct {
	flags     flags
	opcode    byte
	first, rm Operand
	reg, vvvv uint8
	immediate []byte
	vector    uint8 // size of the widest vector register
	needsEVEX bool  // to name a mask, or a vector register above 15
	needsREX  bool  // to name the low byte of RSI or RDI
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func fitsByte(x int64) bool { return x == int64(int8(x)) }

func (a *Assembler) encode(e *encoding, operands []Operand) {
	var immediate [4]byte
	var in instruction
	in.flags, in.opcode, in.reg, in.first = e.flags, e.opcode, e.digit, operands[0]
	in.needsEVEX = in.first.get(mask) != 0
	for i, o := range operands {
		switch e.fields[i] {
		case 'r':
			in.reg = o.get(number)
		case 'v':
			in.vvvv = o.get(number)
		case 'm':
			in.rm = o
		case 'b':
			immediate[0], in.immediate = byte(o.value)|o.get(number)<<4, immediate[:1]
		case 'i':
			binary.LittleEndian.PutUint32(immediate[:], uint32(o.value))
			in.immediate = immediate[:]
		}
		if o.Kind == Vector {
			in.vector = max(in.vector, o.Size)
			in.needsEVEX = in.needsEVEX || o.get(number) >= 16 && e.fields[i] != 'b'
		}
		in.needsREX = in.needsREX || o.Kind == General && o.Size == 1 && o.get(number) >= 4
	}

	unit := int64(1) // of an 8-bit displacement
	switch {
	case e.flags&vexForm == 0:
		a.legacyPrefix(&in)
	case in.vector < 64 && !in.needsEVEX:
		a.vexPrefix(&in)
	default:
		a.evexPrefix(&in)
		unit = int64(in.rm.Size)
	}
	a.code = append(a.code, in.opcode)
	a.address(in.reg, in.rm, unit)
	if in.rm.isRelative() {
		a.fixups = append(a.fixups, fixup{a.position(-4), len(in.immediate), in.rm.label})
	}
	a.code = append(a.code, in.immediate...)
}

// rxb returns bit 3 of the register, the index and the base.
func (in *instruction) rxb() byte {
	return in.reg>>3&1<<2 | in.rm.get(index)>>3&1<<1 | in.rm.get(number)>>3&1
}

func (in *instruction) prefix() byte    { return byte(in.flags & prefixMask) }
func (in *instruction) opcodeMap() byte { return byte(in.flags & mapMask >> 2) }

func (a *Assembler) legacyPrefix(in *instruction) {
	size := in.first.Size
	if size == 1 && in.flags&byteForm != 0 {
		in.opcode &^= 1
	}
	if size == 2 {
		a.code = append(a.code, 0x66)
	}
	if p := in.prefix(); p != 0 {
		a.code = append(a.code, [...]byte{p66: 0x66, pF3: 0xf3, pF2: 0xf2}[p])
	}
	if rex := bit(size == 8)<<3 | in.rxb(); rex != 0 || in.needsREX {
		a.code = append(a.code, 0x40|rex)
	}
	a.code = append(a.code, [...]string{"", "\x0f", "\x0f\x38", "\x0f\x3a"}[in.opcodeMap()]...)
}

func (a *Assembler) vexPrefix(in *instruction) {
	w := in.flags&w1 != 0 || in.vector == 0 && in.first.Kind == General && in.first.Size == 8
	long := in.vector == 32 || in.flags&l1 != 0
	tail := ^in.vvvv&15<<3 | bit(long)<<2 | in.prefix()
	if rxb := in.rxb(); !w && rxb&3 == 0 && in.flags&mapMask == m0F {
		a.code = append(a.code, 0xc5, ^rxb&4<<5|tail)
	} else {
		a.code = append(a.code, 0xc4, ^rxb<<5|in.opcodeMap(), bit(w)<<7|tail)
	}
}

func (a *Assembler) evexPrefix(in *instruction) {
	// Bit 4 of each register number finds room wherever there was some.
	rxb, highV := in.rxb(), in.vvvv>>4
	if in.rm.Kind == Vector {
		rxb |= in.rm.get(number) >> 4 << 1
	}
	if Kind(in.rm.get(indexKind)) == Vector {
		highV = in.rm.get(index) >> 4
	}
	length := byte(bits.TrailingZeros8(in.vector) - 4)
	a.code = append(a.code, 0x62,
		^rxb<<5|^in.reg&16|in.opcodeMap(),
		bit(in.flags&(w1|evexW1) != 0)<<7|^in.vvvv&15<<3|4|in.prefix(),
		in.first.get(zeroing)<<7|length<<5|in.rm.get(broadcast)<<4|^highV&1<<3|in.first.get(mask))
}

// address appends ModRM, SIB and the displacement.
func (a *Assembler) address(reg uint8, rm Operand, unit int64) {
	const (
		direct, short, long, register = 0 << 6, 1 << 6, 2 << 6, 3 << 6
		viaSIB, noIndex, relative     = 4, 4, 5
	)
	reg, base := reg&7<<3, rm.get(number)&7
	if rm.Kind != Memory {
		a.code = append(a.code, register|reg|base)
		return
	}
	if rm.value != int64(int32(rm.value)) {
		panic("x86: the displacement is out of range")
	}
	if rm.isRelative() {
		a.code = binary.LittleEndian.AppendUint32(append(a.code, direct|reg|relative), uint32(rm.value))
		return
	}

	mode := byte(long)
	if rm.value == 0 && base != relative {
		mode = direct
	} else if rm.value%unit == 0 && fitsByte(rm.value/unit) {
		mode = short
	}
	switch {
	case rm.hasIndex():
		a.code = append(a.code, mode|reg|viaSIB, rm.get(scale)<<6|rm.get(index)&7<<3|base)
	case base == viaSIB:
		a.code = append(a.code, mode|reg|viaSIB, noIndex<<3|base)
	default:
		a.code = append(a.code, mode|reg|base)
	}
	switch mode {
	case short:
		a.code = append(a.code, byte(rm.value/unit))
	case long:
		a.code = binary.LittleEndian.AppendUint32(a.code, uint32(rm.value))
	}
}
