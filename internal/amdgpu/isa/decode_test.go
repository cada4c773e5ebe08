package isa

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/layout"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		name    string
		word    uint64
		size    int
		err     error
		message string
	}{
		{"nothing", 0, 0, ErrTruncated, "0 bytes are left"},
		{"half a dword", 0xbf810000, 2, ErrTruncated, "2 bytes are left"},
		{"no second dword", 0xdc508000, 4, ErrTruncated, "global_load_dword takes 8 bytes and 4 are left"},
		{"part of a literal", 0xbe8000ff, 7, ErrTruncated, "s_mov_b32 takes 8 bytes"},
		{"no encoding", 0xffffffff, 8, ErrIllegal, "gfx90a has no opcode for FFFFFFFF"},
		{"another processor's image_sample_l", 0xf0900100, 8, ErrIllegal, "is no instruction of gfx90a"},
		{"half of image_load", 0xf0000100, 4, ErrTruncated, "image_load takes 8 bytes"},
		{"past the last descriptor", 0x00190000_f0000100, 8, ErrRegister, "8 registers starts at number 100"},
		{"another processor's v_mov_b64", 0x7e007100, 8, ErrIllegal, "no opcode for 7E007100"},
		{"reserved source", 0x7e0002d1, 8, ErrIllegal, "src0 cannot be source 209 in v_mov_b32_e32"},
		{"literal in a long encoding", 0x000000ff_d1410000, 8, ErrIllegal, "src0 cannot be source 255"},
		{"VGPR as a lane mask", 0x04020100_d1000000, 8, ErrIllegal, "src2 cannot be source 256 in v_cndmask_b32_e64"},
		{"abs on an integer", 0x00000100_d1410100, 8, ErrIllegal, "bits 0x100 in v_mov_b32_e64"},
		{"flat offset past 12 bits", 0xdc501000, 8, ErrIllegal, "bits 0x1000 in flat_load_dword"},
		{"GDS", 0xd86d0000, 8, ErrIllegal, "ds_read_b32"},
		{"reserved selector", 0x00070600_7e0002f9, 8, ErrIllegal, "sel0 cannot be 0x7"},
		{"reserved DPP control", 0xff010000_7e0002fa, 8, ErrIllegal, "control cannot be 0x100"},
		{"past the last VGPR", 0xfe7f0000_dc5c8000, 8, ErrRegister, "4 registers starts at v254 in global_load_dwordx4"},
		{"past the last SGPR", 0xc0121800, 8, ErrRegister, "16 registers starts at s96"},
		{"odd pair", 0xbe800101, 8, ErrRegister, "2 registers starts at s1"},
	} {
		_, err := Decode(target.GFX90A, bytesOf(c.word)[:c.size])
		if !errors.Is(err, c.err) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s: got %v, want %v with %q", c.name, err, c.err, c.message)
		}
	}
}

func TestRandomBytes(t *testing.T) {
	forEachGPU(t, func(t *testing.T, gpu *target.GPU) {
		r := rand.New(rand.NewPCG(*seed, 2))
		codes, encodings := sample(gpu, *samples), layout.Of(gpu.Generation)
		for range 100_000 {
			e := encodings[r.IntN(len(encodings))]
			codes = append(codes, bytesOf(r.Uint64()), bytesOf((r.Uint64()|r.Uint64())&^e.Mask|e.Match))
		}
		for _, code := range codes {
			checkBytes(t, gpu, append(code, bytesOf(r.Uint64())...)[:min(r.IntN(4*MaxSize), MaxSize)])
		}
	})
}

func FuzzInstruction(f *testing.F) {
	for _, gpu := range target.InstructionSets() {
		for _, e := range layout.Of(gpu.Generation) {
			f.Add(append(bytesOf(e.Match), make([]byte, MaxSize-8)...))
		}
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		for _, gpu := range target.InstructionSets() {
			checkBytes(t, gpu, code)
		}
	})
}

// checkBytes checks what [Decode] promises of any input.
func checkBytes(t *testing.T, gpu *target.GPU, code []byte) {
	in, err := Decode(gpu, code)
	if err != nil {
		if !errors.Is(err, ErrTruncated) && !errors.Is(err, ErrIllegal) && !errors.Is(err, ErrRegister) {
			t.Fatalf("%x: unexpected error %v", code, err)
		}
		return
	}
	if !strings.HasPrefix(in.String(), in.Op.Mnemonic) {
		t.Fatalf("%x: %s is printed as %s", code, in.Op.Mnemonic, in)
	}
	if again, err := Decode(gpu, code[:in.Size]); again != in {
		t.Fatalf("%x: %s depends on the bytes after it (%v)", code, in, err)
	}
	m, scale := in.Mem, in.Matrix.Scale
	operands := []Operand{
		in.Dst, in.SDst, in.Src[0], in.Src[1], in.Src[2],
		m.Addr, m.Data, m.Data2, m.Base, m.Resource, m.SOffset,
		scale[0], scale[1],
	}
	for _, o := range operands {
		end := int(o.Reg) + int(o.Dwords)
		if o.Kind == SGPR && end > ScalarRegs || (o.Kind == VGPR || o.Kind == AGPR) && end > VectorRegs {
			t.Fatalf("%x: %s reaches outside its registers", code, in)
		}
		if (o.Kind == None) != (o.Dwords == 0) {
			t.Fatalf("%x: %s has the operand %+v", code, in, o)
		}
	}
	for _, o := range []Operand{in.Dst, in.SDst, m.Addr, m.Data, m.Data2, m.Base, m.Resource} {
		if o.Kind > AGPR && o.Kind != Null {
			t.Fatalf("%x: %s has %+v where it needs a register", code, in, o)
		}
	}
}

// legalCode returns an instruction of each form.
func legalCode(gpu *target.GPU) [][]byte { return sample(gpu, 1) }

func TestDecodeDoesNotAllocate(t *testing.T) {
	gpu := target.GFX950
	codes := legalCode(gpu)
	allocations := testing.AllocsPerRun(5, func() {
		for _, code := range codes {
			if _, err := Decode(gpu, code); err != nil {
				t.Fatalf("%x: %v", code, err)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations for %d instructions", allocations, len(codes))
	}
}

func BenchmarkDecode(b *testing.B) {
	codes := legalCode(target.GFX942)
	for i := 0; b.Loop(); i++ {
		if _, err := Decode(target.GFX942, codes[i%len(codes)]); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkLoadTable(b *testing.B) {
	for b.Loop() {
		parseTable(target.GFX942)
	}
}
