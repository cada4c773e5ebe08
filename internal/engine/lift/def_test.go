package lift

import (
	enc "encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

func realMnemonics() map[string]bool {
	mnemonics := map[string]bool{}
	for _, gpu := range target.InstructionSets() {
		for _, op := range isa.Opcodes(gpu) {
			mnemonics[op.Mnemonic] = true
		}
	}
	return mnemonics
}

func TestEachDefinitionNamesARealOpcodeOnce(t *testing.T) {
	exists, seen := realMnemonics(), map[string]bool{}
	for _, d := range allDefs() {
		for _, mnemonic := range d.mnemonics {
			if !exists[mnemonic] {
				t.Errorf("no processor has %s", mnemonic)
			}
			if seen[mnemonic] {
				t.Errorf("%s is defined twice", mnemonic)
			}
			seen[mnemonic] = true
		}
	}
}

func words(t *testing.T, file string) (all []string) {
	for _, line := range lines(t, file) {
		all = append(all, strings.Fields(line)...)
	}
	return all
}

func TestWhatCompilersEmitHasAMeaning(t *testing.T) {
	for _, mnemonic := range words(t, "testdata/emitted.txt") {
		if _, ok := defsByMnemonic()[mnemonic]; !ok {
			t.Errorf("%s has no meaning", mnemonic)
		}
	}
}

func TestEachOpcodeIsDefinedOrExcluded(t *testing.T) {
	for _, gpu := range target.InstructionSets() {
		var missing []string
		for _, op := range isa.Opcodes(gpu) {
			excluded := slices.ContainsFunc(Exclusions(), func(g Exclusion) bool { return g.Names(op.Mnemonic) })
			if Supports(op) && excluded {
				t.Errorf("%s has a meaning, and is excluded too", op.Mnemonic)
			} else if !Supports(op) && !excluded {
				missing = append(missing, op.Mnemonic)
			}
		}
		if missing != nil {
			t.Errorf("%s has no meaning for %s", gpu, strings.Join(missing, " "))
		}
	}
}

func TestTheManualListsEachExclusion(t *testing.T) {
	manual := strings.Join(slices.Collect(maps.Values(lines(t, "../../../docs/isa.md"))), "\n")
	for _, exclusion := range Exclusions() {
		for _, pattern := range exclusion.Mnemonics {
			if !strings.Contains(manual, "`"+pattern+"`") {
				t.Errorf("it does not mention %s", pattern)
			}
		}
	}
}

func TestFetchErrors(t *testing.T) {
	const base = 0x1000
	source := NewSource(target.GFX90A, base, []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0})
	for pc, want := range map[uint64]error{
		base - 4: ir.ErrOutside, base: isa.ErrIllegal, base + 8: isa.ErrTruncated, base + 10: ir.ErrOutside,
	} {
		if _, err := source.Fetch(pc, defaultMode); !errors.Is(err, want) {
			t.Errorf("at %#x: got %v, want %v", pc, err, want)
		}
	}
}

// Purely random bytes seldom decode, so most of these are mutants of ones that did.
func TestRandomBytesNeverPanic(t *testing.T) {
	type code = [isa.MaxSize]byte
	var scaledProduct code // of two words, which chance would not bring together
	enc.LittleEndian.PutUint64(scaledProduct[:], 0x00023318_d3ac0000)
	enc.LittleEndian.PutUint64(scaledProduct[8:], 0x04521904_d3ad0800)

	rng, gpus := rand.New(rand.NewPCG(1, 2)), target.InstructionSets()
	reached, corpus := map[string]bool{}, []code{{}, scaledProduct}
	for i := range 200_000 {
		c := corpus[rng.IntN(len(corpus))]
		for range 1 + rng.IntN(4) {
			c[rng.IntN(4<<rng.IntN(3))] ^= 1 << rng.IntN(8)
		}
		if i%8 == 0 {
			enc.LittleEndian.PutUint64(c[:], rng.Uint64()&(rng.Uint64()&rng.Uint64()|0xffff0000))
			enc.LittleEndian.PutUint64(c[8:], rng.Uint64())
		}
		gpu, m := gpus[rng.IntN(len(gpus))], ir.Mode(rng.Uint32()&rng.Uint32()&rng.Uint32())
		if mnemonic := tryLift(t, gpu, c[:min(rng.IntN(16*len(c)), len(c))], m); mnemonic != "" && !reached[mnemonic] {
			reached[mnemonic] = true
			corpus = append(corpus, c)
		}
	}
	if all := len(realMnemonics()); len(reached) < all*3/4 {
		t.Errorf("only %d of %d meanings were reached", len(reached), all)
	}
}

// tryLift returns the mnemonic of code that has a meaning.
func tryLift(t *testing.T, gpu *target.GPU, code []byte, m ir.Mode) string {
	in, _ := isa.Decode(gpu, code)
	defer func() {
		if r := recover(); r != nil {
			t.Fatalf("%s: %x (%v) in mode %#x: %v", gpu, code, in, m, r)
		}
	}()
	_, err := validated{NewSource(gpu, 0, code)}.Fetch(0, m)
	if err == nil {
		return in.Op.Mnemonic
	}
	if len(code) > 0 && !errors.As(err, new(*IllegalError)) && !errors.As(err, new(*UnsupportedError)) {
		t.Fatalf("%s: %x: %v", gpu, code, err)
	}
	return ""
}
