package isa

import (
	"math/rand/v2"
	"slices"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Variants returns, for each form, a legal instruction with each modifier set
// in turn, and then some with random operands and modifiers.
func Variants(gpu *target.GPU) (codes [][]byte) {
	r := sampler{rand.New(rand.NewPCG(*seed, 3))}
	for _, b := range blanks(gpu) {
		code := r.code(b, true)
		var first []byte
		if b.loader != nil {
			first, code = code[:b.loader.enc.Size], code[b.loader.enc.Size:]
		}
		for _, m := range b.modifiers {
			values := []uint32{1}
			if m.Width > 1 {
				values = []uint32{1, 2, 3, r.modifier(m, false)}
			}
			for _, v := range values {
				codes = append(codes, slices.Concat(first, llvmmc.Words(gpu, m.Set(layout.WordOf(code), v))[0]))
			}
		}
	}
	return append(codes, sample(gpu, *samples/3)...)
}
