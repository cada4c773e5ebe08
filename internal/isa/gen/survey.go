package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/isa/layout"
	"github.com/wavetank/wavetank/internal/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/target"
)

// survey describes every opcode that a processor has.
func survey(gpu *target.GPU) ([]row, error) {
	var probes []*probe
	o := &oracle{gpu: gpu, known: map[layout.Word]text{}}
	encodings := layout.Of(gpu.Generation)
	for i, first := range encodings {
		for enc, part := first, 0; enc != nil; enc, part = enc.Second, part+1 {
			for op := range uint32(1) << enc.Op.Width {
				word := enc.Blank(op)
				if !slices.ContainsFunc(encodings[:i], func(e *layout.Encoding) bool { return e.Matches(word) }) {
					probes = append(probes, &probe{oracle: o, enc: enc, part: part, word: word})
				}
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
	var problems []error
	for _, p := range probes {
		if slices.ContainsFunc(p.operands, func(o operand) bool { return o.spec == "" }) {
			problems = append(problems, fmt.Errorf("no slot of %s explains an operand of %q", p.enc.Name, p.text))
		}
		rows = append(rows, row{shape: p.shape(), op: p.enc.Op.Get(p.word), name: p.text.mnemonic()})
	}
	registers, err := hardwareRegisters(gpu, probes)
	return append(rows, registers...), errors.Join(append(problems, err)...)
}

var hardwareRegister = regexp.MustCompile(`HW_REG_\w+`)

// hardwareRegisters lists the registers that s_getreg_b32 knows by name.
func hardwareRegisters(gpu *target.GPU, probes []*probe) (rows []row, err error) {
	getreg := probes[slices.IndexFunc(probes, func(p *probe) bool { return p.text.mnemonic() == "s_getreg_b32" })]
	imm, _ := getreg.slot(layout.Imm)
	var words []layout.Word
	for id := range uint32(64) {
		words = append(words, imm.Set(getreg.word, id))
	}
	texts, err := llvmmc.Disassemble(gpu, llvmmc.Words(gpu, words...))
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
	gpu    *target.GPU
	known  map[layout.Word]text
	wanted []layout.Word
}

// read returns the text of word, or "" if it is not a valid instruction.
func (o *oracle) read(word layout.Word) text {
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
		slices.SortFunc(o.wanted, func(a, b layout.Word) int { return slices.Compare(a[:], b[:]) })
		words := slices.Compact(o.wanted)
		texts, err := llvmmc.Disassemble(o.gpu, llvmmc.Words(o.gpu, words...))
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

// part returns one of the operations of a dual instruction. Any other has only the first.
func (t text) part(i int) text {
	if parts := strings.Split(string(t), " :: "); i < len(parts) {
		return text(parts[i])
	}
	return ""
}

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
			if !more && strings.HasSuffix(word, ")") && i < len(rest) && strings.HasPrefix(string(t), "s_") {
				continue // a list of counters is one operand
			}
			if list, start = append(list, word), i+1; !more {
				return list
			}
		}
	}
	return list
}
