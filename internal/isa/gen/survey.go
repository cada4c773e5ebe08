package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/isa/layout"
	"github.com/wavetank/wavetank/internal/isa/llvmmc"
)

// survey describes every opcode that a processor has in the given encodings.
func survey(processor string, encodings []*layout.Encoding) ([]row, error) {
	var probes []*probe
	o := &oracle{processor: processor, known: map[uint64]text{}}
	for i, enc := range encodings {
		for op := range uint32(1) << enc.Op.Width {
			word := enc.Op.Set(enc.Match, op)
			if !slices.ContainsFunc(encodings[:i], func(e *layout.Encoding) bool { return e.Matches(word) }) {
				probes = append(probes, &probe{oracle: o, enc: enc, word: word})
			}
		}
	}
	steps := []func(*probe){(*probe).findSpecimen, (*probe).findOperands, (*probe).findModifiers, (*probe).findFixedBits}
	for _, step := range steps {
		if err := o.runAll(probes, step); err != nil {
			return nil, err
		}
		probes = slices.DeleteFunc(probes, func(p *probe) bool { return p.text == "" })
	}

	var rows []row
	for _, p := range probes {
		if slices.ContainsFunc(p.operands, func(o operand) bool { return o.spec == "" }) {
			return nil, fmt.Errorf("no slot of %s explains an operand of %q", p.enc.Name, p.text)
		}
		rows = append(rows, row{shape: p.shape(), op: p.enc.Op.Get(p.word), name: p.text.mnemonic()})
	}
	registers, err := hardwareRegisters(processor, probes)
	return append(rows, registers...), err
}

var hardwareRegister = regexp.MustCompile(`HW_REG_\w+`)

// hardwareRegisters lists the registers that s_getreg_b32 knows by name.
func hardwareRegisters(processor string, probes []*probe) (rows []row, err error) {
	getreg := probes[slices.IndexFunc(probes, func(p *probe) bool { return p.text.mnemonic() == "s_getreg_b32" })]
	imm, _ := getreg.slot(layout.Imm)
	var words []uint64
	for id := range uint32(64) {
		words = append(words, imm.Set(getreg.word, id))
	}
	texts, err := llvmmc.Disassemble(processor, llvmmc.Words(words...))
	for id, t := range texts {
		if name := hardwareRegister.FindString(t); name != "" {
			rows = append(rows, row{shape: "hwreg", op: uint32(id), name: name})
		}
	}
	return rows, err
}

// oracle lets a probe ask about one word at a time, while LLVM is started only
// for large batches. A word that is not known yet reads as illegal and is
// noted; the probe that asked is run again once the answer is in.
type oracle struct {
	processor string
	known     map[uint64]text
	wanted    []uint64
}

// read returns the text of word, or "" if it is not a valid instruction.
func (o *oracle) read(word uint64) text {
	t, ok := o.known[word]
	if !ok {
		o.wanted = append(o.wanted, word)
	}
	return t
}

// runAll applies step to each probe, keeping the run that had all its answers.
func (o *oracle) runAll(probes []*probe, step func(*probe)) error {
	for {
		var again []*probe
		for _, p := range probes {
			trial, asked := *p, len(o.wanted)
			if step(&trial); len(o.wanted) == asked {
				*p = trial
			} else {
				again = append(again, p)
			}
		}
		if probes = again; len(probes) == 0 {
			return nil
		}
		slices.Sort(o.wanted)
		words := slices.Compact(o.wanted)
		texts, err := llvmmc.Disassemble(o.processor, llvmmc.Words(words...))
		if err != nil {
			return err
		}
		for i, t := range texts {
			if !llvmmc.Valid(t) {
				t = ""
			}
			o.known[words[i]] = text(t)
		}
		o.wanted = nil
	}
}

// text is a disassembled instruction.
type text string

func (t text) mnemonic() string {
	name, _, _ := strings.Cut(string(t), " ")
	return name
}

func (t text) arguments() string {
	_, rest, _ := strings.Cut(string(t), " ")
	return rest
}

// operands returns the comma-separated operands, without the modifiers after them.
func (t text) operands() []string {
	rest := t.arguments()
	var list []string
	start, depth := 0, 0
	for i, c := range rest + " " {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ' ' && depth == 0:
			word, more := strings.CutSuffix(rest[start:i], ",")
			if !more && (word == "" || isModifier(word)) {
				return list
			}
			if list, start = append(list, word), i+1; !more {
				return list
			}
		}
	}
	return list
}
