package isa_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/testenv"
)

// The sample is made from the decoder's tables, so this test of lift lives here.
func TestEveryModifierHasAMeaning(t *testing.T) {
	testenv.Tool(t, llvmmc.Tool)
	for _, gpu := range target.InstructionSets() {
		t.Run(gpu.InstructionSet(), func(t *testing.T) {
			t.Parallel()
			texts, errs := refusals(gpu)
			codes, err := llvmmc.Assemble(gpu, texts)
			testenv.Check(t, err)
			examples := map[string]map[string]string{} // by feature and mnemonic
			for i, e := range errs {
				if len(codes[i]) == 0 {
					continue
				}
				if examples[e.Feature] == nil {
					examples[e.Feature] = map[string]string{}
				}
				examples[e.Feature][e.Mnemonic] = texts[i]
			}
			for feature, byMnemonic := range examples {
				mnemonics := slices.Sorted(maps.Keys(byMnemonic))
				t.Errorf("refused with %s, as in %q: %s", feature, byMnemonic[mnemonics[0]], strings.Join(mnemonics, " "))
			}
		})
	}
}

// refusals returns the variants of supported operations that are refused, for no documented reason.
func refusals(gpu *target.GPU) (texts []string, errs []*lift.UnsupportedError) {
	for _, code := range isa.Variants(gpu) {
		in, err := isa.Decode(gpu, code)
		if err != nil || !lift.Supports(in.Op) {
			continue
		}
		_, err = lift.NewSource(gpu, 0, code).Fetch(0, lift.CompilersMode)
		e, refused := errors.AsType[*lift.UnsupportedError](err)
		if refused && !slices.ContainsFunc(lift.Limits(), func(g lift.Exclusion) bool { return g.Explains(e) }) {
			texts, errs = append(texts, in.String()), append(errs, e)
		}
	}
	return texts, errs
}
