package isa

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

//go:generate go run ./gen

// tableFiles list the opcodes of each generation's encodings:
//
//	[gfx90a gfx942]
//	vop3 dst:v2 src0:svc2:b64 src1:svc1 neg0 abs0 clamp omod zero:10,63
//		644=v_ldexp_f64 658=v_trig_preop_f64
//
// A bracket names the instruction sets that have what follows. Then comes a shape,
// and indented below it the numbers and names of the opcodes that have it.
// A shape is an encoding, followed by the slots of it that are used:
//
//   - Operands are in assembly order. After the slot's name come the [kinds]
//     that the operand can be, its width in dwords, and the [syntax] of its
//     constants unless that is b32. A range that need not be aligned ends in :odd,
//     and half of a vector register in :half.
//   - Modifiers are just named. Where one is printed as a list that has other entries
//     than its slots, list names one of those, and gives the length.
//   - zero and one list the bits that must be so. All other bits are ignored.
//
// In place of a shape, hwreg heads the names of the hardware registers, and image the image instructions.
//
//go:embed gfx*.txt
var tableFiles embed.FS

// table holds the opcodes of one processor. It is immutable.
type table struct {
	gpu       *target.GPU
	encodings []encoding
	opcodes   map[string]*Opcode
	images    map[imageOpcode]*form
	hwregs    [64]string
}

type encoding struct {
	layout.Encoding
	forms  []*form // by opcode number; nil where there is none
	second *encoding
}

// form is an operation in one of its encodings.
type form struct {
	*shape
	table *table
	op    *Opcode
	name  string // as printed
	// unswizzled marks a packed operation whose encoding has no op_sel_hi.
	unswizzled bool
	toLDS      bool // its name, not a bit, says that it loads into LDS
	// mixed marks a product whose modifiers give its sources' formats, and
	// scaled is the same product as the second word of a pair.
	mixed  bool
	scaled *form

	image *imageForm // if it is an image instruction, whose shape is empty
}

// shape is how a form uses the bits of its encoding.
type shape struct {
	enc         *layout.Encoding
	operands    []operandSlot
	modifiers   []layout.Slot
	unlisted    []layout.Slot // modifiers that the hardware has, and LLVM has not
	fields      layout.FieldSet
	sources     int
	lists       map[layout.Field]int
	mask, match layout.Word // the bits that have only one legal value
}

func (s *shape) has(f layout.Field) bool { return s.fields&(1<<f) != 0 }

// operand returns the first operand in a field that the shape has.
func (s *shape) operand(f layout.Field) *operandSlot {
	return &s.operands[slices.IndexFunc(s.operands, func(o operandSlot) bool { return o.Field == f })]
}

// modifier returns the first modifier in a field that the shape has.
func (s *shape) modifier(f layout.Field) *layout.Slot {
	return &s.modifiers[slices.IndexFunc(s.modifiers, func(m layout.Slot) bool { return m.Field == f })]
}

// operandSlot is an operand of a shape. The Index of a source is its place in Inst.Src.
type operandSlot struct {
	layout.Slot
	kinds  kinds
	dwords uint8
	syntax syntax
	odd    bool // a range of vector registers need not start at an even one
	half   bool // a vector register is one of 16 bits
}

// kinds is the set of things that an operand can be.
type kinds uint8

const (
	scalarKind kinds = 1 << iota
	vectorKind
	accumulatorKind
	constantKind

	kindLetters = "svac"
)

// tables reads each processor's table when it is first used. The indices are [target.GPU.Machine] and [sizeIndex].
var tables = func() (m [256][2]func() *table) {
	for _, processor := range target.All() {
		for _, gpu := range processor.WaveSizes() {
			m[gpu.Machine][sizeIndex(gpu)] = sync.OnceValue(func() *table { return parseTable(gpu) })
		}
	}
	return m
}()

func sizeIndex(gpu *target.GPU) int { return gpu.Lanes / 64 }

func tableFor(gpu *target.GPU) *table { return tables[gpu.Machine][sizeIndex(gpu)]() }

// lookup returns the form that word starts with, or nil. A dual instruction has a second, without which it has none.
func (t *table) lookup(word layout.Word) (first, second *form) {
	for i := range t.encodings {
		e := &t.encodings[i]
		if !e.Matches(word) {
			continue
		}
		if e.second != nil {
			second = e.second.forms[e.second.Op.Get(word)]
			if second == nil {
				break
			}
		}
		return e.forms[e.Op.Get(word)], second
	}
	return nil, nil
}

func newEncoding(e *layout.Encoding) encoding {
	enc := encoding{Encoding: *e, forms: make([]*form, 1<<e.Op.Width)}
	if e.Second != nil {
		enc.second = new(newEncoding(e.Second))
	}
	return enc
}

// parseTable reads a generated table, and panics if that is malformed.
func parseTable(gpu *target.GPU) *table {
	text, err := tableFiles.ReadFile(fmt.Sprintf("gfx%d.txt", gpu.Generation))
	if err != nil {
		panic(err)
	}
	t := &table{gpu: gpu, opcodes: map[string]*Opcode{}, images: map[imageOpcode]*form{}}
	for _, e := range layout.Of(gpu.Generation) {
		t.encodings = append(t.encodings, newEncoding(e))
	}
	encodings, slots := map[string]*encoding{}, map[string]map[string]layout.Slot{}
	for i := range t.encodings {
		for e := &t.encodings[i]; e != nil; e = e.second {
			encodings[e.Name], slots[e.Name] = e, e.SlotsByName()
		}
	}
	var (
		applies bool
		add     func(n int, name string)
	)
	for line := range strings.Lines(string(text)) {
		switch {
		case line[0] == '[':
			applies = slices.Contains(strings.Fields(strings.Trim(line, "[]\n")), gpu.InstructionSet())
		case !applies || line == "\n":
		case line[0] == '\t':
			for entry := range strings.FieldsSeq(line) {
				n, name, _ := strings.Cut(entry, "=")
				add(number(n), name)
			}
		case line == "hwreg\n":
			add = func(id int, name string) { t.hwregs[id] = name }
		case line == "image\n":
			add = t.addImage
		default:
			words := strings.Fields(line)
			enc := encodings[words[0]]
			s := parseShape(&enc.Encoding, slots[enc.Name], words[1:])
			s.addUnlisted(gpu.Generation)
			add = func(op int, name string) { enc.forms[op] = t.newForm(s, name) }
		}
	}
	return t
}

func (t *table) newForm(s *shape, name string) *form {
	mnemonic := name
	for _, suffix := range []string{"_dpp", "_sdwa", "_e32", "_e64"} {
		mnemonic = strings.TrimSuffix(mnemonic, suffix)
	}
	packed := strings.HasPrefix(name, "v_pk_") || strings.HasPrefix(name, "v_dot") || strings.HasPrefix(name, "v_dual_dot")
	f := &form{
		shape: s, table: t, op: t.opcode(mnemonic), name: name,
		unswizzled: packed && !s.decodes(layout.OpSelHi),
		toLDS:      strings.Contains(name, "_load_lds_"),
		mixed:      strings.HasSuffix(name, mixedSuffix),
	}
	if f.mixed {
		f.scaled = t.scaledForm(f)
	}
	return f
}

// opcode returns the operation with a mnemonic, which it adds if that is new.
func (t *table) opcode(mnemonic string) *Opcode {
	if t.opcodes[mnemonic] == nil {
		t.opcodes[mnemonic] = &Opcode{Mnemonic: mnemonic}
	}
	return t.opcodes[mnemonic]
}

func parseShape(enc *layout.Encoding, slots map[string]layout.Slot, words []string) *shape {
	s := &shape{enc: enc}
	for _, word := range words {
		name, spec, _ := strings.Cut(word, ":")
		switch name {
		case "zero":
			s.mask = s.mask.Or(parseBitRanges(spec))
		case "list":
			name, length, _ := strings.Cut(spec, "=")
			if s.lists == nil {
				s.lists = map[layout.Field]int{}
			}
			s.lists[slots[name].Field] = number(length)
		case "one":
			s.match = parseBitRanges(spec)
			s.mask = s.mask.Or(s.match)
		default:
			slot := slots[name]
			s.fields |= 1 << slot.Field
			if slot.Field.IsOperand() {
				s.addOperand(slot, spec)
			} else {
				s.modifiers = append(s.modifiers, slot)
			}
		}
	}
	return s
}

func (s *shape) addOperand(slot layout.Slot, spec string) {
	o := operandSlot{Slot: slot, dwords: 1}
	switch slot.Field {
	case layout.VCCIn, layout.VCCOut, layout.Distance:
	case layout.Imm, layout.Const:
		o.syntax = syntaxNames[spec]
	default:
		spec, o.half = strings.CutSuffix(spec, ":half")
		spec, o.odd = strings.CutSuffix(spec, ":odd")
		class, constants, _ := strings.Cut(spec, ":")
		width := strings.TrimLeft(class, kindLetters)
		for _, letter := range strings.TrimSuffix(class, width) {
			o.kinds |= 1 << strings.IndexRune(kindLetters, letter)
		}
		o.dwords = uint8(number(width))
		o.syntax = syntaxNames[constants]
	}
	if f := slot.Field; f == layout.Src || f == layout.Const || f == layout.VCCIn {
		o.Index = uint8(s.sources)
		s.sources++
	}
	s.operands = append(s.operands, o)
}

// parseBitRanges returns the mask of a list such as "3,8-15".
func parseBitRanges(list string) (mask layout.Word) {
	for item := range strings.SplitSeq(list, ",") {
		low, high, isRange := strings.Cut(item, "-")
		if !isRange {
			high = low
		}
		for n := number(low); n <= number(high); n++ {
			mask = layout.Bit(n).Set(mask, 1)
		}
	}
	return mask
}

func number(s string) int {
	n, err := strconv.Atoi(s)
	if err != nil {
		panic("isa: opcode table: " + err.Error())
	}
	return n
}
