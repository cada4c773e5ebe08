package isa

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// The numbers of [layout.Source] that are not scalar registers or Special.
const (
	nullCode     = 124 // on RDNA
	lateM0Code   = 125 // on RDNA, and otherwise reserved
	zeroCode     = 128 // then 1 to 64
	minusOneCode = 193 // then -2 to -16
	floatCode    = 240
	literalCode  = 255
	vgprCode     = 256

	minInline, maxInline = -16, 64
	ttmps                = 16
)

// slot returns where an operand is kept. It does not apply to an immediate.
func (in *Inst) slot(s *operandSlot) *Operand {
	switch s.Field {
	case layout.Dst:
		return &in.Dst
	case layout.SDst, layout.VCCOut:
		return &in.SDst
	case layout.Addr:
		return &in.Mem.Addr
	case layout.Data:
		return &in.Mem.Data
	case layout.Data2:
		return &in.Mem.Data2
	case layout.Base:
		return &in.Mem.Base
	case layout.Resource:
		return &in.Mem.Resource
	case layout.SOffset:
		return &in.Mem.SOffset
	}
	return &in.Src[s.Index]
}

// operand decodes one operand, and leaves its modifiers as they are.
func (d *decoder) operand(s *operandSlot) error {
	code, switched := s.Get(d.word), s.Switch.Get(d.word) != 0
	switch s.Field {
	case layout.Imm:
		d.Imm = uint16(code)
		return nil
	case layout.Distance:
		d.Mem.Offset = s.Signed(d.word)
		return nil
	}
	o := d.slot(s)
	o.Dwords, code = d.addressing(s, code)
	if o.Dwords == 0 {
		if switched && d.Mem.LDS {
			return fmt.Errorf("%w: a load into LDS cannot name AGPRs", ErrIllegal)
		}
		return nil
	}
	if d.form.mixed {
		o.Dwords = d.matrixDwords(s)
	}

	switch {
	case s.Field == layout.Const:
		d.literal(o)
		return nil
	case s.Field == layout.VCCIn, s.Field == layout.VCCOut, s.Coding == layout.SDWAMask && !switched:
		o.Kind, o.Reg = SGPR, VCC
		o.Dwords = uint8(d.gpu().Lanes / 32)
		return nil
	case s.Coding == layout.Partner:
		code = vgprCode + 2*code + uint32(count(!switched))
	case s.Coding == layout.Pair:
		code *= 2
	case s.Coding == layout.Quad:
		code *= 4
	case s.Coding == layout.Vector && s.kinds != scalarKind, s.Coding == layout.SDWASource && !switched:
		code += vgprCode
	}

	kind := d.source(o, code)
	if kind == vectorKind && s.kinds&accumulatorKind != 0 && (switched || s.kinds&vectorKind == 0) {
		o.Kind, kind = AGPR, accumulatorKind
	}
	if s.half && o.Kind == VGPR && !d.form.has(layout.OpSel) { // a short form reaches only the first registers
		const halves = VectorRegs / 2
		o.Reg, o.OpSel = o.Reg%halves, o.Reg >= halves
	}
	if kind&s.kinds == 0 || o.Kind == Null && s.Field == layout.Resource ||
		o.Kind == Special && (s.Field == layout.Dst || s.Field == layout.SDst || o.Dwords > 2) {
		return fmt.Errorf("%w: %s cannot be source %d", ErrIllegal, s.Name(), code)
	}
	if !o.fits(d.gpu(), s.odd) {
		first := appendRegister(nil, d.gpu(), o.Kind, o.Reg, 1)
		return fmt.Errorf("%w: no range of %d registers starts at %s", ErrRegister, o.Dwords, first)
	}
	return nil
}

// source decodes a number in the [layout.Source] coding. It returns which kind
// that is, or none if the number is reserved.
func (d *decoder) source(o *Operand, code uint32) kinds {
	rdna := d.gpu().Generation != target.GFX9
	switch r := Reg(code); {
	case code >= vgprCode:
		o.Kind, o.Reg = VGPR, r-vgprCode
		return vectorKind
	case rdna && code == nullCode:
		o.Kind = Null
		return scalarKind
	case rdna && code == lateM0Code:
		o.Kind, o.Reg = SGPR, M0
		return scalarKind
	case code < ScalarRegs && code != lateM0Code:
		o.Kind, o.Reg = SGPR, r
		return scalarKind
	case SrcSharedBase <= r && r <= SrcPOPSExitingWaveID, SrcVCCZ <= r && r <= SrcSCC:
		o.Kind, o.Reg = Special, r
		return scalarKind | constantKind
	case zeroCode <= code && code < minusOneCode:
		o.Kind, o.Value = InlineInt, code-zeroCode
	case minusOneCode <= code && code < minusOneCode-minInline:
		o.Kind, o.Value = InlineInt, ^(code - minusOneCode)
	case floatCode <= code && code < floatCode+uint32(len(floats)):
		o.Kind, o.Value = InlineFloat, code-floatCode
	case code == literalCode && d.form.enc.Literal:
		d.literal(o)
	default:
		return 0
	}
	return constantKind
}

// literal makes o the dword after the instruction, which all its operands share.
func (d *decoder) literal(o *Operand) {
	o.Kind, o.Value = Literal, d.form.enc.After().Get(d.word)
	d.Size = d.form.enc.Size + 4
}

// fits reports whether a range of registers is aligned and inside its file.
func (o *Operand) fits(gpu *target.GPU, mayBeOdd bool) bool {
	end, ordinary := o.Reg+Reg(o.Dwords), XnackMask
	if gpu.Generation != target.GFX9 {
		mayBeOdd = true
		ordinary = VCC
	}
	switch {
	case o.Dwords == 1:
		return true
	case o.Kind == VGPR, o.Kind == AGPR:
		return (o.Reg%2 == 0 || mayBeOdd) && end <= VectorRegs
	case o.Kind != SGPR:
		return true
	case o.Dwords == 2:
		return o.Reg%2 == 0 && o.Reg != M0
	}
	return o.Reg%4 == 0 && (end <= ordinary || TTMP0 <= o.Reg && end <= TTMP0+ttmps)
}
