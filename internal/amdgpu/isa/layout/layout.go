// Package layout says where the fields of each instruction encoding lie. The
// decoder and the generator of its tables share it.
//
// Of two encodings that match a word, the earlier is meant. An encoding's slots may overlap, and the
// opcode table says which of them an opcode uses. It does so by name, so a change here needs go
// generate.
package layout

import (
	"strconv"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Of returns the encodings of a generation. Of two that match a word, the earlier is meant.
func Of(g target.Generation) []*Encoding {
	return map[target.Generation][]*Encoding{target.GFX9: gfx9, target.GFX11: gfx11, target.GFX12: gfx12}[g]
}

// Encoding is one format of instruction.
type Encoding struct {
	Name    string
	Size    int  // in bytes, without a literal
	Literal bool // one may follow

	// The bits that identify it lie in the first two dwords. They are as in Match, or differ in just those of Toggle.
	Mask, Match, Toggle uint64

	Op Bits
	// Slots lists all that any opcode keeps in the other bits, so some
	// overlap. Modifiers are in the order in which they are printed.
	Slots []Slot
	// Second is the encoding of another operation that the same bits hold.
	Second *Encoding
}

// Matches reports whether w has the encoding's identifying bits.
func (e *Encoding) Matches(w Word) bool {
	differ := w[0]&e.Mask ^ e.Match
	return differ == 0 || differ == e.Toggle
}

// Blank returns the word that has only the identifying bits and an opcode.
func (e *Encoding) Blank(op uint32) Word { return e.Op.Set(Word{e.Match}, op) }

// After returns the dword that follows the instruction, which is its literal if it has one.
func (e *Encoding) After() Bits { return Bits{uint8(8 * e.Size), 32} }

// SlotsByName returns the encoding's slots, and the operands that have no bits.
func (e *Encoding) SlotsByName() map[string]Slot {
	m := make(map[string]Slot, len(e.Slots))
	for _, s := range append([]Slot{{Field: Const}, {Field: VCCIn}, {Field: VCCOut}}, e.Slots...) {
		m[s.Name()] = s
	}
	return m
}

// Slot is the place of one operand or modifier.
type Slot struct {
	Field Field
	Index uint8 // for an indexed field, which source it belongs to, or OfDst
	Bits
	Coding Coding
	Switch Bits // changes the meaning of the number in Bits, as Coding says
}

// OfDst is the Index of a modifier of the result.
const OfDst = 3

// Name returns the slot's name in the opcode table, unique in its encoding.
func (s Slot) Name() string {
	switch f := fields[s.Field]; {
	case !f.indexed:
		return f.name
	case s.Index == OfDst:
		return "dst_" + f.name
	default:
		return f.name + strconv.Itoa(int(s.Index))
	}
}

// Coding says how the number in an operand's slot names the operand.
type Coding uint8

// The codings.
const (
	// Source numbers scalar registers, then constants, then from 256 VGPRs.
	// A narrow slot reaches only the first of those. Switch selects AGPRs.
	Source Coding = iota
	// Vector numbers VGPRs, or with Switch AGPRs. The few operations that
	// have a scalar operand in such a slot use the Source coding.
	Vector
	Pair       // half of a scalar register's number
	Quad       // a quarter of it
	SDWASource // Vector, or with Switch Source
	SDWAMask   // VCC, or with Switch Source
	// Partner is half of a VGPR's number, whose lowest bit is the opposite of Switch.
	Partner
)

// Field is what a slot holds.
type Field uint8

// The operands.
const (
	Dst Field = iota
	SDst
	Src
	Addr
	Data
	Data2
	Base
	Resource
	SOffset
	Imm
	Distance // the offset of a prefetch
	// These have no bits: the opcode implies them.
	Const  // a source that is always the literal
	VCCIn  // a source that is always VCC
	VCCOut // an SDst that is always VCC
)

// The modifiers.
const (
	Neg Field = VCCOut + 1 + iota
	Abs
	Sext
	NegLo
	NegHi
	NegMatrix
	OpSel
	OpSelHi
	Sel
	Unused
	Clamp
	OMod
	DPPControl
	RowMask
	BankMask
	BoundCtrl
	FetchInactive
	DPPLanes // three bits for each of eight
	DPPFetch // 2 to fetch inactive lanes, else 1
	ByteSel  // a bit of op_sel that numbers a byte
	IndexKey
	WaitExport // how many exports may be pending
	TruthTable // three bits for each Index, lowest first
	CBSZ
	ABID
	BLGP
	Offset
	SignedOffset
	ScalarOffset // of a scalar access: bytes if ImmEn, else a register
	Offset0
	Offset1
	Swizzle
	ImmEn
	SOffsetEn
	AddrEn
	OffEn
	IdxEn
	Format
	UnifiedFormat
	GLC
	SLC
	SCC
	DLC
	NV
	Hint
	Scope
	LDS
	GDS
	TFE

	numFields
)

// FieldSet has a bit for each field.
type FieldSet uint64

const _ FieldSet = 1 << (numFields - 1)

// IsOperand reports whether f is an operand and not a modifier.
func (f Field) IsOperand() bool { return f <= VCCOut }

var fields = [...]struct {
	name    string
	indexed bool
}{
	Dst: {name: "dst"}, SDst: {name: "sdst"}, Src: {"src", true},
	Addr: {name: "addr"}, Data: {name: "data"}, Data2: {name: "data2"},
	Base: {name: "base"}, Resource: {name: "resource"}, SOffset: {name: "soffset"},
	Imm: {name: "imm"}, Distance: {name: "distance"},
	Const: {name: "const"}, VCCIn: {name: "vcc_in"}, VCCOut: {name: "vcc_out"},

	Neg: {"neg", true}, Abs: {"abs", true}, Sext: {"sext", true},
	NegLo: {"neg_lo", true}, NegHi: {"neg_hi", true}, NegMatrix: {"neg_matrix", true},
	OpSel: {"op_sel", true}, OpSelHi: {"op_sel_hi", true}, Sel: {"sel", true},
	Unused: {name: "unused"}, Clamp: {name: "clamp"}, OMod: {name: "omod"},
	DPPControl: {name: "control"}, RowMask: {name: "row_mask"}, BankMask: {name: "bank_mask"},
	BoundCtrl: {name: "bound_ctrl"}, FetchInactive: {name: "fi"}, TruthTable: {"truth", true},
	DPPLanes: {name: "lanes"}, DPPFetch: {name: "fetch"}, ByteSel: {"byte_sel", true}, IndexKey: {name: "index_key"},
	WaitExport: {name: "wait_exp"}, CBSZ: {name: "cbsz"}, ABID: {name: "abid"}, BLGP: {name: "blgp"},

	Offset: {name: "offset"}, SignedOffset: {name: "signed_offset"}, ScalarOffset: {name: "scalar_offset"},
	Offset0: {name: "offset0"}, Offset1: {name: "offset1"}, Swizzle: {name: "swizzle"},
	ImmEn: {name: "imm_en"}, SOffsetEn: {name: "soffset_en"}, AddrEn: {name: "addr_en"},
	OffEn: {name: "offen"}, IdxEn: {name: "idxen"}, Format: {name: "format"},
	GLC: {name: "glc"}, SLC: {name: "slc"}, SCC: {name: "scc"}, LDS: {name: "lds"}, GDS: {name: "gds"},
	DLC: {name: "dlc"}, NV: {name: "nv"}, Hint: {name: "hint"}, Scope: {name: "scope"}, TFE: {name: "tfe"},
	UnifiedFormat: {name: "unified_format"},
}
