package codeobj

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func patched(data []byte, offset uint64, with ...byte) []byte {
	data = slices.Clone(data)
	copy(data[offset:], with)
	return data
}

func TestParseRefusesWithTheReason(t *testing.T) {
	good := contents(t, compile(t, "--offload-arch=gfx90a"))
	f, err := elf.NewFile(bytes.NewReader(good))
	testenv.Check(t, err)
	var (
		document    = f.Section(".note").Offset + 20
		relocations = f.Section(".rela.dyn").Offset
		firstSymbol = f.Section(".dynsym").Offset + elf.Sym64Size
		firstLoad   = uint64(64 + 56)
		huge        = bytes.Repeat([]byte{0x7f}, 8)
	)
	o, _ := Parse(good)
	for _, test := range []struct {
		reason string
		data   []byte
	}{
		{"it is empty", nil},
		{"not an ELF file", []byte("__global__ void k() {}")},
		{"offload bundle", contents(t, produce(t, "", clangHIP+"--cuda-device-only --offload-arch=gfx90a"))},
		{"LLVM bitcode", contents(t, compile(t, "--offload-arch=gfx90a -c -emit-llvm"))},
		{"EM_X86_64", contents(t, produce(t, "", "llvm-mc-22 -triple x86_64-linux -filetype=obj"))},
		{"32-bit", contents(t, produce(t, "", "llvm-mc-22 -triple i386-linux -filetype=obj"))},
		{"amdgcn-amd-amdhsa", contents(t, produce(t, "", "llvm-mc-22 -triple amdgcn-amd-amdpal -mcpu=gfx90a -filetype=obj"))},
		{"ld.lld -shared", contents(t, assemble(t, "", "-mcpu=gfx90a"))},
		{"it has version 3", patched(good, elf.EI_ABIVERSION, 1)},
		{"it has version 7", patched(good, elf.EI_ABIVERSION, 5)},
		{"past the limit of 64 GiB", patched(good, firstLoad+40, huge...)},
		{"larger in the file", patched(good, firstLoad+32, huge...)},
		{"no power of two", patched(good, firstLoad+48, 3)},
		{"outside its string table", patched(good, firstSymbol, huge[:4]...)},
		{"lies outside its segments", patched(good, firstSymbol+8, huge...)},
		{"relocation at 0x7f7f7f7f7f7f7f7f lies outside", patched(good, relocations, huge...)},
		{"has type 4", patched(good, relocations+8, 4)},
		{"names symbol 200", patched(good, relocations+12, 200)},
		{"not the start of an instruction", patched(good, o.Kernels[0].Offset+entryAt, huge...)},
		{"note runs past", patched(good, document-16, huge[:4]...)},
		{"nested more than 16 deep", patched(good, document, bytes.Repeat([]byte{0x91}, 100)...)},
		{"metadata is damaged", patched(good, document, []byte("\x81\xaeamdhsa.kernels\xdd\xff\xff\xff\xff")...)},
		{"metadata is damaged", patched(good, document, []byte("\x81\xdb\xff\xff\xff\xff")...)},
	} {
		_, err := Parse(test.data)
		wantError(t, err, "invalid code object: ", test.reason)
	}
}

func TestParseNamesAGPUThatIsNotEmulated(t *testing.T) {
	for flags, reason := range map[string]string{
		"-mcpu=gfx1030": "holds code for gfx1030, but none for a GPU that Wavetank emulates: " +
			"build it with --offload-arch=gfx90a, or for",
		"-mcpu=gfx90a -mattr=-sramecc": "gfx90a:sramecc-, but none for a GPU that Wavetank emulates " +
			"(the device is gfx90a:sramecc+:xnack-)",
	} {
		_, err := Parse(contents(t, link(t, assemble(t, "", flags))))
		wantError(t, err, reason)
		if !errors.Is(err, ErrIncompatible) {
			t.Errorf("%v is not ErrIncompatible", err)
		}
	}
}

func TestEveryTruncationIsCalledThat(t *testing.T) {
	good := contents(t, handwritten(t))
	for size := 1; size < len(good); size++ {
		if _, err := Parse(good[:size]); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Fatalf("%d of %d bytes: %v", size, len(good), err)
		}
	}
}

// corrupt overwrites a few places with random bytes, or with the numbers that break sums.
func corrupt(random *rand.Rand, data []byte) []byte {
	data = slices.Clone(data)
	for range 1 + random.IntN(4) {
		at := random.IntN(len(data))
		if random.IntN(2) == 0 {
			data[at] = byte(random.Uint32())
			continue
		}
		edges := []uint64{0, 1<<64 - 1, 1<<64 - 8, 1 << 63, 1<<32 - 1, 1 << 31, uint64(len(data))}
		copy(data[at&^3:], binary.LittleEndian.AppendUint64(nil, edges[random.IntN(len(edges))]))
	}
	return data
}

func TestWhatSurvivesCorruptionIsConsistent(t *testing.T) {
	const rounds = 10_000
	random := rand.New(rand.NewPCG(1, 2))
	good := [][]byte{contents(t, handwritten(t)), contents(t, compile(t, "--offload-arch=gfx90a"))}
	accepted := 0
	for round := range rounds {
		if o, err := Parse(corrupt(random, good[round%len(good)])); err == nil {
			accepted++
			checkConsistent(t, o)
		}
	}
	if accepted < rounds/10 || accepted > rounds*9/10 {
		t.Errorf("%d of %d were accepted, so one side is hardly tested", accepted, rounds)
	}
}

func FuzzCodeObject(f *testing.F) {
	f.Add(contents(f, handwritten(f)))
	f.Add(contents(f, compile(f, "--offload-arch=gfx1100")))
	f.Fuzz(func(t *testing.T, data []byte) {
		testenv.Frugally(t, func() {
			if o, err := Parse(data); err == nil {
				checkConsistent(t, o)
			}
		})
	})
}

// checkConsistent checks what [Parse] promises of all that it accepts.
func checkConsistent(t *testing.T, o *Object) {
	if o.Size <= 1<<24 {
		image := make([]byte, o.Size)
		_ = o.Placed(image).Relocate(image, base, nil) // it may lack symbols, but must stay inside the image
	}
	for _, s := range o.Symbols {
		if !fits(s.Offset, s.Size, o.Size) {
			t.Fatalf("%+v is outside an image of %#x bytes", s, o.Size)
		}
		Demangle(s.Name)
	}
	for _, k := range o.Kernels {
		if entry := k.Descriptor.Entry(k.Offset); entry >= o.Size {
			t.Fatalf("%s starts at %#x, outside an image of %#x bytes", k.Name, entry, o.Size)
		}
	}
	for _, r := range o.Routines() {
		if !fits(r.Offset, uint64(len(r.Code)), o.Size) {
			t.Fatalf("the %d bytes of %s at %#x are outside an image of %#x bytes", len(r.Code), r.Name, r.Offset, o.Size)
		}
	}
}
