package test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/pprof/profile"

	"github.com/wavetank/wavetank/internal/testenv"
)

// profiled returns the outcome of `wavetank profile`, and the names of its two files.
func profiled(t *testing.T, args ...string) (o outcome, pprof, trace string) {
	t.Helper()
	pprof, trace = filepath.Join(t.TempDir(), "pprof"), filepath.Join(t.TempDir(), "trace")
	o = execute(t, nil, wavetank(t), append([]string{"profile", "--pprof", pprof, "--trace", trace}, args...)...)
	o.mustSucceed(t)
	return o, pprof, trace
}

// Each of the two workgroups has a wave of 64 lanes and one of 32.
func TestProfileCounts(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "clang-22")
	const groups, waves, items = 2, 4, 192
	want := map[string]map[string]int64{
		"s_load_dwordx2":    {"scalar_bytes": waves * 8},
		"global_load_dword": {"bytes_read": items * 4, "lines": groups * (4 + 2)},
		// These span 254 and 126 bytes from the middle of a line, and use half of them.
		"global_load_ushort": {"bytes_read": items * 2, "lines": groups * (5 + 3), "excess_lines": groups * (3 + 2)},
		"global_store_dword": {"bytes_written": items * 4, "lines": items, "excess_lines": items - groups*(4+2)},
		// Each 32 lanes have 32 dwords in one bank, or two in every other bank, or one dword.
		"ds_write_b32":          {"lds_bytes": items * 4, "bank_conflicts": items / 32 * 31},
		"ds_write_b64":          {"lds_bytes": items * 8},
		"ds_read_b32":           {"lds_bytes": items * 4, "bank_conflicts": items / 32},
		"ds_read_u8":            {"lds_bytes": items},
		"ds_add_u32":            {"lds_bytes": items * 4, "bank_conflicts": items / 32 * 31},
		"scratch_store_dwordx2": {"scratch_bytes": items * 8},
		"v_lshlrev_b32":         {}, "v_mov_b32": {}, "s_waitcnt": {}, "s_endpgm": {},
	}
	for mnemonic, counts := range want {
		times := map[bool]int64{false: 1, true: 3}[mnemonic == "v_lshlrev_b32"]
		counts["instructions"] = times * waves
		if !strings.HasPrefix(mnemonic, "s_") {
			counts["active_lanes"], counts["idle_lanes"] = times*items, times*(64*waves-items)
		}
	}
	onEachEngine(t, func(t *testing.T, engine string) {
		source := inModule("test", "testdata", "counts.s")
		o, file, _ := profiled(t, "--gpu", "gfx942", "--engine", engine,
			wavetank(t), "launch", source, "--grid", "2", "--block", "96", "--arg", "out:u8:65536")
		p, err := profile.Parse(bytes.NewReader(readFile(t, file)))
		testenv.Check(t, err)
		got := map[string]map[string]int64{}
		for _, s := range p.Sample {
			mnemonic := s.Label["mnemonic"][0]
			if got[mnemonic] == nil {
				got[mnemonic] = map[string]int64{}
			}
			for i, n := range s.Value {
				if n != 0 {
					got[mnemonic][p.SampleType[i].Type] += n
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		// Five workgroups fit 64 KiB of LDS.
		const summary = `counts
  dispatches    1
  instructions  64: 20 LDS, 16 vector, 16 vector memory, 4 branch, 4 scalar memory, 4 wait
  lanes in use  75.0%
  global memory 1,152 bytes read, 768 written, 32 by scalar instructions
  coalescing    13.6%: 220 lines of 64 bytes, where 30 would do
  LDS           4,032 bytes, 378 bank conflicts
  scratch       1,536 bytes
  occupancy     10 of 32 waves in a compute unit, limited by LDS (8 VGPRs, 0 SGPRs, 12,288 bytes of LDS)
`
		if !strings.HasSuffix(o.stderr, summary) {
			t.Errorf("want the summary\n%s\n%v", summary, o)
		}
	})
}

func TestProfileOfAProgram(t *testing.T) {
	t.Parallel()
	_, pprof, trace := profiled(t, gfx90a.compile(t, bugsSource, "-O2", "-g"), "--fixed", "reverse")
	listing := string(testenv.Run(t, nil, "go", "tool", "pprof",
		"-top", "-lines", "-sample_index=bytes_written", "-focus=reverse", pprof))
	if !strings.Contains(listing, "1kB") || !strings.Contains(listing, "bugs/races.hip:7") {
		t.Errorf("pprof shows\n%s", listing)
	}
	var events struct {
		TraceEvents []struct {
			Name string
			Args struct{ Name string }
		}
	}
	testenv.Check(t, json.Unmarshal(readFile(t, trace), &events))
	var names []string
	for _, e := range events.TraceEvents {
		names = append(names, e.Name, e.Args.Name)
	}
	for _, want := range []string{"queue 1", "void reverse<true>(int*)", "copies", "host to device"} {
		if !slices.Contains(names, want) {
			t.Errorf("the trace lacks %q: %q", want, names)
		}
	}
}
