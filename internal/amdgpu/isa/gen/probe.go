package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// probe holds what has been learnt about one opcode of one encoding.
type probe struct {
	*oracle
	enc  *layout.Encoding
	part int // 1 for the second operation of a dual instruction

	word layout.Word // a valid instruction with this opcode
	text text        // that of word; "" if there is no such opcode

	operands  []operand // in assembly order
	modifiers []layout.Slot
	lists     map[layout.Field]int // the entries that a modifier such as op_sel prints
	used      layout.Word          // the bits of operands and modifiers
	fixed     layout.Word          // the bits that LLVM requires to be as in word
}

// vary returns the text of another word, if that is the same operation.
func (p *probe) vary(word layout.Word) text {
	if t := p.read(word).part(p.part); t.mnemonic() == p.text.mnemonic() {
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
	candidates := []layout.Word{p.word}
	// choose multiplies the candidates by some values of b, the preferred first.
	choose := func(b layout.Bits, values ...uint32) {
		var next []layout.Word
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
		case f == layout.Base && p.gpu.Generation != target.GFX9:
			choose(s.Bits, 0, nullCode)
		case f == layout.ScalarOffset && p.gpu.Generation != target.GFX9:
			choose(s.Bits, 4)
		case f == layout.OpSelHi && p.gpu.Generation == target.GFX12:
			choose(s.Bits, 1, 0)
		case f == layout.Hint:
			choose(s.Bits, 1, 0)
		case f == layout.GLC, f == layout.ImmEn, f == layout.SOffsetEn:
			choose(s.Bits, 1, 0)
		case f == layout.GDS, f == layout.LDS:
			choose(s.Bits, 0, 1)
		}
	}
	for _, w := range candidates {
		if p.enc.Literal {
			w = p.enc.After().Set(w, someLiteral)
		}
		if t := p.read(w).part(p.part); t != "" && p.text == "" {
			p.word, p.text = w, t
		}
	}
}

// signs lists what shows in the text when a modifier is set.
var signs = map[layout.Field][]string{
	layout.Neg: {" -"}, layout.Abs: {"|"}, layout.Sext: {"sext("},
	layout.NegLo: {"neg_lo:"}, layout.NegHi: {"neg_hi:"}, layout.NegMatrix: {"neg:"},
	layout.OpSel: {"op_sel:", ".h"}, layout.OpSelHi: {"op_sel_hi:"},
	layout.Sel:    {"src0_sel:", "src1_sel:", "src2_sel:", layout.OfDst: "dst_sel:"},
	layout.Unused: {"dst_unused:"}, layout.Clamp: {"clamp"}, layout.OMod: {"mul:"},
	layout.DPPControl: {"quad_perm:", "row_newbcast:", "row_share:"}, layout.RowMask: {"row_mask:"},
	layout.BankMask: {"bank_mask:"}, layout.BoundCtrl: {"bound_ctrl:"},
	layout.FetchInactive: {"fi:"}, layout.TruthTable: {"bitop3:"},
	layout.CBSZ: {"cbsz:"}, layout.ABID: {"abid:"}, layout.BLGP: {"blgp:"},
	layout.Offset: {"offset:"}, layout.SignedOffset: {"offset:"}, layout.ScalarOffset: {"offset:"},
	layout.Offset0: {"offset0:"}, layout.Offset1: {"offset1:"}, layout.Swizzle: {"offset:swizzle"},
	layout.ImmEn: {"offset:"}, layout.SOffsetEn: {"offset:"}, layout.AddrEn: {"off"},
	layout.OffEn: {"offen"}, layout.IdxEn: {"idxen"}, layout.Format: {"format:"},
	layout.GLC: {"glc", "sc0"}, layout.SLC: {"slc", "nt"}, layout.SCC: {"scc", "sc1"},
	layout.LDS: {"lds"}, layout.GDS: {"gds"}, layout.DLC: {"dlc"}, layout.TFE: {"tfe"}, layout.NV: {"nv"},
	layout.DPPLanes: {"dpp8:"}, layout.DPPFetch: {"fi:"}, layout.ByteSel: {"byte_sel:"}, layout.IndexKey: {"index_key:"},
	layout.WaitExport: {"wait_exp:"}, layout.Hint: {"th:"}, layout.Scope: {"scope:"}, layout.UnifiedFormat: {"format:"},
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
		if i := strings.Index(" "+t.arguments(), sign); i >= 0 {
			return i
		}
	}
	return -1
}

// findModifiers keeps each modifier that changes the text as it should.
func (p *probe) findModifiers() {
	p.modifiers = nil
	p.lists = map[layout.Field]int{}
	for _, s := range p.enc.Slots {
		if s.Field.IsOperand() || p.used.And(s.Mask()).Any() {
			continue
		}
		on, off := p.vary(s.Set(p.word, max(1, s.Get(p.word)))), p.vary(s.Set(p.word, 0))
		if s.Field == layout.OpSel && on == off { // a half may show only in a VGPR
			word := p.withVGPR(s.Index)
			on, off = p.vary(s.Set(word, 1)), p.vary(word)
		}
		if s.Field == layout.DPPFetch {
			off = p.vary(s.Set(p.word, 2))
		}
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
		p.lists[s.Field] = max(p.lists[s.Field], listLength(on, s))
		p.use(s.Bits)
	}
}

// withVGPR returns the specimen with a VGPR for one source.
func (p *probe) withVGPR(source uint8) layout.Word {
	for _, s := range p.enc.Slots {
		if s.Field == layout.Src && s.Index == source {
			return s.Set(p.word, firstVGPR)
		}
	}
	return p.word
}

// listLength returns how many entries t has for a modifier, as in op_sel:[0,1].
func listLength(t text, s layout.Slot) int {
	_, rest, found := strings.Cut(string(t), signs[s.Field][0]+"[")
	if list, _, _ := strings.Cut(rest, "]"); found {
		return strings.Count(list, ",") + 1
	}
	return 0
}

// findFixedBits finds the unused bits that LLVM does not ignore, and the flags
// that an operation cannot do without.
func (p *probe) findFixedBits() {
	settled := layout.Word{p.enc.Mask}.Or(p.enc.Op.Mask()).Or(p.used)
	for _, s := range p.modifiers {
		if s.Width == 1 {
			settled = settled.AndNot(p.word.And(s.Mask()))
		}
	}
	if imm, ok := p.slot(layout.Imm); ok && imm.Width < 8 { // which may have fewer
		settled = settled.AndNot(imm.Mask())
	}
	if p.enc.Second != nil || p.part > 0 { // the bits outside its slots are the other operation's
		var own layout.Word
		for _, s := range p.enc.Slots {
			own = own.Or(s.Mask())
		}
		settled = settled.Or(layout.Word{^own[0]})
	}
	if gds, ok := p.slot(layout.GDS); ok && (p.gpu.Generation == target.GFX9 || !p.used.And(gds.Mask()).Any()) {
		// LLVM ignores the bit where there is no GDS, but LDS is not what was meant.
		p.fixed = p.fixed.Or(gds.Mask())
	}
	for n := range 8 * p.enc.Size {
		bit := layout.Bit(n)
		if bit.Get(settled) != 0 {
			continue
		}
		if t := p.vary(p.word.Xor(bit.Mask())); t == "" || (t != p.text && bit.Get(p.used) == 0) {
			p.fixed = bit.Set(p.fixed, 1)
		}
	}
}

func (p *probe) use(b layout.Bits) { p.used = p.used.Or(b.Mask()) }

// shape returns what has been learnt, in the table's notation.
func (p *probe) shape() string {
	words := []string{p.enc.Name}
	for _, o := range p.operands {
		words = append(words, o.spec)
	}
	for _, s := range p.modifiers {
		words = append(words, s.Name())
	}
	for _, f := range []layout.Field{layout.OpSel, layout.NegLo, layout.NegHi} {
		slots := slices.DeleteFunc(slices.Clone(p.modifiers), func(s layout.Slot) bool { return s.Field != f })
		if len(slots) != p.lists[f] {
			words = append(words, fmt.Sprintf("list:%s=%d", slots[0].Name(), p.lists[f]))
		}
	}
	if zeros := p.fixed.AndNot(p.word); zeros.Any() {
		words = append(words, "zero:"+bitRanges(zeros))
	}
	if ones := p.fixed.And(p.word); ones.Any() {
		words = append(words, "one:"+bitRanges(ones))
	}
	return strings.Join(words, " ")
}

// bitRanges lists the set bits of mask, as in "3,8-15".
func bitRanges(mask layout.Word) string {
	var list []string
	for n := 0; n < 8*layout.WordSize; n++ {
		low := n
		for layout.Bit(n).Get(mask) != 0 {
			n++
		}
		if n == low+1 {
			list = append(list, fmt.Sprint(low))
		} else if n > low {
			list = append(list, fmt.Sprintf("%d-%d", low, n-1))
		}
	}
	return strings.Join(list, ",")
}
