// Package layout says where the fields of each instruction encoding lie. The
// decoder and the generator of its tables share it.
//
// An instruction is handled as one little-endian 64-bit word, so the fields of
// its second dword start at bit 32.
package layout

import "strconv"

// Encoding is one format of instruction.
type Encoding struct {
	Name        string
	Size        int    // in bytes, without a literal
	Mask, Match uint64 // the bits that identify it
	Op          Bits
	// Slots lists all that any opcode keeps in the other bits, so some
	// overlap. Modifiers are in the order in which they are printed.
	Slots []Slot
}

// Matches reports whether word has the encoding's identifying bits.
func (e *Encoding) Matches(word uint64) bool { return word&e.Mask == e.Match }

// SlotsByName returns the encoding's slots, and the operands that have no bits.
func (e *Encoding) SlotsByName() map[string]Slot {
	m := make(map[string]Slot, len(e.Slots))
	for _, s := range append([]Slot{{Field: Const}, {Field: VCCIn}, {Field: VCCOut}}, e.Slots...) {
		m[s.Name()] = s
	}
	return m
}

// Bits is a run of bits in a word.
type Bits struct{ Low, Width uint8 }

// Mask returns a word with just these bits set.
func (b Bits) Mask() uint64 { return (1<<b.Width - 1) << b.Low }

// Get returns the value of these bits of word.
func (b Bits) Get(word uint64) uint32 { return uint32(word>>b.Low) & (1<<b.Width - 1) }

// Signed is like Get, for a two's complement number.
func (b Bits) Signed(word uint64) int32 {
	return int32(int64(word<<(64-b.Low-b.Width)) >> (64 - b.Width))
}

// Set returns word with these bits replaced by the low bits of v.
func (b Bits) Set(word uint64, v uint32) uint64 { return word&^b.Mask() | uint64(v)<<b.Low&b.Mask() }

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
	GLC
	SLC
	SCC
	LDS
	GDS
)

// IsOperand reports whether f is an operand and not a modifier.
func (f Field) IsOperand() bool { return f <= VCCOut }

var fields = [...]struct {
	name    string
	indexed bool
}{
	Dst: {name: "dst"}, SDst: {name: "sdst"}, Src: {"src", true},
	Addr: {name: "addr"}, Data: {name: "data"}, Data2: {name: "data2"},
	Base: {name: "base"}, Resource: {name: "resource"}, SOffset: {name: "soffset"},
	Imm: {name: "imm"}, Const: {name: "const"}, VCCIn: {name: "vcc_in"}, VCCOut: {name: "vcc_out"},

	Neg: {"neg", true}, Abs: {"abs", true}, Sext: {"sext", true},
	NegLo: {"neg_lo", true}, NegHi: {"neg_hi", true}, NegMatrix: {"neg_matrix", true},
	OpSel: {"op_sel", true}, OpSelHi: {"op_sel_hi", true}, Sel: {"sel", true},
	Unused: {name: "unused"}, Clamp: {name: "clamp"}, OMod: {name: "omod"},
	DPPControl: {name: "control"}, RowMask: {name: "row_mask"}, BankMask: {name: "bank_mask"},
	BoundCtrl: {name: "bound_ctrl"}, FetchInactive: {name: "fi"}, TruthTable: {"truth", true},
	CBSZ: {name: "cbsz"}, ABID: {name: "abid"}, BLGP: {name: "blgp"},

	Offset: {name: "offset"}, SignedOffset: {name: "signed_offset"}, ScalarOffset: {name: "scalar_offset"},
	Offset0: {name: "offset0"}, Offset1: {name: "offset1"}, Swizzle: {name: "swizzle"},
	ImmEn: {name: "imm_en"}, SOffsetEn: {name: "soffset_en"}, AddrEn: {name: "addr_en"},
	OffEn: {name: "offen"}, IdxEn: {name: "idxen"}, Format: {name: "format"},
	GLC: {name: "glc"}, SLC: {name: "slc"}, SCC: {name: "scc"}, LDS: {name: "lds"}, GDS: {name: "gds"},
}
