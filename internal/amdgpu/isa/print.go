package isa

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// String returns the instruction in LLVM's assembly syntax. It differs from
// llvm-objdump only where that is wrong: on a constant of v_madmk_f32 and its
// kin between 0x80 and 0xf8, on the address of image_atomic_cmpswap, and on the few
// legal instructions that it refuses. It also doubles no space.
func (in Inst) String() string {
	if in.form == nil {
		return "<no instruction>"
	}
	p := printer{Inst: &in, text: append(make([]byte, 0, 128), in.form.name...)}
	if f := in.form.image; f != nil {
		p.image(f)
	}
	p.operands()
	if in.Matrix.Scale[0].Kind != None {
		p.scales()
	}
	var done layout.FieldSet // a list such as op_sel:[0,1] is printed once for all its slots
	for _, m := range in.form.modifiers {
		if m.Field == layout.Sel || done&(1<<m.Field) == 0 {
			p.modifier(m)
		}
		done |= 1 << m.Field
	}
	if second, ok := in.Second(); ok {
		p.print(" :: " + second.String())
	}
	return string(p.text)
}

type printer struct {
	*Inst
	text []byte
}

func (p *printer) printf(format string, args ...any) { p.text = fmt.Appendf(p.text, format, args...) }

func (p *printer) print(s string) { p.text = append(p.text, s...) }

func (p *printer) operands() {
	separator := " "
	for i := range p.form.operands {
		s := &p.form.operands[i]
		if p.omits(s) {
			continue
		}
		p.print(separator)
		separator = ", "
		noSOffset := s.Field == layout.SOffset && p.Mem.SOffset.Kind == None
		switch {
		case s.Field == layout.Imm:
			p.print(p.immText(s.syntax))
		case noSOffset && p.Mem.Offset == 0 && p.gpu().Generation == target.GFX11:
			p.print("null")
		case noSOffset, s.Field == layout.Distance:
			p.printf("%#x", p.Mem.Offset)
		case p.slot(s).Kind != None:
			p.operand(p.slot(s), s)
		default:
			p.print("off")
		}
	}
}

// omits reports whether an operand is left out, where others would read "off".
func (p *printer) omits(s *operandSlot) bool {
	if s.Field != layout.Dst {
		return s.syntax == optional && p.Imm == 0
	}
	return p.Dst.Kind == None || p.form.has(layout.Data) && p.form.operand(layout.Data).Bits == s.Bits
}

// operand prints an operand with the modifiers that surround it.
func (p *printer) operand(o *Operand, s *operandSlot) {
	before, after := "", ""
	if o.Abs {
		before, after = "|", "|"
	}
	isConstant := o.Kind == InlineInt || o.Kind == InlineFloat || o.Kind == Literal
	switch {
	case o.Sext:
		before, after = "sext(", ")"
	case !o.Neg || !p.form.decodes(layout.Neg):
	case isConstant && !o.Abs && !strings.HasPrefix(constantText(o, s.syntax), "lit"):
		before, after = "neg(", ")" // not to be taken for another constant
	default:
		before = "-" + before
	}
	p.print(before)
	if isConstant {
		p.print(constantText(o, s.syntax))
	} else {
		p.text = appendRegister(p.text, p.gpu(), o.Kind, o.Reg, o.Dwords)
	}
	if s.half && o.Kind == VGPR {
		p.print([]string{".l", ".h"}[count(o.OpSel)])
	}
	p.print(after)
}

var registerNames = map[Reg]string{
	FlatScratch: "flat_scratch", XnackMask: "xnack_mask", VCC: "vcc", Exec: "exec",

	SrcSharedBase: "src_shared_base", SrcSharedLimit: "src_shared_limit",
	SrcPrivateBase: "src_private_base", SrcPrivateLimit: "src_private_limit",
	SrcPOPSExitingWaveID: "src_pops_exiting_wave_id",
	SrcVCCZ:              "src_vccz", SrcExecZ: "src_execz", SrcSCC: "src_scc",
}

func appendRegister(b []byte, gpu *target.GPU, kind Kind, r Reg, dwords uint8) []byte {
	file := "s"
	switch {
	case kind == VGPR:
		file = "v"
	case kind == AGPR:
		file = "a"
	case kind == Null:
		return append(b, "null"...)
	case r < FlatScratch, r < VCC && gpu.Generation != target.GFX9:
	case TTMP0 <= r && r < TTMP0+ttmps:
		file, r = "ttmp", r-TTMP0
	case r == M0:
		return append(b, "m0"...)
	case kind == Special || dwords == 2:
		return append(b, registerNames[r]...)
	default:
		return append(b, registerNames[r&^1]+[]string{"_lo", "_hi"}[r&1]...)
	}
	if dwords == 1 {
		return strconv.AppendInt(append(b, file...), int64(r), 10)
	}
	return fmt.Appendf(b, "%s[%d:%d]", file, r, r+Reg(dwords)-1)
}

var (
	selNames    = [...]string{"DWORD", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1"}
	unusedNames = [...]string{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"}
	omodNames   = [...]string{"", " mul:2", " mul:4", " div:2"}
	dppNames    = [...]string{
		RowShl: "row_shl", RowShr: "row_shr", RowRor: "row_ror",
		WaveShl: "wave_shl", WaveRol: "wave_rol", WaveShr: "wave_shr", WaveRor: "wave_ror",
		RowMirror: "row_mirror", RowHalfMirror: "row_half_mirror",
		RowBcast: "row_bcast", RowShare: "row_share", RowXMask: "row_xmask",
	}
)

// modifier prints a modifier that follows the operands, unless it has its default value.
func (p *printer) modifier(m layout.Slot) {
	switch m.Field {
	case layout.OpSel:
		p.list("op_sel", m.Field, false, func(o *Operand) bool { return o.OpSel })
	case layout.OpSelHi:
		usual := p.form.has(layout.NegLo) || p.form.name == scaleLoader
		p.list("op_sel_hi", m.Field, usual, func(o *Operand) bool { return o.OpSelHi })
	case layout.NegLo:
		p.list("neg_lo", m.Field, false, func(o *Operand) bool { return o.Neg })
	case layout.NegHi:
		p.list("neg_hi", m.Field, false, func(o *Operand) bool { return o.NegHi })
	case layout.NegMatrix:
		p.list("neg", m.Field, false, func(o *Operand) bool { return o.Neg })
	case layout.Sel:
		if m.Index == layout.OfDst {
			p.printf(" dst_sel:%s", selNames[p.Dst.Sel])
		} else {
			p.printf(" src%d_sel:%s", m.Index, selNames[p.Src[m.Index].Sel])
		}
	case layout.Unused:
		p.printf(" dst_unused:%s", unusedNames[p.Unused])
	case layout.Clamp:
		p.flag("clamp", p.Clamp)
	case layout.WaitExport:
		p.printf(" wait_exp:%d", p.Imm)
	case layout.OMod:
		p.print(omodNames[p.OMod])
	case layout.DPPControl:
		p.dppControl()
	case layout.RowMask:
		p.printf(" row_mask:%#x", p.DPP.RowMask)
	case layout.BankMask:
		p.printf(" bank_mask:%#x", p.DPP.BankMask)
	case layout.BoundCtrl:
		p.flag("bound_ctrl:1", p.DPP.BoundCtrl)
	case layout.DPPLanes:
		n := func(i int) uint32 { return p.DPP.Lanes >> (3 * i) & 7 }
		p.printf(" dpp8:[%d,%d,%d,%d,%d,%d,%d,%d]", n(0), n(1), n(2), n(3), n(4), n(5), n(6), n(7))
	case layout.ByteSel:
		p.number("byte_sel", int32(count(p.Src[0].OpSel || p.Src[2].OpSel)+2*count(p.Src[1].OpSel || p.Dst.OpSel)))
	case layout.IndexKey:
		p.number("index_key", int32(p.Matrix.IndexKey))
	case layout.FetchInactive, layout.DPPFetch:
		p.flag("fi:1", p.DPP.FetchInactive)
	case layout.TruthTable:
		if p.TruthTable > 10 {
			p.printf(" bitop3:%#x", p.TruthTable)
		} else {
			p.number("bitop3", int32(p.TruthTable))
		}
	case layout.CBSZ:
		p.number("cbsz", int32(p.Matrix.CBSZ))
	case layout.ABID:
		p.number("abid", int32(p.Matrix.ABID))
	case layout.BLGP:
		p.number("blgp", int32(p.Matrix.BLGP))
	default:
		p.memoryModifier(m.Field)
	}
}

func (p *printer) memoryModifier(f layout.Field) {
	mem := &p.Mem
	switch f {
	case layout.Offset, layout.SignedOffset:
		p.number("offset", mem.Offset)
	case layout.Offset0:
		p.number("offset0", mem.Offset)
	case layout.Offset1:
		p.number("offset1", mem.Offset1)
	case layout.ScalarOffset:
		if p.immEn && mem.SOffset.Kind != None && (mem.Offset != 0 || p.gpu().Generation != target.GFX11) {
			p.printf(" offset:%#x", mem.Offset)
		}
	case layout.Swizzle:
		if mem.Offset != 0 {
			p.print(" offset:" + swizzleText(uint16(mem.Offset)))
		}
	case layout.Format:
		p.print(formatText(mem.DataFormat, mem.NumFormat))
	case layout.UnifiedFormat:
		p.print(unifiedFormatText(mem.UnifiedFormat))
	case layout.Hint:
		p.hint()
	case layout.Scope:
		p.print([]string{"", " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"}[mem.Scope])
	case layout.DLC:
		p.flag("dlc", mem.Cache&DLC != 0)
	case layout.NV:
		p.flag("nv", mem.Cache&NV != 0)
	case layout.TFE:
		p.flag("tfe", mem.TFE)
	case layout.OffEn:
		p.flag("offen", mem.OffEn)
	case layout.IdxEn:
		p.flag("idxen", mem.IdxEn)
	case layout.GLC:
		p.cache(GLC, "glc", "sc0")
	case layout.SLC:
		p.cache(SLC, "slc", "nt")
	case layout.SCC:
		p.cache(SCC, "scc", "sc1")
	case layout.LDS:
		p.flag("lds", mem.LDS)
	case layout.GDS:
		p.flag("gds", mem.GDS)
	}
}

func (p *printer) flag(name string, on bool) {
	if on {
		p.print(" " + name)
	}
}

func (p *printer) number(name string, n int32) {
	if n != 0 {
		p.printf(" %s:%d", name, n)
	}
}

// cache prints a cache policy bit. Scalar accesses keep the older name.
func (p *printer) cache(bit Cache, name, scopeName string) {
	if p.gpu().Has(target.ScopeBits) && !p.form.has(layout.ScalarOffset) {
		name = scopeName
	}
	p.flag(name, p.Mem.Cache&bit != 0)
}

// hint prints what GFX12 says of reuse. Some values have a name only at a wide scope.
func (p *printer) hint() {
	const device, system, bypass = 2, 3, 3
	hint, scope := p.Mem.Hint, p.Mem.Scope
	kind, names := "LOAD", [8]string{1: "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT"}
	switch {
	case hint == 0:
		return
	case strings.Contains(p.form.name, "atomic"):
		kind, names = "ATOMIC", [8]string{1: "RETURN", "NT", "NT_RETURN"}
		if scope >= device {
			copy(names[4:], []string{"CASCADE_RT", "CASCADE_RT", "CASCADE_NT", "CASCADE_NT"})
		}
	case strings.Contains(p.form.name, "store"):
		kind = "STORE"
		names[bypass], names[7] = "WB", "NT_WB"
	}
	if scope == system && kind != "ATOMIC" {
		names[bypass] = "BYPASS"
	}
	if number := hexText(uint32(hint)); names[hint] == "" && kind == "LOAD" {
		p.print(" th:" + number)
	} else {
		p.printf(" th:TH_%s_%s", kind, cmp.Or(names[hint], number))
	}
}

// list prints a bit for each operand that has a field, unless all are as usual. That of the result comes last.
func (p *printer) list(name string, f layout.Field, usual bool, bit func(*Operand) bool) {
	slots := slices.DeleteFunc(slices.Clone(p.form.modifiers), func(m layout.Slot) bool { return m.Field != f })
	length, stated := p.form.lists[f]
	if !stated {
		length = len(slots)
	}
	entries, unusual := slices.Repeat([]string{"0"}, length), false
	for _, m := range slots {
		on := bit(p.modified(m.Index))
		unusual = unusual || on != usual
		if on && length > 0 {
			entries[min(int(m.Index), length-1)] = "1"
		}
	}
	if unusual && length > 0 {
		p.print(" " + name + ":[" + strings.Join(entries, ",") + "]")
	}
}

func (p *printer) dppControl() {
	switch n := p.DPP.N; p.DPP.Kind {
	case QuadPerm:
		p.printf(" quad_perm:[%d,%d,%d,%d]", n&3, n>>2&3, n>>4&3, n>>6)
	case RowMirror, RowHalfMirror:
		p.print(" " + dppNames[p.DPP.Kind])
	default:
		name := dppNames[p.DPP.Kind]
		if p.DPP.Kind == RowShare && p.gpu().Generation == target.GFX9 {
			name = "row_newbcast"
		}
		p.printf(" %s:%d", name, n)
	}
}
