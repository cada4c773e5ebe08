package isa

import (
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
)

// A v_mfma_scale_* is two words: v_mfma_ld_scale_b32, then a *_f8f6f4 product
// with an ABID of 1. The table has only the parts.
const (
	scaleLoader = "v_mfma_ld_scale_b32"
	mixedSuffix = "_f8f6f4"
)

// scaledForm returns the form that a product has after [scaleLoader].
func (t *table) scaledForm(product *form) *form {
	s := *product.shape
	s.match = s.enc.SlotsByName()["abid"].Set(s.match, 1)
	scaled := *product
	scaled.shape = &s
	scaled.name = strings.Replace(product.name, "v_mfma_", "v_mfma_scale_", 1)
	scaled.op = t.opcode(scaled.name)
	return &scaled
}

// scaledProduct returns the form of a word that follows [scaleLoader], if the two are one instruction.
func (t *table) scaledProduct(word layout.Word) *form {
	if f, _ := t.lookup(word); f != nil && f.scaled != nil && word.And(f.scaled.mask) == f.scaled.match {
		return f.scaled
	}
	return nil
}

// decodeScales decodes the first word of a scaled product, whose unused bits do not matter.
func (d *decoder) decodeScales(loader *form, word layout.Word) error {
	in := Inst{form: loader}
	first := decoder{Inst: &in, word: word.AndNot(loader.mask).Or(loader.match)}
	err := first.decode()
	d.Matrix.Scale = [2]Operand(in.Src[:2])
	return err
}

// matrixDwords returns the width of a source of a *_f8f6f4 product, which is
// that of 32 elements in its format. LLVM takes a reserved format for 8 bits.
func (d *decoder) matrixDwords(s *operandSlot) uint8 {
	if s.Field != layout.Src || s.Index > 1 {
		return s.dwords
	}
	const fp6, bf6, fp4 = 2, 3, 4
	switch [...]uint8{d.Matrix.CBSZ, d.Matrix.BLGP}[s.Index] {
	case fp6, bf6:
		return 6
	case fp4:
		return 4
	}
	return s.dwords
}

// scales prints what a scaled product has between its sources and its formats.
func (p *printer) scales() {
	a, b := &p.Matrix.Scale[0], &p.Matrix.Scale[1]
	for _, scale := range []*Operand{a, b} {
		p.print(", ")
		p.operand(scale, &operandSlot{})
	}
	if a.OpSel || b.OpSel {
		p.printf(" op_sel:[%d,%d,0]", count(a.OpSel), count(b.OpSel))
	}
	p.printf(" op_sel_hi:[%d,%d,0]", count(a.OpSelHi), count(b.OpSelHi))
}
