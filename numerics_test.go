package wavetank_test

import (
	"fmt"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/testenv"
)

// digest is FNV-1a over whole words.
func digest[T uint32 | uint64](words []T) uint64 {
	h := uint64(0xcbf29ce484222325)
	for _, w := range words {
		h = (h ^ uint64(w)) * 0x100000001b3
	}
	return h
}

// An enumeration runs instructions, from %1 to %0, on consecutive bit patterns.
type enumeration struct {
	*fixture
	results *wavetank.Pinned[uint32]
}

func enumerate(t *testing.T, n int) enumeration {
	testenv.ROCm(t)
	f := &fixture{T: t, Device: testenv.Must(wavetank.Open(wavetank.Config{GPU: "gfx1100"}))}
	t.Cleanup(func() { f.check(f.Close()) })
	return enumeration{f, testenv.Must(wavetank.AllocPinned[uint32](f.Device, n))}
}

func (e enumeration) of(instructions string) func(first uint32) []uint32 {
	text := fmt.Appendf(nil, `kernel void apply(uint first, global uint *results) {
		uint i = get_global_id(0), y = 0;
		__asm volatile(%q : "+v"(y) : "v"(first + i));
		results[i] = y;
	}`, instructions)
	source := compile.Source{Name: "apply.cl", Text: text}
	object := testenv.Must(compile.Build(e.Context(), compile.Config{GPU: e.GPU()}, source))
	kernel := testenv.Must(testenv.Must(e.Load(object)).Kernel("apply"))
	return func(first uint32) []uint32 {
		e.check(kernel.Launch(e.Context(), wavetank.Cover(len(e.results.Data), 256), wavetank.Value(first), e.results))
		return e.results.Data
	}
}

// The pantheonsim project took these digests on a Radeon. Each is that of the digests of 2¹⁴ runs of 2¹² results.
func TestSingleEstimatesHaveTheHardwaresBits(t *testing.T) {
	const launch, run, all = 1 << 22, 1 << 12, 1 << 26
	e := enumerate(t, launch)
	for _, c := range []struct {
		mnemonic string
		first    uint32
		want     uint64
	}{
		{"v_rcp_f32", 0x7c000000, 0x5397104f755fce6d},
		{"v_rsq_f32", 0x00000000, 0x7f54e61ed901357c},
		{"v_sqrt_f32", 0x7c000000, 0x700209604619ef2e},
		{"v_exp_f32", 0xbc000000, 0xd60fe47c14bbb524},
		{"v_exp_f32", 0x40000000, 0x7b9ddcb4f06e4af9},
		{"v_log_f32", 0x3c000000, 0x3c59a0befb77bc07},
		{"v_sin_f32", 0x38000000, 0x08669a97b634d414},
		{"v_cos_f32", 0x3c000000, 0xc6d6a788572ed7ea},
	} {
		from := e.of(c.mnemonic + " %0, %1")
		var runs []uint64
		for done := uint32(0); done < all; done += launch {
			for results := from(c.first + done); len(results) > 0; results = results[run:] {
				runs = append(runs, digest(results[:run]))
			}
		}
		if got := digest(runs); got != c.want {
			t.Errorf("%s from %#x on has the digest %#x, want %#x", c.mnemonic, c.first, got, c.want)
		}
	}
}

// The rocjitsu project took these digests of all halves on gfx1100 and gfx1201.
func TestHalfEstimatesHaveTheHardwaresBits(t *testing.T) {
	const clampOverflow = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1\n"
	e := enumerate(t, 1<<16)
	for instructions, want := range map[string]uint64{
		"v_log_f16 %0, %1":                 0xab561022e31ba143,
		"v_exp_f16 %0, %1":                 0x7a49d8175530c589,
		clampOverflow + "v_log_f16 %0, %1": 0xab21f15c2191eb2b,
		clampOverflow + "v_exp_f16 %0, %1": 0x36d64dcb7d64d589,
	} {
		if got := digest(e.of(instructions)(0)); got != want {
			t.Errorf("%q has the digest %#x, want %#x", instructions, got, want)
		}
	}
}
