package gpu

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/vm"
)

// What a wave of [scripted] does in a round, before its barrier.
const (
	keepsStep = iota
	endsEarly
	sleeps
	meetsElsewhere
	narrowsExec
	jumpsIndirectly
	numActs

	actBits, scriptRounds      = 4, 4
	scriptedRow, scriptedWaves = 100, 4 // workgroups in x, and room for the waves of each
)

// scripted gives each wave a word of acts, and adds to the next word. In each
// round the work-items count themselves, and fold that count into the sum.
var scripted = kernel{directives: ".amdhsa_system_sgpr_workgroup_id_y 1\n.amdhsa_group_segment_fixed_size 4", body: `
	v_readfirstlane_b32 s4, v0
	s_lshr_b32 s4, s4, 6
	s_mul_i32 s3, s3, 100
	s_add_u32 s3, s3, s2
	s_lshl2_add_u32 s4, s3, s4
	s_lshl_b32 s4, s4, 3
	s_load_dwordx2 s[6:7], s[0:1], s4
	v_mov_b32 v1, 0
	v_mov_b32 v2, 1
	ds_read_b32 v3, v1
	s_mov_b64 s[12:13], exec
	s_waitcnt lgkmcnt(0)
	s_mov_b32 s8, 0
	.rept 4
		s_barrier
		s_and_b32 s5, s6, 15
		s_lshr_b32 s6, s6, 4
		s_cmp_eq_u32 s5, 1
		s_cbranch_scc1 done
		ds_add_u32 v1, v2
		s_cmp_eq_u32 s5, 2
		s_cbranch_scc0 1f
		s_sleep 1
	1:	s_cmp_eq_u32 s5, 3
		s_cbranch_scc0 1f
		s_barrier
		s_branch 2f
	1:	s_cmp_eq_u32 s5, 4
		s_cselect_b64 exec, 1, exec
		s_cmp_eq_u32 s5, 5
		s_cbranch_scc0 1f
		s_getpc_b64 s[10:11]
		s_add_u32 s10, s10, 16
		s_addc_u32 s11, s11, 0
		s_setpc_b64 s[10:11]
		s_trap 2
	1:	s_barrier
	2:	s_mov_b64 exec, s[12:13]
		ds_read_b32 v4, v1
		s_waitcnt lgkmcnt(0)
		v_sub_u32 v3, v4, v3
		v_readfirstlane_b32 s9, v3
		v_mov_b32 v3, v4
		s_lshl_b32 s8, s8, 7
		s_add_u32 s8, s8, s9
	.endr
done:
	s_add_u32 s7, s7, s8
	s_add_u32 s7, s7, 1
	v_mov_b32 v2, s7
	v_mov_b32 v1, s4
	global_store_dword v1, v2, s[0:1] offset:4`}

func TestWavesThatPartWaysEachRunOnce(t *testing.T) {
	const rows = 5
	onEngines(t, Config{}, func(r *rig) {
		code, random := r.load(scripted), rand.New(rand.NewPCG(1, 2))
		for _, rarity := range []int{2, 10, 200, 1 << 30} {
			for _, shape := range []struct{ size, cut int }{{256, 0}, {256, 100}, {192, 64}, {200, 0}, {64, 0}} {
				data := r.words(2 * rows * scriptedRow * scriptedWaves)
				want := make(words, len(data))
				for group := range rows * scriptedRow {
					items := shape.size
					if group%scriptedRow == scriptedRow-1 {
						items -= shape.cut
					}
					script(want[2*scriptedWaves*group:], items, random, rarity)
				}
				for i := 0; i < len(data); i += 2 {
					data[i] = want[i]
				}
				d := r.dispatch(code, data, scriptedRow, shape.size)
				d.Grid[0], d.Grid[1] = d.Grid[0]-uint32(shape.cut), rows
				r.run(d)
				r.wantWords(data, func(i int) uint32 { return want[i] })
			}
		}
	})
}

// script draws the acts of one workgroup's waves, and works out their sums.
func script(pairs words, items int, random *rand.Rand, rarity int) {
	lanes := map[int]uint32{} // of the live waves
	for first := 0; first < items; first += 64 {
		lanes[first/64] = uint32(min(64, items-first))
	}
	waves := len(lanes)
	for round := range scriptRounds {
		var count uint32
		for wave := range waves {
			act := uint32(keepsStep)
			if random.IntN(rarity) == 0 {
				act = random.Uint32N(numActs)
			}
			pairs[2*wave] |= act << (actBits * round)
			if act == endsEarly {
				delete(lanes, wave)
			}
			count += lanes[wave]
		}
		for wave := range lanes {
			pairs[2*wave+1] = pairs[2*wave+1]<<7 + count
		}
	}
	for wave := range waves {
		pairs[2*wave+1]++
	}
}

// strays loads from address 0 in wave 2 of workgroup 7777.
var strays = kernel{body: `
		s_barrier
		v_readfirstlane_b32 s4, v0
		s_lshl_b32 s3, s2, 8
		s_add_u32 s3, s3, s4
		s_cmp_eq_u32 s3, 7777*256+128
		s_cselect_b64 s[0:1], 0, s[0:1]
		s_load_dword s4, s[0:1], 0
		s_waitcnt lgkmcnt(0)`}

func TestFaultNamesItsWorkgroupAmongManyThatEnd(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		err := r.try(r.dispatch(r.load(strays), r.words(1), 10000, 256))
		if fault, ok := errors.AsType[*FaultError](err); !ok || fault.Workgroup != [3]uint32{7777} || fault.Wave != 2 {
			r.Errorf("got %v", err)
		}
	})
}

// skipper is a tool that records each load that faults, and goes past it.
type skipper struct{ faults []string }

func (*skipper) Instrument(plain ir.Source) ir.Source { return plain }
func (k *skipper) Begin(Launch) Watch                 { k.faults = nil; return k }
func (*skipper) End()                                 {}
func (*skipper) Ready(_ *wave.Wave, view *vm.View)    { view.SetExact(true) }

func (k *skipper) Run(s *TimeSlice) wave.Stop {
	k.Ready(s.Wave, s.View)
	stop := s.Continue()
	if stop == wave.Faulted {
		k.faults, s.PC = append(k.faults, fmt.Sprint(s.Group, s.Index())), s.PC+8
		return s.Continue()
	}
	return stop
}

func TestABoundsWatchGetsTheWaveThatFaults(t *testing.T) {
	tool := new(skipper)
	onEngines(t, Config{Tool: tool}, func(r *rig) {
		r.run(r.dispatch(r.load(strays), r.words(1), 10000, 256))
		if !slices.Equal(tool.faults, []string{"7777 2"}) {
			r.Errorf("it got %q", tool.faults)
		}
	})
}

// In each of five rounds the work-items count themselves, and then add the count to their workgroup's word.
// In a workgroup whose x is a multiple of 7, wave 1 waits at another place.
func TestSplitBarriersHoldThroughManyWorkgroups(t *testing.T) {
	const row, rows, size, rounds = 301, 3, 128, 5
	k := kernel{directives: ".amdhsa_group_segment_fixed_size 4\n.amdhsa_system_sgpr_workgroup_id_y 1", body: `
		s_mul_i32 s4, ttmp7, 301
		s_add_co_u32 s4, s4, ttmp9
		s_mul_hi_u32 s5, ttmp9, 0x24924925
		s_mul_i32 s5, s5, 7
		s_bfe_u32 s6, ttmp8, 0x50019
		s_cmp_eq_u32 s5, ttmp9
		s_cselect_b32 s6, s6, 0
		v_dual_mov_b32 v1, 0 :: v_dual_mov_b32 v2, 1
		v_lshlrev_b32 v4, 2, s4
		ds_store_b32 v1, v1
		s_mov_b32 s8, 4
	again:
		s_barrier_signal -1
		s_barrier_wait -1
		ds_add_u32 v1, v2
		s_barrier_signal -1
		s_cmp_eq_u32 s6, 1
		s_cbranch_scc0 usual
		s_barrier_wait -1
		s_branch counted
	usual:
		s_barrier_wait -1
	counted:
		ds_load_b32 v3, v1
		global_atomic_add_u32 v4, v3, s[0:1]
		s_sub_co_u32 s8, s8, 1
		s_cbranch_scc0 again`}
	onEngines(t, Config{GPU: target.GFX1201}, func(r *rig) {
		for _, cut := range []uint32{0, 5, 32} {
			data := r.words(row * rows)
			d := r.dispatch(r.load(k), data, row, size)
			d.Grid[0], d.Grid[1] = d.Grid[0]-cut, rows
			r.run(d)
			r.wantWords(data, func(i int) uint32 {
				items := uint32(size)
				if i%row == row-1 {
					items -= cut
				}
				return items * items * rounds * (rounds + 1) / 2
			})
		}
	})
}

func TestWorkgroupsTakeTheComputeUnitsInTurn(t *testing.T) {
	k := kernel{body: `
		s_getreg_b32 s4, hwreg(HW_REG_HW_ID, 8, 4)
		v_mov_b32 v2, s4
		v_lshlrev_b32 v1, 2, s2
		global_store_dword v1, v2, s[0:1]`}
	onEngines(t, Config{CUs: 8}, func(r *rig) {
		data := r.words(1000)
		r.run(r.dispatch(r.load(k), data, len(data), 64))
		r.wantWords(data, func(i int) uint32 { return uint32(i % 8) })
	})
}
