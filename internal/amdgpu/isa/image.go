package isa

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
)

// Image holds what an image instruction has besides [Mem], which has its Resource, Data and cache policy.
type Image struct {
	Sampler Operand
	// Addr has the VGPR of each dword of the address. Without a Dim, it has as many as any descriptor could ask for.
	Addr      [maxImageAddress]uint8
	Addresses uint8

	Channels uint8 // dmask: a bit for each of red, green, blue and alpha
	Dim      Dim
	Array    bool // da: without a Dim, the address has a layer if the image has

	Unnormalized bool
	A16, D16     bool // the address, or the data, are packed halves
	R128         bool // the descriptor has only four dwords
	LWE          bool // a sample also tells whether its level was resident
}

// maxImageAddress is the most dwords that an address has.
const maxImageAddress = 12

// Dim is the coordinates that an image instruction gives.
type Dim uint8

// The dims. GFX9 has none, and leaves the choice to the descriptor.
const (
	NoDim Dim = iota
	Dim1D
	Dim2D
	Dim3D
	DimCube
	Dim1DArray
	Dim2DArray
	Dim2DMSAA
	Dim2DMSAAArray
)

var dims = [...]struct {
	name              string
	axes, coordinates int
}{
	NoDim: {"", 3, 3}, Dim1D: {"1D", 1, 1}, Dim2D: {"2D", 2, 2}, Dim3D: {"3D", 3, 3}, DimCube: {"CUBE", 2, 3},
	Dim1DArray: {"1D_ARRAY", 1, 2}, Dim2DArray: {"2D_ARRAY", 2, 3},
	Dim2DMSAA: {"2D_MSAA", 2, 3}, Dim2DMSAAArray: {"2D_MSAA_ARRAY", 2, 4},
}

// Axes returns how many of the coordinates are positions, and so have gradients.
func (d Dim) Axes() int { return dims[d].axes }

// Coordinates also counts a layer, a face and a sample.
func (d Dim) Coordinates() int { return dims[d].coordinates }

// An imageOperation is what the words of a mnemonic say about its operands.
type imageOperation struct {
	samples          bool // it has a sampler
	inQuads          bool // it returns one channel of four texels
	sends            bool // its data are a source
	atomic, compares bool

	leading      int  // dwords before the gradients: an offset, a bias and a value to compare with
	gradients    bool // two for each axis
	g16          bool // which are packed halves
	level        bool // one more number after the coordinates
	hasNoAddress bool // but for that level
}

func imageOperationOf(mnemonic string) *imageOperation {
	words := strings.Split(mnemonic, "_")
	has := func(choices ...string) bool {
		return slices.ContainsFunc(choices, func(word string) bool { return slices.Contains(words, word) })
	}
	return &imageOperation{
		samples: has("sample", "gather4", "gather4h", "lod"), inQuads: has("gather4", "gather4h", "msaa"),
		sends: has("store", "atomic"), atomic: has("atomic"), compares: has("cmpswap"),
		leading:   int(count(has("o")) + count(has("b")) + count(has("c"))),
		gradients: has("d", "cd"), g16: has("g16"), level: has("mip", "l", "cl", "resinfo"), hasNoAddress: has("resinfo"),
	}
}

func (op *imageOperation) addressDwords(m *Image) int {
	numbers := int(count(op.level))
	if !op.hasNoAddress {
		numbers += m.Dim.Coordinates()
	}
	dwords := op.leading + packedDwords(numbers, m.A16)
	if op.gradients {
		dwords += 2 * packedDwords(m.Dim.Axes(), op.g16)
	}
	return dwords
}

func (op *imageOperation) dataDwords(m *Image) int {
	if op.inQuads {
		return packedDwords(4, m.D16)
	}
	return packedDwords(max(bits.OnesCount8(m.Channels), 1), m.D16)
}

// atomicMasks returns the dmask for a word of 32 bits, and that for one of 64.
func (op *imageOperation) atomicMasks() []uint8 {
	if op.compares {
		return []uint8{0b11, 0b1111}
	}
	return []uint8{0b1, 0b11}
}

func packedDwords(numbers int, halves bool) int {
	if halves {
		return (numbers + 1) / 2
	}
	return numbers
}

// imageEncodingOf returns that of a word, or nil if it is no image instruction.
func (t *table) imageEncodingOf(word layout.Word) *layout.ImageEncoding {
	encodings := layout.ImagesOf(t.gpu.Generation)
	if i := slices.IndexFunc(encodings, func(e layout.ImageEncoding) bool { return e.Matches(word) }); i >= 0 {
		return &encodings[i]
	}
	return nil
}

// addImage adds an operation to each encoding that holds its kind.
func (t *table) addImage(op int, name string) {
	operation := imageOperationOf(name)
	encodings := layout.ImagesOf(t.gpu.Generation)
	for i := range encodings {
		e := &encodings[i]
		likeSample := operation.samples || operation.inQuads
		if likeSample && e.Samples || !likeSample && e.Fetches {
			f := &form{shape: new(shape), table: t, op: t.opcode(name), name: name, image: &imageForm{operation, e}}
			t.images[imageOpcode{e, uint32(op)}] = f
		}
	}
}

type imageOpcode struct {
	*layout.ImageEncoding
	number uint32
}

// An imageForm is an image operation in one of its encodings.
type imageForm struct {
	*imageOperation
	*layout.ImageEncoding
}

// decodeImage is [Decode] for a word of an image encoding, of which some bytes are there.
func (t *table) decodeImage(e *layout.ImageEncoding, word layout.Word, size int) (Inst, error) {
	f := t.images[imageOpcode{e, e.Op.Get(word)}]
	switch {
	case f == nil && len(t.images) == 0:
		return Inst{}, fmt.Errorf("%w: %08X is for images, and %s has no texture unit", ErrIllegal, uint32(word[0]), t.gpu)
	case f == nil:
		return Inst{}, fmt.Errorf("%w: %08X traces rays, or is no instruction of %s", ErrIllegal, uint32(word[0]), t.gpu)
	case size < e.Size:
		return Inst{}, fmt.Errorf("%w: %s takes %d bytes and %d are left", ErrTruncated, f.name, e.Size, size)
	}
	in := Inst{Op: f.op, Size: e.Size, form: f}
	d := decoder{Inst: &in, word: word}
	d.imageModifiers(e)
	if err := d.imageOperands(f.image); err != nil {
		return Inst{}, fmt.Errorf("%w in %s", err, f.name)
	}
	return in, nil
}

func (d *decoder) imageModifiers(e *layout.ImageEncoding) {
	has := func(flag layout.Bits) bool { return flag.Get(d.word) != 0 }
	d.Image = Image{
		Channels: uint8(e.Channels.Get(d.word)), Array: has(e.Array), Unnormalized: has(e.Unnormalized),
		A16: has(e.A16), D16: has(e.D16), R128: has(e.R128), LWE: has(e.LWE),
	}
	if e.Dim.Width > 0 {
		d.Image.Dim = Dim1D + Dim(e.Dim.Get(d.word))
	}
	d.Mem.TFE = has(e.TFE)
	for i := range e.Policy {
		if slot := &e.Policy[i]; has(slot.Bits) {
			d.memoryModifier(slot, slot.Get(d.word))
		}
	}
}

func (d *decoder) imageOperands(f *imageForm) error {
	m := &d.Image
	data := Operand{Kind: VGPR, Reg: Reg(f.Data.Get(d.word)), Dwords: uint8(f.dataDwords(m)) + count(d.Mem.TFE)}
	if f.AGPR.Get(d.word) != 0 {
		data.Kind = AGPR
	}
	if f.atomic && !slices.Contains(f.atomicMasks(), m.Channels) {
		return fmt.Errorf("%w: dmask cannot be %#x", ErrIllegal, m.Channels)
	}
	if f.sends {
		d.Mem.Data = data
	}
	if !f.sends || f.atomic && (d.Mem.Cache&GLC != 0 || d.Mem.Hint&returnsOld != 0) {
		d.Dst = data
	}
	d.Mem.Resource = Operand{Kind: SGPR, Reg: Reg(f.Resource.Get(d.word) * f.ScalarUnit), Dwords: 8}
	if f.samples {
		m.Sampler = Operand{Kind: SGPR, Reg: Reg(f.Sampler.Get(d.word) * f.ScalarUnit), Dwords: 4}
	}
	for _, o := range []*Operand{&data, &d.Mem.Resource, &m.Sampler} {
		if !o.fits(d.gpu(), false) {
			return fmt.Errorf("%w: no range of %d registers starts at number %d", ErrRegister, o.Dwords, o.Reg)
		}
	}

	for i := range f.addressDwords(m) {
		field := min(i, len(f.Addr)-1)
		r := int(f.Addr[field].Get(d.word)) + i - field
		if r >= VectorRegs && m.Dim == NoDim {
			break
		} else if r >= VectorRegs {
			return fmt.Errorf("%w: the address runs past the last VGPR", ErrRegister)
		}
		m.Addr[i] = uint8(r)
		m.Addresses++
	}
	return nil
}

// image prints all that follows the mnemonic of an image instruction.
func (p *printer) image(f *imageForm) {
	m := &p.Image
	data := &p.Dst
	if f.sends {
		data = &p.Mem.Data
	}
	p.print(" ")
	p.operand(data, &operandSlot{})
	p.print(", " + p.imageAddress(f))
	for _, descriptor := range []*Operand{&p.Mem.Resource, &m.Sampler} {
		if descriptor.Kind != None {
			p.print(", ")
			p.operand(descriptor, &operandSlot{})
		}
	}
	if m.Channels != 0 {
		p.printf(" dmask:%#x", m.Channels)
	}
	p.flag("dim:SQ_RSRC_IMG_"+dims[m.Dim].name, m.Dim != NoDim)
	p.flag("unorm", m.Unnormalized)
	for _, slot := range f.Policy {
		p.memoryModifier(slot.Field)
	}
	p.flag("r128", m.R128)
	p.flag("a16", m.A16)
	p.flag("tfe", p.Mem.TFE)
	p.flag("lwe", m.LWE)
	p.flag("da", m.Array)
	p.flag("d16", m.D16)
}

func (p *printer) imageAddress(f *imageForm) string {
	m := &p.Image
	dwords := int(m.Addresses)
	if m.Dim == NoDim { // LLVM cannot know either, and shows the first
		dwords = 1
	}
	var ranges []string
	for i := range min(dwords, len(f.Addr)) {
		length := 1
		if i == len(f.Addr)-1 {
			length = dwords - i
		}
		ranges = append(ranges, string(appendRegister(nil, p.gpu(), VGPR, Reg(m.Addr[i]), uint8(length))))
	}
	if len(ranges) == 1 {
		return ranges[0]
	}
	return "[" + strings.Join(ranges, ", ") + "]"
}
