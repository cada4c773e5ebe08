package main

import (
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// oracle lets a probe ask about one word at a time, while LLVM is started only
// for large batches. A word that is not known yet reads as illegal and is
// queued; the probe that asked is run again once the answer is in.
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
			step(&trial)
			if len(o.wanted) == asked {
				*p = trial
			} else {
				again = append(again, p)
			}
		}
		probes = again
		if len(probes) == 0 {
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
			list = append(list, word)
			if !more {
				return list
			}
			start = i + 1
		}
	}
	return list
}
