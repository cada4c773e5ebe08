package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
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
	images, imageErr := imageOpcodes(gpu)
	registers, registerErr := hardwareRegisters(gpu, probes)
	return slices.Concat(rows, images, registers), errors.Join(append(problems, imageErr, registerErr)...)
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
