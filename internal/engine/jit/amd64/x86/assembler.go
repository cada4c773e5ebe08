package x86

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// Label names a position in the code or its data. The zero Label names none.
type Label int32

// maxAlignment is the most that a constant gets. The address of finished code must be a multiple of it.
const maxAlignment = 64

// Assembler collects position-independent code, and the constants that it
// reads. The zero value is empty.
type Assembler struct {
	code      []byte
	positions []position // by label, less one
	fixups    []fixup
	gaps      []gap
	constants []constant
	labelOf   map[string]Label

	inserted, image []byte
}

// position is an offset in the code, before what is inserted in some of the gaps has moved it.
type position struct{ offset, gaps int32 }

// fixup is a 32-bit field to which a distance is added: from the end of its instruction to a label.
type fixup struct {
	position
	rest  int // bytes of the instruction that follow the field
	label Label
}

// A Gap is a point in the code at which an instruction can be inserted later.
type Gap int32

type gap struct {
	offset   int32
	from, to int32 // in Assembler.inserted
	aligns   bool  // it is filled with no-ops instead
	growth   int32 // of the code, by this gap and those before it
}

type constant struct {
	bytes string
	label Label
}

// Reset empties a, and keeps its storage.
func (a *Assembler) Reset() {
	clear(a.labelOf)
	*a = Assembler{
		code: a.code[:0], positions: a.positions[:0], fixups: a.fixups[:0], gaps: a.gaps[:0],
		constants: a.constants[:0], labelOf: a.labelOf, inserted: a.inserted[:0], image: a.image,
	}
}

func (a *Assembler) position(delta int) position {
	return position{int32(len(a.code) + delta), int32(len(a.gaps))}
}

// NewGap returns one at the next instruction.
func (a *Assembler) NewGap() Gap {
	a.gaps = append(a.gaps, gap{offset: int32(len(a.code))})
	return Gap(len(a.gaps) - 1)
}

// Insert fills a gap with an instruction that names no label.
func (a *Assembler) Insert(at Gap, op *Op, operands ...Operand) {
	g := &a.gaps[at]
	a.code, a.inserted = a.inserted, a.code
	g.from = int32(len(a.code))
	a.Emit(op, operands...)
	g.to = int32(len(a.code))
	a.code, a.inserted = a.inserted, a.code
}

// Align puts the next instruction at the start of a block that the processor fetches at once.
func (a *Assembler) Align() { a.gaps[a.NewGap()].aligns = true }

// NewLabel returns a label that has yet to be bound.
func (a *Assembler) NewLabel() Label {
	a.positions = append(a.positions, position{offset: -1})
	return Label(len(a.positions))
}

// Bind puts l at the next instruction.
func (a *Assembler) Bind(l Label) { a.positions[l-1] = a.position(0) }

// Here returns a new label at the next instruction.
func (a *Assembler) Here() Label {
	l := a.NewLabel()
	a.Bind(l)
	return l
}

// Constant returns a place that holds data. It is aligned as far as the size of that is.
func (a *Assembler) Constant(data []byte) Operand {
	l, ok := a.labelOf[string(data)]
	if !ok {
		if a.labelOf == nil {
			a.labelOf = map[string]Label{}
		}
		c := constant{string(data), a.NewLabel()}
		l, a.labelOf[c.bytes], a.constants = c.label, c.label, append(a.constants, c)
	}
	return l.Address()
}

// Address returns the place at a label.
func (l Label) Address() Operand { return Operand{Kind: Memory, Size: 8, offset: offset{label: l}} }

// Image is code followed by its constants.
type Image struct {
	Bytes    []byte
	CodeSize int
}

// Finish returns the image, which is valid until the next Reset.
func (a *Assembler) Finish() Image {
	a.fillGaps()
	codeSize := len(a.image)
	a.placeConstants()
	for _, f := range a.fixups {
		if a.positions[f.label-1].offset < 0 {
			panic("x86: a label was never bound")
		}
		at := a.moved(f.position)
		distance := a.Offset(f.label) - (at + 4 + f.rest)
		binary.LittleEndian.PutUint32(a.image[at:], binary.LittleEndian.Uint32(a.image[at:])+uint32(distance))
	}
	return Image{a.image, codeSize}
}

// Offset returns that of a label in the finished image.
func (a *Assembler) Offset(l Label) int { return a.moved(a.positions[l-1]) }

func (a *Assembler) moved(p position) int {
	if p.gaps == 0 {
		return int(p.offset)
	}
	return int(p.offset + a.gaps[p.gaps-1].growth)
}

// noOps holds one of each length up to 8, as Intel and AMD recommend them.
var noOps = [...]string{
	"", "\x90", "\x66\x90", "\x0f\x1f\x00", "\x0f\x1f\x40\x00", "\x0f\x1f\x44\x00\x00", "\x66\x0f\x1f\x44\x00\x00",
	"\x0f\x1f\x80\x00\x00\x00\x00", "\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

func (a *Assembler) fillGaps() {
	const fetchBytes = 16
	image, copied := a.image[:0], int32(0)
	for i := range a.gaps {
		g := &a.gaps[i]
		if g.aligns || g.to > g.from {
			image = append(append(image, a.code[copied:g.offset]...), a.inserted[g.from:g.to]...)
			copied = g.offset
		}
		for g.aligns && len(image)%fetchBytes != 0 {
			image = append(image, noOps[min(fetchBytes-len(image)%fetchBytes, len(noOps)-1)]...)
		}
		g.growth = int32(len(image)) - copied
	}
	image = append(image, a.code[copied:]...)
	a.image = image
}

func (a *Assembler) placeConstants() {
	const breakpoint = 0xcc
	slices.SortStableFunc(a.constants, func(x, y constant) int { return cmp.Compare(len(y.bytes), len(x.bytes)) })
	for _, c := range a.constants {
		for len(a.image)%min(len(c.bytes)&-len(c.bytes), maxAlignment) != 0 {
			a.image = append(a.image, breakpoint)
		}
		a.positions[c.label-1] = position{offset: int32(len(a.image))}
		a.image = append(a.image, c.bytes...)
	}
}

// Jump appends a jump to l.
func (a *Assembler) Jump(l Label) { a.branch(l, 0xe9) }

// JumpIf appends a conditional jump to l.
func (a *Assembler) JumpIf(c Condition, l Label) { a.branch(l, 0x0f, 0x80|byte(c)) }

func (a *Assembler) branch(l Label, opcode ...byte) {
	a.code = append(append(a.code, opcode...), 0, 0, 0, 0)
	a.fixups = append(a.fixups, fixup{a.position(-4), 0, l})
}

// JumpTo appends a jump to the address in a register, or in memory.
func (a *Assembler) JumpTo(target Operand) {
	a.encode(&encoding{fields: "m", opcode: 0xff, digit: 4}, []Operand{target.Sized(4)})
}

// Call appends a call of the code at a label's place.
func (a *Assembler) Call(code Operand) { a.branch(code.label, 0xe8) }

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
