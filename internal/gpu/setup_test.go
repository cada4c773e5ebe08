package gpu

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// dumpSGPRs stores the first count SGPRs at the address in the register pair base.
func dumpSGPRs(count int, base string) string {
	var b strings.Builder
	b.WriteString("v_mov_b32 v1, 0\n")
	for i := range count {
		fmt.Fprintf(&b, "v_mov_b32 v2, s%d\nglobal_store_dword v1, v2, %s offset:%d\n", i, base, 4*i)
	}
	return b.String()
}

func (r *rig) wantPrefix(got words, want ...uint32) {
	r.Helper()
	if !slices.Equal(got[:len(want)], want) {
		r.Errorf("got  %#x\nwant %#x", got[:len(want)], want)
	}
}

func TestEverySGPR(t *testing.T) {
	k := kernel{body: dumpSGPRs(20, "s[8:9]"), directives: `
		.amdhsa_user_sgpr_private_segment_buffer 1
		.amdhsa_user_sgpr_dispatch_ptr 1
		.amdhsa_user_sgpr_queue_ptr 1
		.amdhsa_user_sgpr_dispatch_id 1
		.amdhsa_user_sgpr_flat_scratch_init 1
		.amdhsa_user_sgpr_private_segment_size 1
		.amdhsa_system_sgpr_workgroup_id_y 1
		.amdhsa_system_sgpr_workgroup_id_z 1
		.amdhsa_system_sgpr_workgroup_info 1
		.amdhsa_system_sgpr_private_segment_wavefront_offset 1
		.amdhsa_private_segment_fixed_size 32`}
	// With one thread, the last workgroup is the last to store.
	onEngines(t, Config{Threads: 1}, func(r *rig) {
		data := r.words(20)
		d := r.dispatch(r.load(k), data, 1, 1)
		d.Grid, d.Packet, d.Queue, d.ID = [3]uint32{2, 3, 4}, 0x11_00000022, 0x33_00000044, 0x55_00000066
		r.run(d)
		r.wantPrefix(data, wave.ScratchDescriptor[:]...)
		r.wantPrefix(data[4:], 0x22, 0x11, 0x44, 0x33, uint32(data.addr()), uint32(data.addr()>>32), 0x66, 0x55,
			0, uint32(wave.ScratchBase>>32), 32, 1, 2, 3, 1<<31|1, 0)
	})
}

func TestKernargPreload(t *testing.T) {
	k := kernel{body: "s_trap 2\n.p2align 8\n" + dumpSGPRs(7, "s[0:1]"), directives: `
		.amdhsa_kernarg_size 64
		.amdhsa_user_sgpr_kernarg_preload_offset 10
		.amdhsa_user_sgpr_kernarg_preload_length 3
		.amdhsa_system_sgpr_workgroup_id_z 1`}
	onEngines(t, Config{GPU: target.GFX942, Threads: 1}, func(r *rig) {
		data := r.words(16)
		copy(data[9:], []uint32{9, 10, 11, 12, 13})
		d := r.dispatch(r.load(k), data, 1, 1)
		d.Grid = [3]uint32{5, 6, 7}
		r.run(d)
		r.wantPrefix(data[2:], 10, 11, 12, 4, 6) // then x and z, with no y

		d.Agent = vm.NoAgent
		if !errors.Is(r.try(d), ErrKernarg) {
			r.Error("a GPU preloaded from memory that it may not read")
		}
	})
}

func TestEachWaveStartsWithTheDescriptorsMode(t *testing.T) {
	k := kernel{body: `
		s_getreg_b32 s4, hwreg(HW_REG_MODE, 0, 10)
		v_mov_b32 v2, s4
		v_lshlrev_b32 v1, 2, v0
		global_store_dword v1, v2, s[0:1]
		s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 15`, directives: `
		.amdhsa_float_denorm_mode_32 0
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 0
		.amdhsa_ieee_mode 1`}
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(128)
		r.run(r.dispatch(r.load(k), data, 1, 128))
		r.wantWords(data, all(0x2c0))
	})
}

// Each work-item adds its lane, plus 1, to its own word of a 32 x 32 x 32 volume.
var markVolume = kernel{body: `
	s_load_dwordx4 s[8:11], s[0:1], 0
	s_waitcnt lgkmcnt(0)
	v_bfe_u32 v1, v0, 0, 10
	v_bfe_u32 v2, v0, 10, 10
	v_bfe_u32 v3, v0, 20, 10
	s_mul_i32 s2, s2, s8
	s_mul_i32 s3, s3, s9
	s_mul_i32 s4, s4, s10
	v_add_u32 v1, s2, v1
	v_add_u32 v2, s3, v2
	v_add_u32 v3, s4, v3
	v_lshl_add_u32 v2, v3, 5, v2
	v_lshl_add_u32 v1, v2, 5, v1
	v_lshlrev_b32 v1, 2, v1
	v_mbcnt_lo_u32_b32 v2, -1, 1
	v_mbcnt_hi_u32_b32 v2, -1, v2
	global_atomic_add v1, v2, s[0:1] offset:16`, directives: `
	.amdhsa_system_sgpr_workgroup_id_y 1
	.amdhsa_system_sgpr_workgroup_id_z 1
	.amdhsa_system_vgpr_workitem_id 2`}

func TestPartialWavesAndWorkgroups(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		code := r.load(markVolume)
		for _, c := range []struct{ grid, size [3]int }{
			{[3]int{32, 32, 4}, [3]int{16, 16, 4}},
			{[3]int{23, 17, 11}, [3]int{7, 5, 3}},
			{[3]int{21, 9, 6}, [3]int{7, 8, 3}},
			{[3]int{3, 2, 5}, [3]int{8, 8, 8}},
			{[3]int{9, 7, 5}, [3]int{1, 1, 1}},
			{[3]int{4, 0, 4}, [3]int{2, 2, 2}},
		} {
			data := r.words(4 + 1<<15)
			d := r.dispatch(code, data, 1, 1)
			for i := range 3 {
				data[i], d.Grid[i], d.Workgroup[i] = uint32(c.size[i]), uint32(c.grid[i]), uint16(c.size[i])
			}
			r.run(d)
			r.wantWords(data[4:], func(word int) uint32 {
				flat := 0
				for i := 2; i >= 0; i-- {
					at := word >> (5 * i) % 32
					if at >= c.grid[i] {
						return 0
					}
					local := at % c.size[i]
					flat = flat*min(c.size[i], c.grid[i]-(at-local)) + local
				}
				return uint32(flat%64 + 1)
			})
		}
	})
}

// The compiler does not mask v0 in a kernel that asks only for x.
func TestUnwantedWorkItemIDsAreZero(t *testing.T) {
	k := kernel{body: `
		v_lshlrev_b32 v1, 2, v0
		v_mov_b32 v2, 1
		global_atomic_add v1, v2, s[0:1]`}
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(8)
		d := r.dispatch(r.load(k), data, 1, 8)
		d.Grid, d.Workgroup = [3]uint32{8, 3, 5}, [3]uint16{8, 3, 5}
		r.run(d)
		r.wantWords(data, all(15))
	})
}

// Each work-item keeps its number at the scratch offset in word 0 while all
// the others do the same, and then stores it.
var keepInScratch = `
	s_load_dword s4, s[0:1], 0
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u32 v1, s2, 8, v0
	scratch_store_dword off, v1, s4
	s_barrier
	s_sleep 1
	scratch_load_dword v2, off, s4
	s_waitcnt vmcnt(0)
	v_lshlrev_b32 v1, 2, v1
	global_store_dword v1, v2, s[0:1] offset:4`

func TestScratch(t *testing.T) {
	const fixed = ".amdhsa_enable_private_segment 1\n.amdhsa_private_segment_fixed_size 48\n"
	const dynamic = fixed + ".amdhsa_uses_dynamic_stack 1"
	onEngines(t, Config{GPU: target.GFX942}, func(r *rig) {
		for _, c := range []struct {
			directives    string
			packet, bytes uint32
		}{
			{fixed, 0, 48},
			{fixed, 1000, 1008},
			{dynamic, 1024, 48 + 16384},
			{dynamic, 131056, 131056},
		} {
			data := r.words(1 + 4*256)
			d := r.dispatch(r.load(kernel{body: keepInScratch, directives: c.directives}), data, 4, 256)
			d.PrivateSize, data[0] = c.packet, c.bytes-4
			r.run(d)
			r.wantWords(data[1:], func(i int) uint32 { return uint32(i) })
			data[0] = c.bytes
			r.wantFault(r.try(d), wave.ScratchOverflow,
				fmt.Sprintf("4-byte write at offset %d of a work-item's %[1]d bytes of scratch", c.bytes), "hipLimitStackSize")
		}
	})
}

// BenchmarkWaveStart measures a kernel that is nothing but start-up.
func BenchmarkWaveStart(b *testing.B) {
	for _, waves := range []int{1, 4} {
		b.Run(fmt.Sprintf("waves=%d", waves), func(b *testing.B) {
			r := newRig(b, Config{Threads: 1})
			const total = 1 << 16
			d := r.dispatch(r.load(kernel{}), r.words(1), total/waves, 64*waves)
			for b.Loop() {
				r.run(d)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*total), "ns/wave")
		})
	}
}

func BenchmarkEmptyLaunch(b *testing.B) {
	r := newRig(b, Config{})
	d := r.dispatch(r.load(kernel{}), r.words(1), 1, 64)
	b.ReportAllocs()
	for b.Loop() {
		testenv.Check(b, r.device.Run(b.Context(), d))
	}
}
