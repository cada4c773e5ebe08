package flow

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/interp"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// steps are what random programs are made of. They use v0 for addresses, and v1 and v2 for data.
var steps = strings.Split(`s_and_saveexec_b64 s[2:3], vcc
s_or_saveexec_b64 s[4:5], s[2:3]
s_andn2_saveexec_b64 s[2:3], s[2:3]
s_or_b64 exec, exec, s[2:3]
s_or_b64 exec, s[4:5], exec
s_xor_b64 exec, exec, s[4:5]
s_andn2_b64 exec, exec, s[4:5]
s_xor_b64 s[2:3], exec, s[2:3]
s_or_b64 s[4:5], vcc, s[4:5]
s_mov_b64 s[4:5], exec
s_mov_b64 s[4:5], 0
s_mov_b64 exec, s[2:3]
s_mov_b32 exec_hi, s2
s_mov_b32 s3, s4
s_mov_b32 s2, exec_hi
s_lshl_b64 s[2:3], s[2:3], 1
v_cmp_lt_u32 vcc, v1, v2
v_cmpx_lt_i32 vcc, s0, v0
v_mov_b32 v1, v0
v_mov_b32 v2, s0
v_add_u32 v2, v1, v0
v_lshrrev_b32 v1, 16, v2
v_cvt_f32_f16 v2, v1
v_mov_b32_sdwa v1, v0 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE
v_mov_b32_sdwa v1, v2 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1
v_mov_b32_dpp v2, v1 row_shr:1
ds_bpermute_b32 v1, v0, v2
s_cbranch_execz 1; v_mov_b32 v1, v0
s_cbranch_execnz 1; v_mov_b32 v2, v0
s_cbranch_execz 1; s_mov_b64 exec, s[4:5]
ds_add_u32 v0, v1
ds_write_b16 v0, v2`, "\n")

func TestWhatIsDeadCanBeOverwritten(t *testing.T) {
	testenv.Tool(t, llvmmc.Tool)
	var instructions []string
	for _, step := range append(steps, reads) {
		instructions = append(instructions, strings.Split(step, ";")...)
	}
	codes := testenv.Must(llvmmc.Assemble(target.GFX90A, instructions))
	encode := func(text string) (code []byte) {
		for in := range strings.SplitSeq(text, ";") {
			code = append(code, codes[slices.Index(instructions, in)]...)
		}
		return code
	}

	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := reads
		for range 8 {
			text = steps[random.IntN(len(steps))] + ";" + text
		}
		source := lift.NewSource(target.GFX90A, start, encode(text))
		search := Search{Liveness: new(Liveness), Source: source}
		want := storesOf(source, seed, func(*wave.Wave) {})
		got := storesOf(source, seed, func(w *wave.Wave) { overwriteDead(w, search.Before(mode, w.PC), random) })
		if !bytes.Equal(got, want) {
			t.Fatalf("seed %d: something dead matters in %s", seed, text)
		}
	}
}

// storesOf interprets a wave with random registers, calls prepare before each instruction, and returns its LDS.
func storesOf(source ir.Source, seed uint64, prepare func(*wave.Wave)) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	w := &wave.Wave{PC: start, Vector: new(wave.VectorFile), LDS: make([]byte, 4*ir.MaxLanes)}
	w.Scalar[wave.Mode], w.Scalar[0] = uint32(mode), random.Uint32N(8*ir.MaxLanes)
	for _, mask := range []ir.Reg{2, 4, wave.VCC, wave.Exec} {
		w.SetPair(mask, random.Uint64())
	}
	for lane := range ir.MaxLanes {
		w.Vector[0][lane], w.Vector[1][lane], w.Vector[2][lane] = 4*uint32(lane), random.Uint32(), random.Uint32()
	}
	var machine interp.Machine
	for program, stop := interp.NewProgram(source), wave.OutOfFuel; stop == wave.OutOfFuel; {
		prepare(w)
		stop = machine.Run(program, w, new(vm.View), 1)
	}
	return w.LDS
}

func overwriteDead(w *wave.Wave, l Live, random *rand.Rand) {
	for _, r := range []ir.Reg{2, 3, 4, 5, wave.VCC, wave.VCC + 1} {
		if !l.Scalars.Has(r) {
			w.Scalar[r] = random.Uint32()
		}
	}
	for r := range ir.Reg(3) {
		lanes := liveLanes(w, &l, r)
		for lane := range ir.MaxLanes {
			for half := range l.halves {
				if lanes>>lane&1 == 0 || !l.halves[half].Has(r) {
					w.Vector[r][lane] ^= random.Uint32N(1<<16) << (16 * half)
				}
			}
		}
	}
}

func liveLanes(w *wave.Wave, l *Live, r ir.Reg) (lanes uint64) {
	exec := w.Pair(wave.Exec)
	if l.active.Has(r) {
		lanes |= exec
	}
	if l.inactive.Has(r) {
		lanes |= ^exec
	}
	for _, s := range l.saved {
		if s.vectors.Has(r) {
			lanes |= w.Pair(s.mask) &^ exec
		}
	}
	return lanes
}
