package main

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/isa/layout"
)

// probe holds what has been learnt about one opcode of one encoding.
type probe struct {
	*oracle
	enc *layout.Encoding

	word uint64 // a valid instruction with this opcode
	text text   // that of word; "" if there is no such opcode

	operands  []operand // in assembly order
	modifiers []layout.Slot
	used      uint64 // the bits of operands and modifiers
	fixed     uint64 // the bits that LLVM requires to be as in word
}

// vary returns the text of another word, if that is the same operation.
func (p *probe) vary(word uint64) text {
	if t := p.read(word); t.mnemonic() == p.text.mnemonic() {
		return t
	}
	return ""
}

// findSpecimen looks for a valid instruction in which every operand shows.
func (p *probe) findSpecimen() {
	const (
		rowNewBcast = 0x150 // the one control that 64-bit operations allow
		selDword    = 6
	)
	candidates := []uint64{p.word}
	// choose multiplies the candidates by some values of b, the preferred first.
	choose := func(b layout.Bits, values ...uint32) {
		var next []uint64
		for _, w := range candidates {
			for _, v := range values {
				next = append(next, b.Set(w, v))
			}
		}
		candidates = next
	}
	for _, s := range p.enc.Slots {
		switch f := s.Field; {
		case f == layout.Src && s.Width > 8:
			choose(s.Bits, 0, firstVGPR)
		case s.Coding == layout.SDWAMask:
			choose(s.Switch, 1)
		case f == layout.DPPControl:
			choose(s.Bits, rowNewBcast)
		case f == layout.Sel && s.Index == layout.OfDst:
			choose(s.Bits, 0, selDword)
		case f == layout.GLC, f == layout.ImmEn, f == layout.SOffsetEn:
			choose(s.Bits, 1, 0)
		case f == layout.GDS, f == layout.LDS:
			choose(s.Bits, 0, 1)
		}
	}
	for _, w := range candidates {
		if p.enc.Size == 4 {
			w = literal.Set(w, someLiteral)
		}
		if t := p.read(w); t != "" && p.text == "" {
			p.word, p.text = w, t
		}
	}
}

// signs lists what shows in the text when a modifier is set.
var signs = map[layout.Field][]string{
	layout.Neg: {" -"}, layout.Abs: {"|"}, layout.Sext: {"sext("},
	layout.NegLo: {"neg_lo:"}, layout.NegHi: {"neg_hi:"}, layout.NegMatrix: {"neg:"},
	layout.OpSel: {"op_sel:"}, layout.OpSelHi: {"op_sel_hi:"},
	layout.Sel:    {"src0_sel:", "src1_sel:", "src2_sel:", layout.OfDst: "dst_sel:"},
	layout.Unused: {"dst_unused:"}, layout.Clamp: {"clamp"}, layout.OMod: {"mul:"},
	layout.DPPControl: {"quad_perm:", "row_newbcast:"}, layout.RowMask: {"row_mask:"},
	layout.BankMask: {"bank_mask:"}, layout.BoundCtrl: {"bound_ctrl:"},
	layout.FetchInactive: {"fi:"}, layout.TruthTable: {"bitop3:"},
	layout.CBSZ: {"cbsz:"}, layout.ABID: {"abid:"}, layout.BLGP: {"blgp:"},
	layout.Offset: {"offset:"}, layout.SignedOffset: {"offset:"}, layout.ScalarOffset: {"offset:"},
	layout.Offset0: {"offset0:"}, layout.Offset1: {"offset1:"}, layout.Swizzle: {"offset:swizzle"},
	layout.ImmEn: {"offset:"}, layout.SOffsetEn: {"offset:"}, layout.AddrEn: {"off"},
	layout.OffEn: {"offen"}, layout.IdxEn: {"idxen"}, layout.Format: {"format:"},
	layout.GLC: {"glc", "sc0"}, layout.SLC: {"slc", "nt"}, layout.SCC: {"scc", "sc1"},
	layout.LDS: {"lds"}, layout.GDS: {"gds"},
}

func isModifier(word string) bool {
	for _, list := range signs {
		if slices.ContainsFunc(list, func(sign string) bool { return strings.HasPrefix(word, sign) }) {
			return true
		}
	}
	return false
}

// position returns where a modifier shows in t, or -1.
func position(t text, s layout.Slot) int {
	expected := signs[s.Field]
	if s.Field == layout.Sel {
		expected = expected[s.Index:][:1]
	}
	for _, sign := range expected {
		if i := strings.Index(t.arguments(), sign); i >= 0 {
			return i
		}
	}
	return -1
}

// findModifiers keeps each modifier that changes the text as it should.
func (p *probe) findModifiers() {
	p.modifiers = nil
	for _, s := range p.enc.Slots {
		if s.Field.IsOperand() || p.used&s.Mask() != 0 {
			continue
		}
		on, off := p.vary(s.Set(p.word, max(1, s.Get(p.word)))), p.vary(s.Set(p.word, 0))
		if on == "" || on == off || position(on, s) < 0 && position(off, s) < 0 {
			continue
		}
		// The order is the layout's, unless the specimen shows another.
		place := len(p.modifiers)
		if here := position(p.text, s); here >= 0 {
			if i := slices.IndexFunc(p.modifiers, func(m layout.Slot) bool { return position(p.text, m) > here }); i >= 0 {
				place = i
			}
		}
		p.modifiers = slices.Insert(p.modifiers, place, s)
		p.used |= s.Mask()
	}
}

// findFixedBits finds the unused bits that LLVM does not ignore, and the flags
// that an operation cannot do without.
func (p *probe) findFixedBits() {
	open := (1<<(8*p.enc.Size) - 1) &^ (p.enc.Mask | p.enc.Op.Mask() | p.used)
	for _, s := range p.modifiers {
		if s.Width == 1 {
			open |= p.word & s.Mask()
		}
	}
	if gds, ok := p.slot(layout.GDS); ok {
		// LLVM ignores the bit where there is no GDS, but LDS is not what was meant.
		p.fixed |= gds.Mask()
	}
	for ; open != 0; open &= open - 1 {
		bit := open & -open
		if t := p.vary(p.word ^ bit); t == "" || (t != p.text && p.used&bit == 0) {
			p.fixed |= bit
		}
	}
}

// shape returns what has been learnt, in the table's notation.
func (p *probe) shape() string {
	words := []string{p.enc.Name}
	for _, o := range p.operands {
		words = append(words, o.spec)
	}
	for _, s := range p.modifiers {
		words = append(words, s.Name())
	}
	if zeros := p.fixed &^ p.word; zeros != 0 {
		words = append(words, "zero:"+bitRanges(zeros))
	}
	if ones := p.fixed & p.word; ones != 0 {
		words = append(words, "one:"+bitRanges(ones))
	}
	return strings.Join(words, " ")
}

// bitRanges lists the set bits of mask, as in "3,8-15".
func bitRanges(mask uint64) string {
	var list []string
	for mask != 0 {
		low := bits.TrailingZeros64(mask)
		width := bits.TrailingZeros64(^(mask >> low))
		if width == 1 {
			list = append(list, fmt.Sprint(low))
		} else {
			list = append(list, fmt.Sprintf("%d-%d", low, low+width-1))
		}
		mask &^= (1<<width - 1) << low
	}
	return strings.Join(list, ",")
}
