package gpu

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/jit"
)

// A region takes much for granted. These tests show that it does, and that it notices when it must not.

// lastRegion returns a configuration that keeps the graph of the latest region.
func lastRegion(text *string) Config {
	return Config{Threads: 1, Eager: true, Dump: func(_ string, s fmt.Stringer) {
		if stage := s.(jit.Stage); stage.Region && stage.Pass == jit.Prune {
			*text = stage.String()
		}
	}}
}

func TestLanesBelowAnArgumentFollowItFromDispatchToDispatch(t *testing.T) {
	const groups, size = 40, 128
	k := kernel{body: `
		s_load_dword s4, s[0:1], 0
		s_lshl_b32 s3, s2, 7
		v_add_lshl_u32 v1, s3, v0, 2
		s_waitcnt lgkmcnt(0)
		v_cmp_gt_i32 vcc, s4, v0
		v_cndmask_b32 v2, 2, 1, vcc
		global_store_dword v1, v2, s[0:1] offset:16`, directives: ".amdhsa_kernarg_size 16"}
	onEngines(t, Config{Threads: 1}, func(r *rig) {
		code, data := r.load(k), r.words(4+groups*size)
		for _, n := range []int32{70, 70, 71, 5, 128, 5000, 127, -1, 0, 70} {
			data[0] = uint32(n)
			r.run(r.dispatch(code, data, groups, size))
			r.wantWords(data[4:], func(i int) uint32 { return map[bool]uint32{true: 1, false: 2}[i%size < int(n)] })
		}
	})
}

func TestWhatARegionLeavesOut(t *testing.T) {
	const argument = "s_load_dword s4, s[0:1], 0; "
	const metadata = `
		.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - {.name: _Z5probePi, .symbol: _Z5probePi.kd, .kernarg_segment_size: 16, .kernarg_segment_align: 8,
     .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 40,
     .vgpr_count: 16, .max_flat_workgroup_size: 256}
		.end_amdgpu_metadata`
	for _, c := range []struct{ name, body, unwanted string }{
		{"loads of arguments that only metadata declares", argument + "v_mov_b32 v2, s4" + metadata, "= load"},
		{"a sleep outside any loop", "s_sleep 1; v_mov_b32 v2, 0", "leave"},
		{"a read beyond the LDS", "v_mov_b32 v2, 0xf00000; ds_read_b32 v2, v2", "[local"},
		{"a branch on an argument", argument + "s_cmp_eq_u32 s4, 0; s_cbranch_scc0 1; v_mov_b32 v2, 0" + metadata, "branch"},
		{"a guard for a branch to the next instruction", "s_cmp_lt_u32 s2, 1000; s_cbranch_scc1 0; v_mov_b32 v2, 0", "guard"},
	} {
		t.Run(c.name, func(t *testing.T) {
			body := "v_lshlrev_b32 v1, 2, v0; v_mov_b32 v2, 1; " + c.body + "; global_store_dword v1, v2, s[0:1] offset:16"
			var region string
			onEngines(t, lastRegion(&region), func(r *rig) {
				region = ""
				data := r.words(4 + 64)
				copy(data[4:], slices.Repeat([]uint32{7}, 64))
				r.run(r.dispatch(r.load(kernel{body: strings.ReplaceAll(body, "; ", "\n")}), data, 200, 64))
				r.wantWords(data[4:], all(0))
				translates := r.device.config.Engine != engine.Interp
				if translates && (!strings.Contains(region, "store [global") || strings.Contains(region, c.unwanted)) {
					r.Errorf("the region should store the result, and have no %q:\n%s", c.unwanted, region)
				}
			})
		})
	}
}

// Every other workgroup clamps its lanes, in the last of many blocks that are fused.
func TestOnlyTheBlockThatMisspeculatesBecomesCautious(t *testing.T) {
	k := kernel{body: strings.Repeat("s_add_u32 s9, s2, 1\ns_branch 1\ns_nop 0\n", 14) + `
		s_and_b32 s8, s2, 1
		s_lshl_b32 s8, s8, 6
		v_add_u32 v2, s8, v0
		v_min_u32 v2, 100, v2
		v_lshlrev_b32 v3, 2, v2
		global_store_dword v3, v2, s[0:1]`}
	regions := 0
	onEngines(t, Config{Threads: 1, Dump: countRegions(&regions)}, func(r *rig) {
		regions = 0
		data := r.words(101)
		r.run(r.dispatch(r.load(k), data, 60000, 64))
		r.wantWords(data, func(i int) uint32 { return uint32(i) })
		if regions > 3 {
			r.Errorf("it was compiled %d times", regions)
		}
	})
}

func countRegions(regions *int) func(string, fmt.Stringer) {
	return func(_ string, s fmt.Stringer) {
		if stage := s.(jit.Stage); stage.Region && stage.Pass == jit.Build {
			*regions++
		}
	}
}
