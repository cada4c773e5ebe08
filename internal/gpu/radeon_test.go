package gpu

import (
	"errors"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

func TestEachKernelHasItsOwnWaveSize(t *testing.T) {
	const storeLane = `
		v_mbcnt_lo_u32_b32 v1, -1, 0
		v_mbcnt_hi_u32_b32 v1, -1, v1
		v_lshlrev_b32 v0, 2, v0
		global_store_b32 v0, v1, s[0:1]`
	for _, gpu := range []*target.GPU{target.GFX1102, target.GFX1151, target.GFX1200} {
		onEngines(t, Config{GPU: gpu}, func(r *rig) {
			for _, k := range []kernel{{lanes: 32}, {lanes: 64}, {lanes: 32, processor: gpu.Generic}} {
				k.body = storeLane
				data := r.words(100)
				r.run(r.dispatch(r.load(k), data, 1, len(data)))
				r.wantWords(data, func(i int) uint32 { return uint32(i % k.lanes) })
			}
		})
	}
}

// LLVM reads x from ttmp9, y and z from the halves of ttmp7, and the wave's number from bits 25 to 29 of ttmp8.
func TestArchitectedIDs(t *testing.T) {
	k := kernel{body: `
		s_bfe_u32 s4, ttmp8, 0x50019
		v_dual_mov_b32 v0, ttmp9 :: v_dual_mov_b32 v1, ttmp7
		v_dual_mov_b32 v2, s4 :: v_dual_mov_b32 v3, 0
		global_store_b96 v3, v[0:2], s[0:1]`, directives: `
		.amdhsa_system_sgpr_workgroup_id_y 1
		.amdhsa_system_sgpr_workgroup_id_z 1`}
	onEngines(t, Config{GPU: target.GFX1201, Threads: 1}, func(r *rig) {
		data := r.words(3)
		d := r.dispatch(r.load(k), data, 1, 96)
		d.Grid = [3]uint32{5 * 96, 6, 7}
		r.run(d)
		r.wantPrefix(data, 4, 6<<16|5, 2)

		d.Grid[1] = 1<<16 + 1
		if !errors.Is(r.try(d), ErrGrid) {
			r.Error("y has run into z")
		}

		// Without z, LLVM takes the whole register for y.
		withoutZ := r.load(kernel{body: k.body, directives: ".amdhsa_system_sgpr_workgroup_id_y 1"})
		d.Kernel = r.dispatch(withoutZ, data, 1, 1).Kernel
		d.Grid = [3]uint32{96, 1<<16 + 1, 2}
		r.run(d)
		r.wantPrefix(data, 0, 1<<16, 2)
	})
}

// The first wave signals, and then spins until the second has passed the barrier.
func TestSignallingABarrierDoesNotWait(t *testing.T) {
	k := kernel{body: `
		v_readfirstlane_b32 s4, v0
		v_dual_mov_b32 v1, 0 :: v_dual_mov_b32 v2, 7
		s_barrier_signal -1
		s_cmp_eq_u32 s4, 0
		s_cbranch_scc1 spin
		s_barrier_wait -1
		global_store_b32 v1, v2, s[0:1] scope:SCOPE_DEV
		s_endpgm
	spin:
		global_load_b32 v2, v1, s[0:1] scope:SCOPE_DEV
		s_wait_loadcnt 0
		v_cmp_eq_u32 vcc_lo, 0, v2
		s_cbranch_vccnz spin
		s_barrier_wait -1
		global_store_b32 v1, v2, s[0:1] offset:4`}
	onEngines(t, Config{GPU: target.GFX1201}, func(r *rig) {
		data := r.words(2)
		r.run(r.dispatch(r.load(k), data, 1, 64))
		r.wantPrefix(data, 7, 7)
	})
}
