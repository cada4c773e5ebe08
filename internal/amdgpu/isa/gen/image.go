package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// imageOpcodes lists those of a processor. The ones that trace rays have other operands, and are left out.
func imageOpcodes(gpu *target.GPU) (rows []row, err error) {
	var words []layout.Word
	var numbers []uint32
	for _, e := range layout.ImagesOf(gpu.Generation) {
		for op := range uint32(1) << e.Op.Width {
			words = append(words, e.Channels.Set(e.Op.Set(layout.Word{e.Match}, op), 1))
			numbers = append(numbers, op)
		}
	}
	texts, err := llvmmc.Disassemble(gpu, llvmmc.Words(gpu, words...))
	for i, t := range texts {
		r := row{shape: "image", op: numbers[i], name: text(t).mnemonic()}
		if strings.HasPrefix(r.name, "image_") && !strings.Contains(r.name, "bvh") && !slices.Contains(rows, r) {
			rows = append(rows, r)
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.op, b.op) })
	return rows, err
}
