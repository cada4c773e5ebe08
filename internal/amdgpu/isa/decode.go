package isa

import (
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// MaxSize is the most bytes that [Decode] reads.
const MaxSize = layout.WordSize

// Every error from [Decode] wraps one of these.
var (
	ErrTruncated = errors.New("truncated instruction")
	ErrIllegal   = errors.New("illegal instruction")
	ErrRegister  = errors.New("register out of range")
)

// Decode decodes the instruction at the start of code. It allocates only to
// report an error.
func Decode(gpu *target.GPU, code []byte) (in Inst, err error) {
	n := min(len(code), MaxSize)
	if n < 4 {
		return Inst{}, fmt.Errorf("%w: %d bytes are left", ErrTruncated, n)
	}
	word, t := layout.WordOf(code), tableFor(gpu)
	f, second := t.lookup(word)
	if f == nil {
		if e := t.imageEncodingOf(word); e != nil {
			return t.decodeImage(e, word, n)
		}
		return Inst{}, fmt.Errorf("%w: %s has no opcode for %08X", ErrIllegal, gpu, uint32(word[0]))
	}

	in.Size = f.enc.Size
	d := decoder{Inst: &in, word: word}
	if f.name == scaleLoader {
		if product := t.scaledProduct(layout.Word{word[1]}); product != nil {
			err = d.decodeScales(f, word)
			f, d.word = product, layout.Word{word[1]}
			in.Size = MaxSize
		}
	} else if second != nil {
		err = d.decodeDual(second)
	}
	in.Op, in.form = f.op, f
	if err == nil {
		err = d.decode()
	}
	if d.Size > n {
		return Inst{}, fmt.Errorf("%w: %s takes %d bytes and %d are left", ErrTruncated, f.name, d.Size, n)
	}
	if err != nil {
		return Inst{}, fmt.Errorf("%w in %s", err, f.name)
	}
	return in, nil
}

// decoder is an instruction being decoded.
type decoder struct {
	*Inst
	word layout.Word

	// Modifiers that only say which operands there are.
	addrEn, sOffsetEn bool
}

func (d *decoder) decodeDual(f *form) error {
	in := Inst{Op: f.op, Size: d.Size, form: f}
	second := decoder{Inst: &in, word: d.word}
	err := second.decode()
	d.dual = dual{f, in.Dst, in.Src}
	d.Size = in.Size
	return err
}

// decode fills in the instruction. Modifiers come first, since those of a
// memory instruction decide which operands it has.
func (d *decoder) decode() error {
	f := d.form
	if wrong := d.word.And(f.mask).Xor(f.match); wrong.Any() {
		return fmt.Errorf("%w: wrong value for bits %v", ErrIllegal, wrong)
	}
	d.Mem.LDS = f.toLDS
	for i := range f.modifiers {
		m := &f.modifiers[i]
		v := m.Get(d.word)
		if v == 0 && m.Width <= 1 {
			continue // most are flags that are clear, and so have no effect
		}
		legal := d.modifier(m, v)
		if !legal {
			return fmt.Errorf("%w: %s cannot be %#x", ErrIllegal, m.Name(), v)
		}
	}
	for i := range f.unlisted {
		if m := &f.unlisted[i]; m.Get(d.word) != 0 {
			d.modifier(m, m.Get(d.word))
		}
	}
	for i := range f.operands {
		if err := d.operand(&f.operands[i]); err != nil {
			return err
		}
	}
	if f.unswizzled {
		for i := range f.sources {
			d.Src[i].OpSelHi = true
		}
	}
	if f.has(layout.Resource) && d.gpu().Generation == target.GFX12 && d.Mem.Offset < 0 {
		return fmt.Errorf("%w: a negative offset into a buffer", ErrIllegal)
	}
	if d.DPP.Kind != NoDPP && d.DPP.Kind != RowShare && max(d.Dst.Dwords, d.Src[0].Dwords) > 1 {
		return fmt.Errorf("%w: DPP other than row_newbcast on 64 bits", ErrIllegal)
	}
	return nil
}

// modifier decodes a flag that is set or a wider field, and reports whether its value is legal.
func (d *decoder) modifier(m *layout.Slot, v uint32) bool {
	switch m.Field {
	case layout.Neg, layout.NegLo, layout.NegMatrix:
		d.modified(m.Index).Neg = true
	case layout.Abs:
		d.modified(m.Index).Abs = true
	case layout.Sext:
		d.modified(m.Index).Sext = true
	case layout.NegHi:
		d.modified(m.Index).NegHi = true
	case layout.ByteSel: // the two bits of a source's are in the opposite order to op_sel's
		d.modified([]uint8{1, 0, 2, layout.OfDst}[m.Index]).OpSel = true
	case layout.OpSel:
		d.modified(m.Index).OpSel = true
	case layout.OpSelHi:
		d.modified(m.Index).OpSelHi = true
	case layout.Sel:
		// The hardware numbers the whole dword last.
		d.modified(m.Index).Sel = Sel(v+1) % (Word1 + 1)
		return Sel(v) <= Word1
	case layout.Unused:
		d.Unused = Unused(v)
		return d.Unused <= UnusedPreserve
	case layout.Clamp:
		d.Clamp = true
	case layout.OMod:
		d.OMod = OMod(v)
	case layout.DPPControl:
		d.DPP.Kind, d.DPP.N = dppControl(d.gpu(), v)
		return d.DPP.Kind != NoDPP
	case layout.RowMask:
		d.DPP.RowMask = uint8(v)
	case layout.BankMask:
		d.DPP.BankMask = uint8(v)
	case layout.BoundCtrl:
		d.DPP.BoundCtrl = true
	case layout.FetchInactive:
		d.DPP.FetchInactive = true
	case layout.DPPLanes:
		d.DPP.Kind, d.DPP.Lanes = EightPerm, v
		d.DPP.RowMask, d.DPP.BankMask = 0xf, 0xf
		d.DPP.BoundCtrl = true
	case layout.DPPFetch:
		d.DPP.FetchInactive = v == 2
	case layout.IndexKey:
		d.Matrix.IndexKey = uint8(v)
	case layout.WaitExport:
		d.Imm = uint16(v)
	case layout.TruthTable:
		d.TruthTable |= uint8(v) << (3 * m.Index)
	case layout.CBSZ:
		d.Matrix.CBSZ = uint8(v)
	case layout.ABID:
		d.Matrix.ABID = uint8(v)
	case layout.BLGP:
		d.Matrix.BLGP = uint8(v)
	default:
		d.memoryModifier(m, v)
	}
	return true
}

// modified returns the operand that a modifier with this index belongs to.
func (in *Inst) modified(index uint8) *Operand {
	if index == layout.OfDst {
		return &in.Dst
	}
	return &in.Src[index]
}

// dppPatterns gives each pattern's range of control codes, and the N of the first.
var dppPatterns = [...]struct {
	first, last uint32
	kind        DPPKind
	n           uint8
}{
	{0x000, 0x0ff, QuadPerm, 0},
	{0x101, 0x10f, RowShl, 1}, {0x111, 0x11f, RowShr, 1}, {0x121, 0x12f, RowRor, 1},
	{0x130, 0x130, WaveShl, 1}, {0x134, 0x134, WaveRol, 1}, {0x138, 0x138, WaveShr, 1}, {0x13c, 0x13c, WaveRor, 1},
	{0x140, 0x140, RowMirror, 0}, {0x141, 0x141, RowHalfMirror, 0},
	{0x142, 0x142, RowBcast, 15}, {0x143, 0x143, RowBcast, 31},
	{0x150, 0x15f, RowShare, 0}, {0x160, 0x16f, RowXMask, 0},
}

// dppControl returns NoDPP for a reserved code.
func dppControl(gpu *target.GPU, code uint32) (kind DPPKind, n uint8) {
	for _, p := range &dppPatterns {
		if p.first <= code && code <= p.last {
			kind, n = p.kind, p.n+uint8(code-p.first)
		}
	}
	acrossRows := WaveShl <= kind && kind <= WaveRor || kind == RowBcast
	if cdna := gpu.Generation == target.GFX9; cdna && kind == RowXMask || !cdna && acrossRows {
		return NoDPP, 0
	}
	return kind, n
}
