package isa

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/isa/layout"
)

// The numbers of [layout.Source] that are not scalar registers or Special.
const (
	nullCode     = 125 // reserved on these processors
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
	if s.Field == layout.Imm {
		d.Imm = uint16(code)
		return nil
	}
	o := d.slot(s)
	if o.Dwords, code = d.addressing(s, code); o.Dwords == 0 {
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
		o.Kind, o.Reg, o.Dwords = SGPR, VCC, 2
		return nil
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
	if kind&s.kinds == 0 || o.Kind == Special && (s.Field == layout.Dst || s.Field == layout.SDst || o.Dwords > 2) {
		return fmt.Errorf("%w: %s cannot be source %d", ErrIllegal, s.Name(), code)
	}
	if !o.fits(s.odd) {
		return fmt.Errorf("%w: no range of %d registers starts at %s", ErrRegister, o.Dwords, appendRegister(nil, o.Kind, o.Reg, 1))
	}
	return nil
}

// source decodes a number in the [layout.Source] coding. It returns which kind
// that is, or none if the number is reserved.
func (d *decoder) source(o *Operand, code uint32) kinds {
	switch r := Reg(code); {
	case code >= vgprCode:
		o.Kind, o.Reg = VGPR, r-vgprCode
		return vectorKind
	case code < ScalarRegs && code != nullCode:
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
	case code == literalCode && d.form.enc.Size < wordSize:
		d.literal(o)
	default:
		return 0
	}
	return constantKind
}

// literal makes o the dword after the instruction, which all its operands share.
func (d *decoder) literal(o *Operand) {
	o.Kind, o.Value = Literal, uint32(d.word>>32)
	d.Size = d.form.enc.Size + 4
}

// fits reports whether a range of registers is aligned and inside its file.
func (o *Operand) fits(mayBeOdd bool) bool {
	end := o.Reg + Reg(o.Dwords)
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
	return o.Reg%4 == 0 && (end <= XnackMask || TTMP0 <= o.Reg && end <= TTMP0+ttmps)
}
