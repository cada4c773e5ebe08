package flow

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/isa/llvmmc"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
)

const (
	start = 0x7_0000_1000
	mode  = lift.CompilersMode
)

// assemble returns some instructions, which semicolons separate. A branch counts dwords from its own end.
func assemble(t *testing.T, gpu *target.GPU, text string) ir.Source {
	t.Helper()
	testenv.Tool(t, llvmmc.Tool)
	codes, err := llvmmc.Assemble(gpu, strings.Split(text, ";"))
	testenv.Check(t, err)
	if i := slices.IndexFunc(codes, func(code []byte) bool { return len(code) == 0 }); i >= 0 {
		t.Fatalf("instruction %d of %q is not valid", i, text)
	}
	return lift.NewSource(gpu, start, bytes.Join(codes, nil))
}

// describe lists the live registers that are not always so. A vector that is live in only some lanes says which.
func describe(l Live) string {
	if l.equal(&everythingLive) {
		return "everything"
	}
	var names []string
	for r := range l.Scalars.All {
		if !slices.Contains(wave.Watched[:], r) {
			names = append(names, fmt.Sprint("s", r))
		}
	}
	vectors := l.Vectors()
	for r := range vectors.All {
		switch {
		case !l.IsInactive(r):
			names = append(names, fmt.Sprint("v", r, ".active"))
		case !l.IsActive(r):
			names = append(names, fmt.Sprint("v", r, ".inactive"))
		default:
			names = append(names, fmt.Sprint("v", r))
		}
	}
	return strings.Join(names, " ")
}

// reads uses v0 and v1 in the active lanes, and ends the wave.
const reads = "ds_write_b32 v0, v1; s_endpgm"

func TestLivenessAtTheStart(t *testing.T) {
	for _, c := range []struct{ name, code, want string }{
		{"a read", reads, "v0.active v1.active"},
		{"a write before it", "v_mov_b32 v1, s4;" + reads, "s4 v0.active"},
		{"a dead chain", "s_mov_b32 s4, s5; v_mov_b32 v2, s4;" + reads, "v0.active v1.active"},
		{"a load whose result is dead", "ds_read_b32 v1, v2; s_endpgm", "v2.active"},
		{"either way of a branch", "s_cbranch_scc0 1; v_mov_b32 v1, v2;" + reads, "s128 v0.active v1.active v2.active"},
		{"skipped code", "s_branch 1; v_mov_b32 v1, v2;" + reads, "v0.active v1.active"},
		{
			"earlier rounds of a loop", "v_mov_b32 v1, v2; v_mov_b32 v2, v3; v_mov_b32 v3, v4; s_cbranch_scc0 -4;" + reads,
			"s128 v0.active v2.active v3.active v4.active",
		},

		{"a write before lanes return", "v_mov_b32 v1, 0; s_or_b64 exec, exec, s[2:3];" + reads, "s2 s3 v0 v1.inactive"},
		{
			"a write before lanes leave", "v_mov_b32 v1, 0; s_and_b64 exec, exec, s[2:3];" + reads,
			"s2 s3 v0.active",
		},
		{
			"a write in a divergent branch", "s_and_b64 exec, exec, s[2:3]; v_mov_b32 v1, 0; s_mov_b64 exec, -1;" + reads,
			"s2 s3 v0 v1",
		},
		{
			"a write before a divergent branch",
			"v_mov_b32 v1, 0; s_and_saveexec_b64 s[2:3], vcc; v_mov_b32 v1, 1; s_or_b64 exec, exec, s[2:3];" + reads,
			"s106 s107 v0.active",
		},
		{
			"a write in one of two branches",
			"s_and_saveexec_b64 s[2:3], vcc; v_mov_b32 v1, 1; s_or_b64 exec, exec, s[2:3];" + reads,
			"s106 s107 v0.active v1.active",
		},
		{
			"a write in both branches",
			"s_and_saveexec_b64 s[2:3], vcc; s_xor_b64 s[2:3], exec, s[2:3]; s_cbranch_execz 1; v_mov_b32 v1, 1;" +
				"s_andn2_saveexec_b64 s[2:3], s[2:3]; s_cbranch_execz 1; v_mov_b32 v1, 2; s_or_b64 exec, exec, s[2:3];" + reads,
			"s106 s107 v0.active",
		},
		{
			"a write in a divergent loop",
			"s_mov_b64 s[2:3], 0; v_mov_b32 v1, v2; v_cmp_lt_u32 vcc, v1, v3; s_or_b64 s[2:3], vcc, s[2:3];" +
				"s_andn2_b64 exec, exec, s[2:3]; s_cbranch_execnz -5; s_or_b64 exec, exec, s[2:3];" + reads,
			"v0.active v2.active v3.active",
		},
		{
			"a mask that gains lanes in one dword",
			"v_mov_b32 v1, 0; s_mov_b64 s[2:3], exec; s_mov_b32 s3, -1; s_or_b64 exec, exec, s[2:3];" + reads,
			"v0 v1.inactive",
		},
		{"a read of any lane", "v_readlane_b32 s4, v2, 5; v_mov_b32 v1, s4;" + reads, "v0.active v2"},

		{"the low half of a sum", "v_mad_u64_u32 v[0:1], vcc, s4, 3, v[2:3]; v_mov_b32 v1, 0;" + reads, "s4 v2.active"},
		{
			"both words of a register",
			"v_mov_b32_sdwa v1, v2 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE;" +
				"v_mov_b32_sdwa v1, v3 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE;" + reads,
			"v0.active v2.active v3.active",
		},
		{
			"one word of a register", "v_mov_b32_sdwa v1, v2 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE;" + reads,
			"v0.active v1.active v2.active",
		},
		{"both halves", "v_mad_u64_u32 v[0:1], vcc, s4, 3, v[2:3];" + reads, "s4 v2.active v3.active"},

		{
			"a far jump", "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 16; s_addc_u32 s5, s5, 0; s_setpc_b64 s[4:5];" +
				"v_mov_b32 v1, v2;" + reads,
			"v0.active v1.active",
		},
		{
			"a far jump with a branch in it", "s_getpc_b64 s[4:5]; s_add_u32 s4, s4, 20; s_addc_u32 s5, s5, 0; s_branch 0;" +
				"s_setpc_b64 s[4:5]; v_mov_b32 v1, v2;" + reads,
			"v0.active v1.active",
		},
		{"an unknown jump", "s_setpc_b64 s[4:5]", "everything"},
		{"a change of mode", "s_setreg_b32 hwreg(HW_REG_MODE), s4; s_endpgm", "everything"},
		{"an indexed register", "s_movrels_b32 s4, s5; s_endpgm", "everything"},
		{"the end of the code", "s_nop 0", "everything"},
	} {
		t.Run(c.name, func(t *testing.T) {
			search := Search{Liveness: new(Liveness), Source: assemble(t, target.GFX90A, c.code)}
			if got := describe(search.Before(mode, start)); got != c.want {
				t.Errorf("%s\nhas %q live, want %q", c.code, got, c.want)
			}
		})
	}
}

func TestAReadBeyondTheLookAheadIsLive(t *testing.T) {
	source := assemble(t, target.GFX90A, "v_mov_b32 v1, 0;"+strings.Repeat("s_nop 0;", leastLookAhead)+reads)
	search := Search{Liveness: new(Liveness), Source: source}
	before := search.Before(mode, start)
	after := search.After(testenv.Must(source.Fetch(start, mode)), mode)
	if !before.IsActive(0) || before.IsActive(1) || !after.IsActive(1) {
		t.Errorf("before the write, %s is live, and after it %s", describe(before), describe(after))
	}
}

func TestALongerLookAheadSeesTheEnd(t *testing.T) {
	source := assemble(t, target.GFX90A, strings.Repeat("s_nop 0;", leastLookAhead)+"s_endpgm")
	for lookAhead, want := range map[int]bool{0: true, 2 * leastLookAhead: false} {
		search := Search{Liveness: &Liveness{LookAhead: lookAhead}, Source: source}
		if live := search.Before(mode, start); live.IsActive(0) != want {
			t.Errorf("with a look-ahead of %d, %s is live", lookAhead, describe(live))
		}
	}
}

func TestWhatInstructionsDoToControl(t *testing.T) {
	type control struct{ endsBlock, writesExec, reconverges bool }
	for gpu, cases := range map[*target.GPU]map[string]control{
		target.GFX90A: {
			"v_mov_b32 v0, v1":                    {},
			"s_or_b64 s[2:3], exec, s[4:5]":       {},
			"s_cbranch_execz 1":                   {endsBlock: true},
			"s_barrier":                           {endsBlock: true},
			"s_setreg_b32 hwreg(HW_REG_MODE), s4": {endsBlock: true},
			"s_and_saveexec_b64 s[2:3], vcc":      {writesExec: true},
			"s_mov_b32 exec_hi, 0":                {writesExec: true},
			"s_or_b64 exec, s[2:3], s[4:5]":       {writesExec: true},
			"s_or_b64 exec, exec, s[2:3]":         {writesExec: true, reconverges: true},
			"s_or_saveexec_b64 s[2:3], s[4:5]":    {writesExec: true, reconverges: true},
		},
		target.GFX1100: {
			"s_mov_b32 exec_hi, 0":          {}, // a wave of 32 lanes has no such lanes
			"v_cmpx_eq_u32 v0, v1":          {writesExec: true},
			"s_or_b32 exec_lo, s2, exec_lo": {writesExec: true, reconverges: true},
		},
	} {
		for text, want := range cases {
			in := testenv.Must(assemble(t, gpu, text).Fetch(start, mode))
			if got := (control{EndsBlock(in), WritesExec(in), Reconverges(in)}); got != want {
				t.Errorf("%s on %s: got %+v, want %+v", text, gpu.Name, got, want)
			}
		}
	}
}
