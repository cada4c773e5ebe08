package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Numbers to try in an operand's slot.
const (
	someRegister = 8 // aligned for any width
	nullCode     = 124
	inverse2Pi   = 248
	literalCode  = 255
	firstVGPR    = 256
)

// The dword after a short instruction is its literal, if it has one. If not,
// LLVM goes on to read it as an instruction, so each one tried is that too.
const someLiteral = 0xbf801234

// operand is one of an instruction's operands, in the table's notation.
type operand struct {
	spec  string
	token string // its text in the specimen
}

// findOperands finds the slot behind each operand of the specimen.
func (p *probe) findOperands() {
	p.operands = nil
	for _, token := range p.text.operands() {
		p.operands = append(p.operands, operand{token: token})
	}
	for _, s := range p.enc.Slots {
		if s.Field.IsOperand() {
			p.tryOperand(s)
		}
	}
	sawSource := false
	for i := range p.operands {
		if o := &p.operands[i]; o.spec == "" {
			o.spec = p.implied(i, sawSource)
		} else if strings.HasPrefix(o.spec, "src") {
			sawSource = true
		}
	}
}

// tryOperand changes a slot, and assigns it to the operand that changes.
func (p *probe) tryOperand(s layout.Slot) {
	change := uint32(someRegister)
	if s.Field == layout.Imm {
		change = 1 // some have no use for the other bit
	}
	tokens := p.vary(s.Set(p.word, s.Get(p.word)+change)).operands()
	if len(tokens) > len(p.operands) && s.Field == layout.Imm {
		p.operands = append(p.operands, operand{spec: "imm:optional"})
		p.use(s.Bits)
		return
	}
	for i, token := range tokens {
		o := &p.operands[i]
		if token == o.token || o.spec != "" || !p.plays(s, token) {
			continue
		}
		p.use(s.Bits)
		if s.Field == layout.Imm {
			o.spec = "imm:" + p.immSyntax(s, i)
			return
		}
		if s.Field == layout.Distance {
			o.spec = s.Name()
			return
		}
		kinds, constant := p.kinds(s, i)
		_, dwords := register(token)
		o.spec = fmt.Sprintf("%s:%s%d%s", s.Name(), kinds, dwords, constant)
		if strings.Contains(p.token(s.Set(p.word, firstVGPR), i), ".l") {
			o.spec += ":half"
		} else if dwords > 1 && strings.Contains(kinds, "v") && p.waivesAlignment(s) {
			o.spec += ":odd"
		}
		if name := p.text.mnemonic(); s.Field == layout.Data && p.shares(s, layout.Dst) && strings.Contains(name, "atomic") {
			// The old value comes back in the registers that sent the new one.
			if strings.Contains(name, "cmpswap") {
				dwords /= 2
			}
			o.spec += fmt.Sprintf(" dst:%s%d", kinds, dwords)
		}
		return
	}
}

// waivesAlignment reports whether a range of VGPRs in a slot may start at an odd one, though CDNA mostly forbids that.
func (p *probe) waivesAlignment(s layout.Slot) bool {
	return p.gpu.Generation == target.GFX9 && p.vary(s.Set(p.word, firstVGPR+1)) != ""
}

// readsFirst matches the operations that read what others of their encoding
// write. The text of an instruction does not show that.
var readsFirst = regexp.MustCompile(`store|atomic|^s_cmpk|^s_setreg|^s_cbranch|^s_waitcnt`)

// plays decides among slots that share their bits.
func (p *probe) plays(s layout.Slot, token string) bool {
	kind, dwords := register(token)
	switch s.Field {
	case layout.Imm, layout.Distance:
		return kind == ""
	case layout.Base:
		return dwords <= 2
	case layout.Dst:
		if p.shares(s, layout.Data) || p.shares(s, layout.Src) {
			return kind != "" && !readsFirst.MatchString(p.text.mnemonic())
		}
	}
	return kind != ""
}

// slot returns the encoding's first slot for a field.
func (p *probe) slot(f layout.Field) (layout.Slot, bool) {
	for _, s := range p.enc.Slots {
		if s.Field == f {
			return s, true
		}
	}
	return layout.Slot{}, false
}

func (p *probe) shares(s layout.Slot, f layout.Field) bool {
	other, ok := p.slot(f)
	return ok && other.Bits == s.Bits
}

// token returns the text of operand i of word.
func (p *probe) token(word layout.Word, i int) string {
	if tokens := p.vary(word).operands(); i < len(tokens) {
		return tokens[i]
	}
	return ""
}

// kinds returns the letters of what operand i can be, and the type of its constants.
func (p *probe) kinds(s layout.Slot, i int) (letters, constant string) {
	seen := map[string]bool{}
	for _, on := range []uint32{0, 1} {
		for _, code := range []uint32{someRegister, inverse2Pi, firstVGPR + someRegister} {
			token := p.token(s.Set(s.Switch.Set(p.word, on), code), i)
			kind, _ := register(token)
			if kind == "" && strings.HasPrefix(token, "0") {
				kind, constant = "c", p.constantType(s, i, token)
			}
			seen[kind] = true
		}
	}
	if glc, ok := p.slot(layout.GLC); ok && s.Switch.Width > 0 {
		// LLVM lets some atomics use AGPRs only if they return nothing.
		seen["a"] = seen["a"] || strings.Contains(p.vary(s.Switch.Set(glc.Set(p.word, 0), 1)).arguments(), " a")
	}
	for _, kind := range []string{"s", "v", "a", "c"} {
		if seen[kind] {
			letters += kind
		}
	}
	if letters == "sv" {
		letters = "s" // a lane mask: the disassembler, unlike the assembler, lets it be a VGPR
	}
	if seen["v"] && seen["a"] || s.Coding == layout.SDWASource || s.Coding == layout.SDWAMask {
		p.use(s.Switch)
	}
	return letters, constant
}

// constantType tells types apart by how their constants print, given the text
// of 1/2π. Types that differ only in their literals are all b32 where no
// literal can follow.
func (p *probe) constantType(s layout.Slot, i int, inline string) string {
	prints := func(value uint32, want string) bool {
		return p.enc.Literal && !strings.Contains(p.text.mnemonic(), "barrier") && // whose literals crash LLVM
			p.token(p.enc.After().Set(s.Set(p.word, literalCode), value), i) == want
	}
	switch {
	case inline == "0x3118":
		return ":i16"
	case len(inline) > len("0.15915494") && prints(0x3ff00000, "1.0"):
		return ":f64"
	case len(inline) > len("0.15915494"):
		return ":b64"
	case prints(someLiteral, "0x1234"):
		return ":f16"
	case prints(0x3f80, "lit(0x3f80)") && prints(0xffff, "0xffff"):
		return ":bf16x2"
	case prints(0x3f80, "lit(0x3f80)"):
		return ":bf16"
	case prints(0x3c00, "lit(0x3c00)"):
		return ":f16x2"
	}
	return ""
}

// immSyntax returns how the immediate that is operand i prints.
func (p *probe) immSyntax(s layout.Slot, i int) string {
	one, large := p.token(s.Set(p.word, 1), i), p.token(s.Set(p.word, 65), i)
	switch name, _, symbolic := strings.Cut(one, "("); {
	case symbolic && strings.HasPrefix(name, "depctr"):
		return "depctr"
	case symbolic:
		return name
	case strings.HasPrefix(p.operands[i].token, "UC_VERSION"):
		return "version"
	case one == "0x1":
		return "hex"
	case large == "0x41":
		return "small"
	}
	return "decimal"
}

// implied explains operand i, which no slot changes, or returns "".
func (p *probe) implied(i int, afterSource bool) string {
	switch token := p.operands[i].token; {
	case strings.HasPrefix(token, "vcc") && afterSource:
		return "vcc_in"
	case strings.HasPrefix(token, "vcc"):
		return "vcc_out"
	case token == "off":
		// Whether there is an address, and how wide, is up to the modifiers.
		addr, _ := p.slot(layout.Addr)
		p.use(addr.Bits)
		return "addr:v1"
	case token == fmt.Sprintf("%#x", someLiteral):
		if p.token(p.enc.After().Set(p.word, 1), i) == "1" {
			return "const:plain"
		}
		return "const:hex"
	}
	return ""
}

var registerText = regexp.MustCompile(`^([sva])(?:\d+|\[(\d+):(\d+)\])(?:\.[lh])?$`)

// register returns the letter and width of a register, or "" for other text.
func register(token string) (kind string, dwords int) {
	m := registerText.FindStringSubmatch(token)
	if m == nil {
		return "", 0
	}
	first, _ := strconv.Atoi(m[2])
	last, _ := strconv.Atoi(m[3])
	return m[1], last - first + 1
}
