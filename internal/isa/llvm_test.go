package isa

import (
	"bytes"
	"regexp"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/isa/layout"
	"github.com/wavetank/wavetank/internal/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// LLVM keeps M0, EXEC and the special sources out of some scalar operands.
// The decoder does not, since what they would mean there is plain.
var narrowerClass = regexp.MustCompile(`/\*Invalid register, operand has 'S\w+' register class\*/`)

// checkAgainstLLVM holds the decoder between LLVM's two halves. What it accepts
// must print as the disassembler's text, and it must accept all that the
// assembler can produce. It returns the forms that it saw.
func checkAgainstLLVM(t *testing.T, gpu *target.GPU, words []uint64) map[*form]bool {
	t.Helper()
	testenv.Tool(t, llvmmc.Tool)
	words = slices.DeleteFunc(words, func(w uint64) bool { return crashesLLVM(gpu, w) })
	texts, err := llvmmc.Disassemble(gpu.Name, words)
	if err != nil {
		t.Fatal(err)
	}
	failures := 0
	fail := func(format string, args ...any) {
		t.Errorf(format, args...)
		if failures++; failures == 2000 {
			t.FailNow()
		}
	}

	seen := map[*form]bool{}
	var refused []uint64
	var refusedTexts []string
	for i, word := range words {
		want := narrowerClass.ReplaceAllString(texts[i], "")
		in, err := Decode(gpu, bytesOf(word))
		switch {
		case err == nil && in.String() != want:
			fail("%016x:\n got %s\nwant %s", word, in, want)
		case err == nil:
			seen[in.form] = true
		case llvmmc.Valid(texts[i]) && !isGraphics(word):
			refused, refusedTexts = append(refused, word), append(refusedTexts, want)
		}
	}
	codes, err := llvmmc.Assemble(gpu.Name, refusedTexts)
	if err != nil {
		t.Fatal(err)
	}
	for i, code := range codes {
		if len(code) > 0 && bytes.HasPrefix(bytesOf(refused[i]), code) {
			_, err := Decode(gpu, code)
			fail("%016x: %s: %v", refused[i], refusedTexts[i], err)
		}
	}
	return seen
}

// isGraphics reports whether word is an export, image or interpolation instruction.
func isGraphics(word uint64) bool {
	return slices.Contains([]uint32{0b110001, 0b111100, 0b110101}, uint32(word)>>26)
}

// crashesLLVM reports whether word is one that [llvmmc.Disassemble] warns of.
func crashesLLVM(gpu *target.GPU, word uint64) bool {
	for _, e := range tableFor(gpu).encodings {
		if e.Matches(word) {
			return e.Size == MaxSize && slices.ContainsFunc(e.Slots, func(s layout.Slot) bool {
				isSource := s.Field.IsOperand() && (s.Coding == layout.Source || s.Coding == layout.SDWASource && s.Switch.Get(word) != 0)
				return isSource && s.Get(word) == literalCode || s.Field == layout.Sel && s.Get(word) == 7
			})
		}
	}
	return false
}

func TestEveryOpcodeAgreesWithLLVM(t *testing.T) {
	forEachGPU(t, func(t *testing.T, gpu *target.GPU) {
		seen := checkAgainstLLVM(t, gpu, sample(gpu, *samples))
		for _, e := range tableFor(gpu).encodings {
			for _, f := range e.forms {
				if f != nil && !seen[f] {
					t.Errorf("no sample of %s (%s) was decoded", f.name, e.Name)
				}
			}
		}
	})
}
