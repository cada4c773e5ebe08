package isa

import (
	"cmp"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

func (in *Inst) immText(s syntax) string {
	imm := in.Imm
	switch {
	case s == counters:
		return awaitedText(in.Counters())
	case s == dependencies:
		return dependenciesText(imm)
	case s == delays:
		return delaysText(imm)
	case s == version && imm&0x1f00 == 0:
		return versionText(imm)
	case s == hwreg:
		return in.hwregText()
	case s == sendmsg && in.gpu().Generation == target.GFX9:
		return sendmsgText(imm)
	case s == sendmsg:
		return lateMessageText(in.gpu(), imm)
	case s == gprIdx && imm < 1<<len(gprIdxNames):
		return gprIdxText(imm)
	case s == hex, s == version, s == gprIdx, s == small && imm > maxInline:
		return hexText(uint32(imm))
	}
	return strconv.Itoa(int(imm))
}

func (in *Inst) hwregText() string {
	name, id, offset, width := in.HardwareRegister()
	name = cmp.Or(name, strconv.Itoa(id))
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

// lateMessages are those of RDNA, which have no operations.
var lateMessages = map[uint16]string{
	1: "MSG_INTERRUPT", 2: "MSG_HS_TESSFACTOR", 3: "MSG_DEALLOC_VGPRS",
	5: "MSG_STALL_WAVE_GEN", 6: "MSG_HALT_WAVES", 9: "MSG_GS_ALLOC_REQ",
	128: "MSG_RTN_GET_DOORBELL", 129: "MSG_RTN_GET_DDID", 130: "MSG_RTN_GET_TMA", 131: "MSG_RTN_GET_REALTIME",
	132: "MSG_RTN_SAVE_WAVE", 133: "MSG_RTN_GET_TBA", 134: "MSG_RTN_GET_TBA_TO_PC", 135: "MSG_RTN_GET_SE_AID_ID",
}

func lateMessageText(gpu *target.GPU, imm uint16) string {
	id := imm & 0xff
	name := lateMessages[id]
	if gfx12 := gpu.Generation == target.GFX12; gfx12 && (id == 5 || id == 6) || !gfx12 && id == 135 {
		name = ""
	}
	switch {
	case name != "":
		return "sendmsg(" + name + ")"
	case id == imm:
		return fmt.Sprintf("sendmsg(%d, 0, 0)", id)
	}
	return strconv.Itoa(int(imm))
}

// versionText prints the immediate of s_version.
func versionText(imm uint16) string {
	text := strconv.Itoa(int(imm & 0xff))
	if generation, ok := map[uint16]string{0: "7", 4: "10", 6: "11", 9: "12"}[imm&0xff]; ok {
		text = "UC_VERSION_GFX" + generation
	}
	for i, flag := range []string{"W64", "W32", "MDP"} {
		if imm>>(13+i)&1 == 0 {
			continue
		} else if strings.Contains(text, "|") {
			text = "(" + text + ")"
		}
		text += "|UC_VERSION_" + flag + "_BIT"
	}
	return text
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
