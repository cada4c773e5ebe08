package x86

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// Label names a position in the code or its data. The zero Label names none.
type Label int32

// Alignment is what the address of finished code must be a multiple of.
const Alignment = 64

// Assembler collects position-independent code, and the constants that it
// reads. The zero value is empty.
type Assembler struct {
	code      []byte
	positions []int // by label, less one
	fixups    []fixup
	constants []constant
	labelOf   map[string]Label
}

// fixup is a 32-bit field to which the distance from end to a label is added.
type fixup struct {
	at, end int
	label   Label
}

type constant struct {
	bytes string
	label Label
}

// Reset empties a, and keeps its storage.
func (a *Assembler) Reset() {
	a.code, a.positions, a.fixups, a.constants = a.code[:0], a.positions[:0], a.fixups[:0], a.constants[:0]
	clear(a.labelOf)
}

// NewLabel returns a label that has yet to be bound.
func (a *Assembler) NewLabel() Label {
	a.positions = append(a.positions, -1)
	return Label(len(a.positions))
}

// Bind puts l at the next instruction.
func (a *Assembler) Bind(l Label) { a.positions[l-1] = len(a.code) }

// Here returns a new label at the next instruction.
func (a *Assembler) Here() Label {
	l := a.NewLabel()
	a.Bind(l)
	return l
}

// Constant returns a place that holds data, whose size is a power of two.
func (a *Assembler) Constant(data []byte) Operand {
	l, ok := a.labelOf[string(data)]
	if !ok {
		if a.labelOf == nil {
			a.labelOf = map[string]Label{}
		}
		c := constant{string(data), a.NewLabel()}
		l, a.labelOf[c.bytes], a.constants = c.label, c.label, append(a.constants, c)
	}
	return Operand{Kind: Memory, Size: 8, offset: offset{label: l}}
}

// Image is code followed by its constants.
type Image struct {
	Bytes    []byte
	CodeSize int
}

// Finish returns the image, which is valid until the next Reset.
func (a *Assembler) Finish() Image {
	const breakpoint = 0xcc
	codeSize := len(a.code)
	slices.SortStableFunc(a.constants, func(x, y constant) int { return cmp.Compare(len(y.bytes), len(x.bytes)) })
	for _, c := range a.constants {
		for len(a.code)%min(len(c.bytes), Alignment) != 0 {
			a.code = append(a.code, breakpoint)
		}
		a.Bind(c.label)
		a.code = append(a.code, c.bytes...)
	}
	for _, f := range a.fixups {
		target := a.positions[f.label-1]
		if target < 0 {
			panic("x86: a label was never bound")
		}
		field := a.code[f.at:]
		binary.LittleEndian.PutUint32(field, binary.LittleEndian.Uint32(field)+uint32(target-f.end))
	}
	return Image{a.code, codeSize}
}

// Jump appends a jump to l.
func (a *Assembler) Jump(l Label) { a.branch(l, 0xe9) }

// JumpIf appends a conditional jump to l.
func (a *Assembler) JumpIf(c Condition, l Label) { a.branch(l, 0x0f, 0x80|byte(c)) }

func (a *Assembler) branch(l Label, opcode ...byte) {
	a.code = append(append(a.code, opcode...), 0, 0, 0, 0)
	a.fixups = append(a.fixups, fixup{len(a.code) - 4, len(a.code), l})
}

// JumpTo appends a jump to the address in a register.
func (a *Assembler) JumpTo(target Operand) {
	a.encode(&encoding{fields: "m", opcode: 0xff, digit: 4}, []Operand{target.Sized(4)})
}

// Return appends RET.
func (a *Assembler) Return() { a.code = append(a.code, 0xc3) }

// Lock makes the next instruction atomic, and a full fence.
func (a *Assembler) Lock() { a.code = append(a.code, 0xf0) }

// MoveIf appends a conditional move.
func (a *Assembler) MoveIf(c Condition, to, from Operand) {
	a.encode(&encoding{fields: "rm", flags: m0F, opcode: 0x40 | byte(c)}, []Operand{to, from})
}

// SetIf sets the low byte of a register to 0 or 1.
func (a *Assembler) SetIf(c Condition, to Operand) {
	a.encode(&encoding{fields: "m", flags: m0F, opcode: 0x90 | byte(c)}, []Operand{to.Sized(1)})
}

// Set loads all 64 bits of a register with x, and leaves the flags alone.
func (a *Assembler) Set(to Operand, x uint64) {
	wide := x>>32 != 0
	if rex := bit(wide)<<3 | to.get(number)>>3; rex != 0 {
		a.code = append(a.code, 0x40|rex)
	}
	a.code = binary.LittleEndian.AppendUint32(append(a.code, 0xb8|to.get(number)&7), uint32(x))
	if wide {
		a.code = binary.LittleEndian.AppendUint32(a.code, uint32(x>>32))
	}
}

// Emit appends an instruction.
func (a *Assembler) Emit(op *Op, operands ...Operand) {
	e := &op.plain
	switch last := operands[len(operands)-1]; {
	case last.Kind == Immediate && op.immediate.fields != "":
		e = &op.immediate
		if e.opcode == 0x81 && fitsByte(last.value) {
			e = &encoding{fields: "mb", opcode: 0x83, digit: e.digit}
		}
	case operands[0].Kind == Memory && op.store.fields != "":
		e = &op.store
	}
	if len(operands) != len(e.fields) {
		panic("x86: wrong number of operands for " + op.name)
	}
	a.encode(e, operands)
}
