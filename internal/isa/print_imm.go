package isa

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

func (in *Inst) immText(s syntax) string {
	imm := in.Imm
	switch {
	case s == counters:
		return countersText(imm)
	case s == hwreg:
		return in.form.table.hwregText(imm)
	case s == sendmsg:
		return sendmsgText(imm)
	case s == gprIdx && imm < 1<<len(gprIdxNames):
		return gprIdxText(imm)
	case s == hex, s == gprIdx, s == small && imm > maxInline:
		return hexText(uint32(imm))
	}
	return strconv.Itoa(int(imm))
}

// countersText prints the counters that s_waitcnt waits for, or all if there are none.
func countersText(imm uint16) string {
	var all, awaited []string
	for _, c := range []struct {
		name       string
		count, max uint16
	}{
		{"vmcnt", imm&0xf | imm>>14<<4, 63},
		{"expcnt", imm >> 4 & 7, 7},
		{"lgkmcnt", imm >> 8 & 0xf, 15},
	} {
		text := fmt.Sprintf("%s(%d)", c.name, c.count)
		if all = append(all, text); c.count < c.max {
			awaited = append(awaited, text)
		}
	}
	if awaited == nil {
		awaited = all
	}
	return strings.Join(awaited, " ")
}

func (t *table) hwregText(imm uint16) string {
	id, offset, width := imm&63, imm>>6&31, imm>>11+1
	name := cmp.Or(t.hwregs[id], strconv.Itoa(int(id)))
	if offset == 0 && width == 32 {
		return fmt.Sprintf("hwreg(%s)", name)
	}
	return fmt.Sprintf("hwreg(%s, %d, %d)", name, offset, width)
}

// messages lists what s_sendmsg can send, and each message's operations by number.
var messages = map[uint16]struct {
	name string
	ops  []string
}{
	1:  {name: "MSG_INTERRUPT"},
	2:  {"MSG_GS", []string{1: "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"}},
	3:  {"MSG_GS_DONE", []string{"GS_OP_NOP", "GS_OP_CUT", "GS_OP_EMIT", "GS_OP_EMIT_CUT"}},
	4:  {name: "MSG_SAVEWAVE"},
	5:  {name: "MSG_STALL_WAVE_GEN"},
	6:  {name: "MSG_HALT_WAVES"},
	7:  {name: "MSG_ORDERED_PS_DONE"},
	8:  {name: "MSG_EARLY_PRIM_DEALLOC"},
	9:  {name: "MSG_GS_ALLOC_REQ"},
	10: {name: "MSG_GET_DOORBELL"},
	15: {"MSG_SYSMSG", []string{1: "SYSMSG_OP_ECC_ERR_INTERRUPT", 2: "SYSMSG_OP_REG_RD", 4: "SYSMSG_OP_TTRACE_PC"}},
}

func sendmsgText(imm uint16) string {
	id, op, stream := imm&0xf, imm>>4&7, imm>>8&3
	m, known := messages[id]
	knownOp := int(op) < len(m.ops) && m.ops[op] != ""
	switch {
	case known && m.ops == nil && op == 0 && stream == 0:
		return fmt.Sprintf("sendmsg(%s)", m.name)
	case knownOp && op != 0 && strings.HasPrefix(m.name, "MSG_GS"):
		return fmt.Sprintf("sendmsg(%s, %s, %d)", m.name, m.ops[op], stream)
	case knownOp && stream == 0:
		return fmt.Sprintf("sendmsg(%s, %s)", m.name, m.ops[op])
	case imm == id|op<<4|stream<<8:
		return fmt.Sprintf("sendmsg(%d, %d, %d)", id, op, stream)
	}
	return strconv.Itoa(int(imm))
}

var gprIdxNames = [...]string{"SRC0", "SRC1", "SRC2", "DST"}

func gprIdxText(imm uint16) string {
	var names []string
	for i, name := range gprIdxNames {
		if imm>>i&1 != 0 {
			names = append(names, name)
		}
	}
	return "gpr_idx(" + strings.Join(names, ",") + ")"
}

// swizzleText prints the pattern of ds_swizzle_b32.
func swizzleText(p uint16) string {
	const (
		fft, rotate, quadPerm = 0xe000, 0xc000, 0x8000
		allLanes              = 31
	)
	and, or, xor := p&allLanes, p>>5&allLanes, p>>10&allLanes
	group := allLanes - and + 1
	switch {
	case p >= fft:
		return fmt.Sprintf("swizzle(FFT,%d)", and)
	case p >= rotate:
		return fmt.Sprintf("swizzle(ROTATE,%d,%d)", xor&1, or)
	case p&0xff00 == quadPerm:
		return fmt.Sprintf("swizzle(QUAD_PERM,%d,%d,%d,%d)", p&3, p>>2&3, p>>4&3, p>>6&3)
	case p >= quadPerm:
		return strconv.Itoa(int(p))
	case and == allLanes && or == 0 && bits.OnesCount16(xor) == 1:
		return fmt.Sprintf("swizzle(SWAP,%d)", xor)
	case and == allLanes && or == 0 && xor > 0 && bits.OnesCount16(xor+1) == 1:
		return fmt.Sprintf("swizzle(REVERSE,%d)", xor+1)
	case group > 1 && bits.OnesCount16(group) == 1 && or < group && xor == 0:
		return fmt.Sprintf("swizzle(BROADCAST,%d,%d)", group, or)
	}
	// Each bit of the lane number is made 0 or 1, preserved or inverted.
	from0, from1 := or^xor, (and|or)^xor
	var mask []byte
	for bit := 4; bit >= 0; bit-- {
		mask = append(mask, "0pi1"[from0>>bit&1<<1|from1>>bit&1])
	}
	return fmt.Sprintf("swizzle(BITMASK_PERM,%q)", mask)
}

var (
	dataFormats = [...]string{
		"INVALID", "8", "16", "8_8", "32", "16_16", "10_11_11", "11_11_10",
		"10_10_10_2", "2_10_10_10", "8_8_8_8", "32_32", "16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
	}
	numFormats = [...]string{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "RESERVED_6", "FLOAT"}
)

// formatText prints the format of a typed buffer access, without its default parts.
func formatText(data, num uint8) string {
	var parts []string
	if data != 1 {
		parts = append(parts, "BUF_DATA_FORMAT_"+dataFormats[data])
	}
	if num != 0 {
		parts = append(parts, "BUF_NUM_FORMAT_"+numFormats[num])
	}
	if parts == nil {
		return ""
	}
	return " format:[" + strings.Join(parts, ",") + "]"
}
