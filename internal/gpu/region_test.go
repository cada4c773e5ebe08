package gpu

import (
	"fmt"
	"strings"
	"testing"
	"unsafe"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// These kernels run often enough to become regions, and each takes a way through the JIT that few others do.

// A loop reads a[id] and b[id] from registered host memory, whose device address is not the host's.
func TestShortcutInALoopOverAliasedMemory(t *testing.T) {
	const trips, groups, size = 5000, 6, 256
	k := kernel{body: `
		s_load_dwordx4 s[4:7], s[0:1], 0
		s_lshl_b32 s3, s2, 8
		v_add_lshl_u32 v1, s3, v0, 2
		v_mov_b32 v4, 0
		s_mov_b32 s8, 5000
		s_waitcnt lgkmcnt(0)
		s_branch again
	again:
		global_load_dword v2, v1, s[4:5]
		global_load_dword v3, v1, s[6:7]
		s_waitcnt vmcnt(0)
		v_add3_u32 v4, v4, v2, v3
		s_sub_u32 s8, s8, 1
		s_cmp_lg_u32 s8, 0
		s_cbranch_scc1 again
		global_store_dword v1, v4, s[0:1] offset:16`, directives: ".amdhsa_kernarg_size 16"}
	onEngines(t, Config{Threads: 1}, func(r *rig) {
		data := r.words(4 + groups*size)
		for i := range 2 {
			pages := testenv.Must(vm.Reserve(4 * groups * size))
			r.Cleanup(pages.Release)
			host := unsafe.Slice((*uint32)(unsafe.Pointer(&pages[0])), groups*size)
			for j := range host {
				host[j] = uint32(i + 1)
			}
			data[2*i:].pointAt(testenv.Must(r.root.MapAlias(pages)).Addr)
		}
		r.run(r.dispatch(r.load(k), data, groups, size))
		r.wantWords(data[4:], all(3*trips))
	})
}

// A block starts with lane 0 alone, switches to lane 63, and stores what that computes at a uniform address.
func TestUniformStoreFromALaneThatWasInactive(t *testing.T) {
	const groups = 200
	k := kernel{body: `
		s_load_dwordx2 s[10:11], s[0:1], 0
		v_lshlrev_b32 v1, 2, v0
		global_load_dword v2, v1, s[0:1] offset:16
		s_lshl_b32 s3, s2, 2
		v_mov_b32 v5, s3
		s_waitcnt vmcnt(0) lgkmcnt(0)
		v_cmp_eq_u32 vcc, 100, v2
		s_movk_i32 s8, 163
		v_cmp_eq_u32 s[6:7], s8, v2
		s_mov_b64 exec, vcc
		s_branch next
	next:
		s_mov_b64 exec, s[6:7]
		v_mul_lo_u32 v3, v2, v2
		v_add_u32 v3, s2, v3
		v_xor_b32 v3, v2, v3
		v_mul_lo_u32 v3, v3, v2
		v_add_u32 v3, v3, v2
		v_xor_b32 v3, 5, v3
		global_store_dword v5, v3, s[10:11]`}
	onEngines(t, Config{Threads: 1}, func(r *rig) {
		data, out := r.words(4+64), r.words(groups)
		data.pointAt(out.addr())
		for i := range 64 {
			data[4+i] = uint32(100 + i)
		}
		r.run(r.dispatch(r.load(k), data, groups, 64))
		r.wantWords(out, func(i int) uint32 { return (((163*163+uint32(i))^163)*163 + 163) ^ 5 })
	})
}

// Each wave reads one lane of a value that no register keeps, in a block that is too long to unroll.
// It uses that only after the other waves have done the same.
func TestLaneThatIsReadBeforeABarrier(t *testing.T) {
	const groups, size, rounds = 100, 256, 100
	k := kernel{body: `
		s_lshl_b32 s3, s2, 8
		v_add_lshl_u32 v1, s3, v0, 2
		global_load_dword v2, v1, s[0:1]
		s_waitcnt vmcnt(0)
		v_mov_b32 v3, v2` + strings.Repeat(`
		v_mad_u32_u24 v3, v2, v2, v3`, rounds) + `
		v_readlane_b32 s4, v3, 5
		s_barrier
		v_mov_b32 v3, s4
		global_store_dword v1, v3, s[0:1]`}
	onEngines(t, Config{Threads: 1}, func(r *rig) {
		data := r.words(groups * size)
		for i := range data {
			data[i] = uint32(i)
		}
		r.run(r.dispatch(r.load(k), data, groups, size))
		r.wantWords(data, func(i int) uint32 {
			x := uint32(i&^63 + 5)
			return x + rounds*x*x
		})
	})
}

// A pair that is a 64-bit affine value shifted right by 31 is live at a side exit.
func TestWideShiftBy31AtASideExit(t *testing.T) {
	const groups = 200
	k := kernel{body: `
		v_mov_b32 v1, 0
		v_mov_b32 v2, v0
		v_mov_b32 v3, 5
		v_ashrrev_i64 v[4:5], 31, v[2:3]
		v_lshlrev_b32 v6, 2, v0
		s_lshl_b32 s3, s2, 8
		v_add_u32 v6, s3, v6
		s_cmp_eq_u32 s2, 150
		s_cbranch_scc0 usual
		s_nop 0
	usual:
		v_add_u32 v4, v4, v5
		global_store_dword v6, v4, s[0:1]`}
	onEngines(t, Config{Threads: 1}, func(r *rig) {
		data := r.words(groups * 64)
		r.run(r.dispatch(r.load(k), data, groups, 64))
		r.wantWords(data, all(10))
	})
}

// The loop's header has a 64-bit variable, which its latch, a cautious block, makes by extending a dword.
func TestCautiousLatch(t *testing.T) {
	const groups, trips = 3000, 4
	k := kernel{body: `
		s_load_dwordx4 s[4:7], s[0:1], 0
		s_waitcnt lgkmcnt(0)
		v_mov_b32 v2, s6
		v_mov_b32 v3, s7
		v_mad_u64_u32 v[2:3], vcc, v0, 1, v[2:3]
		v_mov_b32 v7, 0
		v_lshl_add_u32 v6, s2, 6, v0
		v_lshlrev_b32 v6, 2, v6
		s_mov_b32 s8, 4
		s_branch again
	again:
		v_xor_b32 v7, v2, v7
		v_mul_lo_u32 v7, v7, v7
		v_add3_u32 v7, v7, v2, v3
		s_branch latch
	latch:
		v_add_u32 v2, 64, v2
		v_ashrrev_i32 v3, 31, v2
		s_add_u32 s9, s8, 0xfff0
		v_add_u32 v8, s9, v0
		v_lshrrev_b32 v8, 16, v8
		s_sub_u32 s8, s8, 1
		s_cmp_lg_u32 s8, 0
		s_cbranch_scc1 again
		v_add_u32 v7, v8, v7
		global_store_dword v6, v7, s[4:5]`, directives: ".amdhsa_kernarg_size 16"}
	onEngines(t, Config{Threads: 1}, func(r *rig) {
		data, out := r.words(4), r.words(groups*64)
		data.pointAt(out.addr())
		data[2] = 1000
		code := r.load(k)
		for range 30 {
			r.run(r.dispatch(code, data, groups, 64))
			r.wantWords(out, func(i int) uint32 {
				lane, sum := uint32(i%64), uint32(0)
				for trip := range uint32(trips) {
					x := 1000 + lane + 64*trip
					sum = (sum^x)*(sum^x) + x
				}
				return sum + (0xfff1+lane)>>16
			})
		}
	})
}

// A loop shifts a window of registers, which start as zeros, as a filter does.
func TestSlidingWindowOfRegisters(t *testing.T) {
	const window, trips, groups = 40, 100, 200
	var start, shift strings.Builder
	for v := 16; v < 16+window; v++ {
		fmt.Fprintf(&start, "v_mov_b32 v%d, 0\n", v)
		fmt.Fprintf(&shift, "v_mov_b32 v%d, v%d\n", v, v+1)
	}
	k := kernel{vgprs: 64, body: start.String() + fmt.Sprintf(`
		v_lshl_add_u32 v1, s2, 6, v0
		v_lshlrev_b32 v1, 2, v1
		v_mov_b32 v3, 0
		s_movk_i32 s8, %d
		s_branch again
	again:
		global_load_dword v%d, v1, s[0:1]
		s_waitcnt vmcnt(0)
		v_add_u32 v3, v16, v3
		%s
		s_sub_u32 s8, s8, 1
		s_cmp_lg_u32 s8, 0
		s_cbranch_scc1 again
		global_store_dword v1, v3, s[0:1]`, trips, 16+window, &shift)}
	onEngines(t, Config{Threads: 1}, func(r *rig) {
		data := r.words(64 * groups)
		for i := range data {
			data[i] = uint32(i)
		}
		r.run(r.dispatch(r.load(k), data, groups, 64))
		r.wantWords(data, func(i int) uint32 { return uint32(i) * (trips - window) })
	})
}

// The idle lanes of an LDS access at an offset that is an argument lie beyond the LDS.
func TestRegionSuitsTheDispatchThatItWasCompiledFor(t *testing.T) {
	k := kernel{body: `
		s_load_dword s4, s[0:1], 0
		v_lshlrev_b32 v1, 2, v0
		s_waitcnt lgkmcnt(0)
		v_add_u32 v2, s4, v1
		v_cmp_gt_u32 vcc, 8, v0
		s_and_saveexec_b64 s[6:7], vcc
		ds_write_b32 v2, v0`, directives: ".amdhsa_kernarg_size 16\n.amdhsa_group_segment_fixed_size 512"}
	regions := 0
	onEngines(t, Config{Threads: 1, Dump: countRegions(&regions)}, func(r *rig) {
		regions = 0
		data := r.words(4)
		data[0] = 480
		r.run(r.dispatch(r.load(k), data, 50000, 64))
		if regions > 2 {
			r.Errorf("it was compiled %d times", regions)
		}
	})
}
