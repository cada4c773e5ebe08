package isa

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// Both halves of LLVM must agree with the decoder on each sample that the assembler takes.
func TestImageInstructionsAgreeWithLLVM(t *testing.T) {
	testenv.Tool(t, llvmmc.Tool)
	for _, gpu := range target.Families() {
		if has := len(tableFor(gpu).images) > 0; has != gpu.Has(target.Images) {
			t.Fatalf("the table of %s has images: %t", gpu, has)
		}
		texts, unseen := sampleImageTexts(gpu), map[*Opcode]bool{}
		for _, f := range tableFor(gpu).images {
			unseen[f.op] = true
		}
		codes := testenv.Must(llvmmc.Assemble(gpu, texts))
		for i, want := range testenv.Must(llvmmc.Disassemble(gpu, codes)) {
			if len(codes[i]) == 0 {
				continue
			}
			in, err := Decode(gpu, codes[i])
			if err != nil || in.String() != texts[i] || in.Size != len(codes[i]) {
				t.Fatalf("%s: %x:\n got %s (%d bytes, %v)\nwant %s", gpu, codes[i], in, in.Size, err, texts[i])
			}
			// The disassembler miscounts the address of this one.
			if strings.Join(strings.Fields(want), " ") != texts[i] && in.Op.Mnemonic != "image_atomic_cmpswap" {
				t.Errorf("%s: %x:\n got %s\nwant %s", gpu, codes[i], in, want)
			}
			delete(unseen, in.Op)
		}
		for op := range unseen {
			t.Errorf("%s: LLVM refuses every sample of %s", gpu, op.Mnemonic)
		}
	}
}

func sampleImageTexts(gpu *target.GPU) (texts []string) {
	r := rand.New(rand.NewPCG(*seed, 4))
	encodings := layout.ImagesOf(gpu.Generation)
	for i := range encodings {
		e := &encodings[i]
		for op := range uint32(1) << e.Op.Width {
			for n := 0; n < *samples && tableFor(gpu).images[imageOpcode{e, op}] != nil; n++ {
				if in, err := Decode(gpu, randomImageWord(r, e, op).Bytes()); err == nil {
					texts = append(texts, in.String())
				}
			}
		}
	}
	return texts
}

func randomImageWord(r *rand.Rand, e *layout.ImageEncoding, op uint32) layout.Word {
	w := e.Op.Set(layout.Word{e.Match}, op)
	w = e.Data.Set(w, 2*r.Uint32N(100))
	w = e.Resource.Set(w, 4*r.Uint32N(24)/e.ScalarUnit)
	w = e.Channels.Set(w, []uint32{1, 3, r.Uint32()}[r.IntN(3)])
	w = e.Dim.Set(w, r.Uint32())
	w = e.Sampler.Set(w, 4*r.Uint32N(24)/e.ScalarUnit)
	for _, field := range e.Addr {
		w = field.Set(w, 2*r.Uint32N(100))
	}
	flags := []layout.Bits{e.Unnormalized, e.Array, e.A16, e.D16, e.R128, e.AGPR, e.TFE, e.LWE}
	for _, slot := range e.Policy {
		flags = append(flags, slot.Bits)
	}
	for _, flag := range flags {
		w = flag.Set(w, r.Uint32()&r.Uint32()&r.Uint32())
	}
	return w
}
