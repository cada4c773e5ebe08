// Package disasm decodes the GPU code in a file without running it, and lists it.
//
// A word that is no instruction is listed as data, and decoding goes on after it. Names from the file
// are quoted if they could steer a terminal.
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
	gpus := target.Devices()
	if gpu != nil {
		gpus = []*target.GPU{gpu}
	}
	return func(yield func(Code, error) bool) {
		for i, e := range f.Entries {
			for _, g := range gpus {
				if !e.Target.Suits(g) {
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

// A Line is an instruction, or a word that is none.
type Line struct {
	Offset uint64
	Bytes  []byte
	Inst   isa.Inst
	Err    error // why it is no instruction, if so
}

const wordSize = 4

// Lines decodes a routine. It uses one Line for all of them, so a caller must copy any that it keeps.
func (c Code) Lines(r codeobj.Routine) iter.Seq[*Line] {
	gpu := c.GPUFor(c.GPU, r)
	return func(yield func(*Line) bool) {
		var l Line
		for at := 0; at < len(r.Code); at += len(l.Bytes) {
			code := r.Code[at:]
			l.Offset = r.Offset + uint64(at)
			l.Inst, l.Err = isa.Decode(gpu, code)
			if l.Err == nil {
				l.Bytes = code[:l.Inst.Size]
			} else {
				l.Bytes = code[:min(wordSize, len(code))]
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

// SourceName returns the name that a routine has in its source, in a form that is safe to print.
func SourceName(r codeobj.Routine) string { return printable(codeobj.Demangle(r.Name)) }
