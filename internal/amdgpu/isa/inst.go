// Package isa decodes and prints AMD GPU instructions.
//
// [Decode] hides the encoding: an operation has the same [Inst] whether it was
// written in its short, long, SDWA or DPP form, and operands that a short form
// only implies are made explicit. Every register of a decoded instruction lies
// inside its register file, and every range is aligned as the hardware demands.
// [Inst.String] prints what LLVM's disassembler does.
//
// Which opcodes a processor has, and their operands, comes from tables that
// gen derives from LLVM. The package knows nothing of what instructions do.
package isa

import "github.com/wavetank/wavetank/internal/amdgpu/target"

// Inst is a decoded instruction. Operands that it lacks have the kind [None],
// and the zero value of every modifier means that it has no effect.
type Inst struct {
	Op   *Opcode
	Size int // in bytes, with any literal

	// Dst is the result. That of v_readlane_b32 and v_readfirstlane_b32 is
	// scalar. An atomic has one only if it returns the old value, and a load
	// into LDS has none. A Dst that is also read, as by v_fmac_f32 or
	// s_addk_i32, is not repeated in Src.
	Dst Operand
	// SDst is a vector operation's lane mask result: a comparison, a carry, or
	// the flag of v_div_scale. The write to EXEC by v_cmpx is not listed.
	SDst Operand
	// Src holds an ALU operation's sources in assembly order. That includes a
	// carry in, the mask of v_cndmask_b32, the constant of v_madmk_f32 and its
	// kin, the register of s_cmpk_* and the value of s_setreg_*. It does not
	// include the VCC that v_div_fmas reads.
	Src [3]Operand
	// Imm is the 16-bit immediate of SOPK and SOPP instructions, wait_exp, and the mode
	// of s_set_gpr_idx_on.
	Imm uint16
	// TruthTable is the function of v_bitop3_*: bit 4a+2b+c of it is the result
	// for the bits a, b and c of the three sources.
	TruthTable uint8

	Clamp  bool
	OMod   OMod
	Unused Unused // what becomes of the bits of Dst outside Dst.Sel
	DPP    DPP
	Matrix Matrix
	Mem    Mem
	Image  Image

	dual dual

	// What the text shows, though it makes no difference to the operation.
	form  *form
	immEn bool // a scalar access has an immediate offset, even if that is 0
}

// dual is the second operation of a dual-issue instruction.
type dual struct {
	form *form
	dst  Operand
	src  [3]Operand
}

// Second returns the other operation of a dual-issue instruction. Both read before either writes.
func (in *Inst) Second() (second Inst, ok bool) {
	d := &in.dual
	if d.form == nil {
		return Inst{}, false
	}
	return Inst{Op: d.form.op, Size: in.Size, Dst: d.dst, Src: d.src, form: d.form}, true
}

func (in *Inst) gpu() *target.GPU { return in.form.table.gpu }

// HardwareRegister decodes the immediate of s_getreg_b32 and its kin. The name is LLVM's, or empty.
func (in *Inst) HardwareRegister() (name string, id, offset, width int) {
	imm := int(in.Imm)
	return in.form.table.hwregs[imm&63], imm & 63, imm >> 6 & 31, imm>>11 + 1
}

// BranchTarget returns where a relative branch at address pc leads.
func (in *Inst) BranchTarget(pc uint64) uint64 {
	return pc + uint64(in.Size) + uint64(4*int64(int16(in.Imm)))
}

// Mem holds the operands of a memory instruction, apart from what it loads.
type Mem struct {
	// Addr is the per-lane address. For a global access it has two dwords, or
	// one, an unsigned offset, if there is a Base. For a buffer it holds the
	// index if IdxEn, followed by the offset if OffEn.
	Addr Operand
	// Data is what a store or an atomic sends. For a compare-and-swap outside
	// LDS it holds the new value, followed by the value to compare with.
	Data Operand
	// Data2 is the second data operand of an LDS instruction.
	Data2 Operand
	// Base is the scalar address of a scalar, global or scratch access.
	Base Operand
	// Resource is the descriptor of buffer_*, tbuffer_*, s_buffer_* and image_*.
	Resource Operand
	// SOffset is the scalar offset of a scalar or buffer access.
	SOffset Operand

	// Offset is the immediate offset in bytes, or the pattern of
	// ds_swizzle_b32. LDS instructions with two addresses have Offset and
	// Offset1, which count elements and are not yet scaled.
	Offset, Offset1 int32

	OffEn, IdxEn bool
	LDS          bool // the load goes to LDS instead of registers
	GDS          bool
	TFE          bool // a load also tells whether its texture was resident
	Cache        Cache
	Hint, Scope  uint8 // which GFX12 has instead. Scopes widen from a compute unit, 0, to the system, 3

	DataFormat, NumFormat uint8 // of tbuffer_*
	UnifiedFormat         uint8 // from GFX11 on, the number that stands for those
}

// Cache is the set of a memory instruction's cache policy bits.
type Cache uint8

// Processors with [target.ScopeBits] use the last three names.
const (
	GLC Cache = 1 << iota
	SLC
	SCC
	DLC
	NV

	SC0 = GLC
	NT  = SLC
	SC1 = SCC
)

// OMod scales a floating-point result.
type OMod uint8

// The output modifiers.
const (
	NoOMod OMod = iota
	Mul2
	Mul4
	Div2
)

// Unused says how SDWA fills the bits of a result outside the selected part.
type Unused uint8

// The ways to fill.
const (
	UnusedPad      Unused = iota // with zeros
	UnusedSext                   // with the sign above, and zeros below
	UnusedPreserve               // with the old contents
)

// DPP makes each lane take Src[0] from another lane. A row is 16 lanes, and a
// bank is four lanes of each row.
type DPP struct {
	Kind DPPKind
	// N is the distance of a shift or rotation, the lane of a broadcast, or
	// the four two-bit lane numbers of QuadPerm, lowest first.
	N uint8
	// Lanes has the eight three-bit lane numbers of EightPerm, lowest first.
	Lanes uint32
	// RowMask and BankMask have a bit for each row and bank that is written.
	RowMask, BankMask uint8
	// BoundCtrl makes a lane with no valid source read zero. Otherwise such
	// a lane is not written.
	BoundCtrl bool
	// FetchInactive lets a lane read one that EXEC disables.
	// v_permlane*_swap_b32 has it, along with BoundCtrl, and with no Kind.
	FetchInactive bool
}

// DPPKind is a pattern of lanes. Left is toward lane 0: under RowShl, lane i
// reads lane i+N.
type DPPKind uint8

// The patterns, named as in assembly.
const (
	NoDPP DPPKind = iota
	QuadPerm
	RowShl
	RowShr
	RowRor
	WaveShl
	WaveRol
	WaveShr
	WaveRor
	RowMirror
	RowHalfMirror
	RowBcast  // N is 15 or 31
	RowShare  // lane N of each row, to that row. CDNA calls it row_newbcast
	RowXMask  // lane i reads lane i^N
	EightPerm // dpp8
)

// Matrix holds the modifiers of a matrix instruction. Where BLGP is printed as
// neg (f64 on gfx942), it is decoded into the sources' Neg instead.
type Matrix struct {
	// In *_f8f6f4, CBSZ and BLGP are instead the formats of Src[0] and Src[1]:
	// fp8, bf8, fp6, bf6 or fp4, from 0. The sources' widths follow them.
	CBSZ, ABID, BLGP uint8
	// Scale holds the scales of Src[0] and Src[1] in v_mfma_scale_*. Each is
	// the byte numbered OpSel + 2*OpSelHi of its operand.
	Scale [2]Operand
	// IndexKey says which part of Src[2] holds the indices of v_swmmac_*.
	IndexKey uint8
}
