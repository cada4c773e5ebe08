package isa

import (
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the random instructions")
	samples = flag.Int("samples", 24, "random instructions for each opcode of each encoding")
)

func forEachGPU(t *testing.T, test func(*testing.T, *target.GPU)) {
	for _, gpu := range target.InstructionSets() {
		t.Run(gpu.InstructionSet(), func(t *testing.T) {
			t.Parallel()
			test(t, gpu)
		})
	}
}

func bytesOf(word uint64) []byte { return binary.LittleEndian.AppendUint64(nil, word) }

func assemble(tb testing.TB, gpu *target.GPU, texts ...string) [][]byte {
	tb.Helper()
	testenv.Tool(tb, llvmmc.Tool)
	codes, err := llvmmc.Assemble(gpu, texts)
	testenv.Check(tb, err)
	for i, code := range codes {
		if len(code) == 0 {
			tb.Fatalf("LLVM refuses %q for %s", texts[i], gpu)
		}
	}
	return codes
}

// sampler makes instructions that are mostly legal, and often at an edge.
type sampler struct{ *rand.Rand }

// A blank is a form, and its word with all slots empty.
type blank struct {
	*form
	word   layout.Word
	loader *blank // the first word of a scaled product
	second *form  // of a dual instruction
}

// blanks lists every form that a processor has.
func blanks(gpu *target.GPU) (all []blank) {
	var loader *blank // its opcode comes before the products'
	for _, e := range tableFor(gpu).encodings {
		for op, f := range e.forms {
			if f == nil {
				continue
			}
			b := blank{form: f, word: e.Blank(uint32(op)).Or(f.match)}
			if e.second != nil {
				all = append(all, b.pairs(e.second)...)
				continue
			}
			all = append(all, b)
			if f.name == scaleLoader {
				loader = &b
			} else if f.scaled != nil {
				all = append(all, blank{form: f.scaled, word: b.word.Or(f.scaled.match), loader: loader})
			}
		}
	}
	return all
}

// pairs returns b with each second operation.
func (b blank) pairs(e *encoding) (all []blank) {
	for op, f := range e.forms {
		if f != nil {
			all = append(all, blank{form: b.form, word: e.Op.Set(b.word, uint32(op)), second: f})
		}
	}
	return all
}

// sample returns n instructions for every form that a processor has.
func sample(gpu *target.GPU, n int) (codes [][]byte) {
	r := sampler{rand.New(rand.NewPCG(*seed, 0))}
	for _, b := range blanks(gpu) {
		for i := range n {
			codes = append(codes, r.code(b, i == 0))
		}
	}
	return codes
}

func (r sampler) code(b blank, safe bool) (code []byte) {
	if b.loader != nil {
		code = r.code(*b.loader, safe)
	}
	if b.second != nil {
		b.word = r.word(b.second, b.word, safe)
	}
	return append(code, llvmmc.Words(b.table.gpu, r.word(b.form, b.word, safe))[0]...)
}

// word fills in the slots of a form. If safe, the result is legal.
func (r sampler) word(f *form, word layout.Word, safe bool) layout.Word {
	if f.enc.Literal {
		word = f.enc.After().Set(word, r.literal())
	}
	for _, s := range f.operands {
		word = s.Set(word, r.operand(s, safe))
		eitherFile := s.kinds&vectorKind != 0 && s.kinds&accumulatorKind != 0
		if eitherFile || s.Coding == layout.SDWASource || s.Coding == layout.SDWAMask {
			word = s.Switch.Set(word, r.Uint32())
		}
	}
	for _, m := range f.modifiers {
		word = m.Set(word, r.modifier(m, safe)).Or(f.match)
	}
	if !safe && r.IntN(6) == 0 {
		word = word.Xor(layout.Bit(r.IntN(8 * f.enc.Size)).Mask())
	}
	return listedOnly(f, word)
}

// listedOnly gives LLVM's usual values to the bits of which the decoder knows more.
func listedOnly(f *form, word layout.Word) layout.Word {
	if f == nil || f.table.gpu.Generation == target.GFX9 {
		return word
	}
	for _, slot := range f.enc.Slots {
		switch unlisted := slices.Contains(f.unlisted, slot); {
		case unlisted && slot.Field == layout.OpSelHi:
			word = slot.Set(word, 1)
		case unlisted || f.lacks(slot):
			word = slot.Set(word, 0)
		}
	}
	return word
}

func (r sampler) pick(values ...uint32) uint32 { return values[r.IntN(len(values))] }

func (r sampler) literal() uint32 {
	f := Float(r.IntN(len(floats)))
	near := r.Uint32N(100) - 24
	return r.pick(r.Uint32(), r.Uint32(), near, near&0xffff, f.F32(), uint32(f.F16()), uint32(f.F64()>>32))
}

func (r sampler) operand(s operandSlot, safe bool) uint32 {
	aligned := 4 * r.Uint32N(6)
	vector := s.kinds&(vectorKind|accumulatorKind) != 0
	switch {
	case s.Field == layout.Imm:
		return r.Uint32() >> r.IntN(32)
	case safe || r.IntN(3) == 0:
		return aligned + vgprCode*uint32(count(vector))
	case r.IntN(8) == 0:
		return r.Uint32()
	case vector && (s.kinds&constantKind == 0 || r.IntN(3) == 0):
		return vgprCode + r.pick(2*r.Uint32N(128), r.Uint32N(256), VectorRegs-uint32(s.dwords))
	case s.kinds&constantKind != 0 && r.IntN(3) != 0:
		return r.pick(zeroCode+r.Uint32N(81), floatCode+r.Uint32N(9), uint32(SrcSharedBase)+r.Uint32N(20), literalCode)
	}
	return r.pick(2*r.Uint32N(64), 4*r.Uint32N(32), 100+r.Uint32N(28), nullCode, 0x7f)
}

func (r sampler) modifier(m layout.Slot, safe bool) uint32 {
	const rowNewBcast = 0x150
	switch {
	case m.Field == layout.DPPControl && (safe || r.IntN(4) == 0):
		return rowNewBcast + r.Uint32N(16)
	case m.Field == layout.DPPControl:
		return r.pick(r.Uint32N(0x100), 0x100+r.Uint32N(0x70), 0x130+r.Uint32N(0x14))
	case m.Field == layout.DPPFetch:
		return r.pick(1, 2)
	case m.Field == layout.Sel:
		return r.Uint32N(uint32(Word1) + 1)
	case m.Field == layout.Unused:
		return r.Uint32N(uint32(UnusedPreserve) + 1)
	case safe || r.IntN(3) == 0:
		return 0
	}
	return r.Uint32()
}
