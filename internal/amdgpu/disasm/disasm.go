// Package disasm reads the GPU code in a file without running it: to list it,
// or to find what in it Wavetank cannot run.
//
// A word that is no instruction is listed as data, and decoding goes on after it. Names from the file
// are quoted if they could steer a terminal. A [Survey] asks package lift, and so judges as a run
// would.
package disasm

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
	"unicode"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Code is one code object of a file.
type Code struct {
	*codeobj.Object
	GPU    *target.GPU
	Number int // among those of the file, from 1
}

// Read parses in turn each code object of a file that suits a GPU. If that is nil, any emulated one will do.
func Read(f *codeobj.File, gpu *target.GPU) iter.Seq2[Code, error] {
	return func(yield func(Code, error) bool) {
		for i, e := range f.Entries {
			for _, g := range target.All() {
				if gpu != nil && g != gpu || !e.Target.Suits(g) {
					continue
				}
				o, err := e.Parse()
				if err != nil {
					err = fmt.Errorf("code object %d, for %s: %w", i+1, e.Target, err)
				}
				if !yield(Code{o, g, i + 1}, err) || err != nil {
					return
				}
				break // generic code suits others too
			}
		}
	}
}

// A line is an instruction, or a word that is none.
type line struct {
	offset uint64
	bytes  []byte
	inst   isa.Inst
	err    error
}

const wordSize = 4

func (c Code) lines(r codeobj.Routine) iter.Seq[*line] {
	gpu := c.GPUFor(c.GPU, r)
	return func(yield func(*line) bool) {
		var l line
		for at := 0; at < len(r.Code); at += len(l.bytes) {
			code := r.Code[at:]
			l.offset = r.Offset + uint64(at)
			if l.inst, l.err = isa.Decode(gpu, code); l.err == nil {
				l.bytes = code[:l.inst.Size]
			} else {
				l.bytes = code[:min(wordSize, len(code))]
			}
			if !yield(&l) {
				return
			}
		}
	}
}

// printable keeps a name from a file on one line, and away from the terminal's controls.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return strconv.Quote(name)
	}
	return name
}

func sourceName(r codeobj.Routine) string { return printable(codeobj.Demangle(r.Name)) }
