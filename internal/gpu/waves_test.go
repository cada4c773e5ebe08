package gpu

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/engine/wave"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestBarriersIgnoreEndedWaves(t *testing.T) {
	// Waves 0 and 3 of five end without arriving, one before the others do and
	// one after. The rest pass their numbers round through LDS, twice.
	k := kernel{body: `
		v_readfirstlane_b32 s4, v0
		s_cmp_eq_u32 s4, 0
		s_cbranch_scc1 done
		s_cmpk_eq_u32 s4, 192
		s_cbranch_scc0 work
		s_sleep 1
		s_endpgm
	work:
		s_lshl_b32 s5, s4, 1  // wave 1 reads 2's, 2 reads 4's, and 4 reads 1's
		s_cmpk_eq_u32 s4, 256
		s_cselect_b32 s5, 64, s5
		v_and_b32 v3, 63, v0
		v_add_lshl_u32 v3, s5, v3, 2
		v_lshlrev_b32 v1, 2, v0
		v_lshl_add_u32 v2, s2, 16, v0
		.rept 2
		s_cmpk_eq_u32 s4, 128
		s_cbranch_scc0 1f
		s_sleep 1  // wave 2 is late
	1:
		ds_write_b32 v1, v2
		s_waitcnt lgkmcnt(0)
		s_barrier
		ds_read_b32 v2, v3
		s_waitcnt lgkmcnt(0)
		s_barrier
		.endr
		s_mul_i32 s2, s2, 1280
		v_add_u32 v1, s2, v1
		global_store_dword v1, v2, s[0:1]
	done:`}
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(20 * 320)
		d := r.dispatch(r.load(k), data, 20, 320)
		d.GroupSize = 1280
		r.run(d)
		r.wantWords(data, func(i int) uint32 {
			from, worked := map[int]int{1: 4, 2: 1, 4: 2}[i%320/64]
			if !worked {
				return 0
			}
			return uint32(i/320<<16 + from*64 + i%64)
		})
	})
}

func TestWaveSpinsOnLDSForALaterWave(t *testing.T) {
	k := kernel{body: `
		v_mov_b32 v1, 0
		ds_write_b32 v1, v1
		s_waitcnt lgkmcnt(0)
		s_barrier
		v_readfirstlane_b32 s4, v0
		s_cmp_eq_u32 s4, 0
		s_cbranch_scc1 spin
		v_mov_b32 v2, 7
		ds_write_b32 v1, v2
	spin:
		ds_read_b32 v2, v1
		s_waitcnt lgkmcnt(0)
		v_cmp_eq_u32 vcc, 0, v2
		s_cbranch_vccnz spin
		global_store_dword v1, v2, s[0:1]`, directives: ".amdhsa_group_segment_fixed_size 4"}
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(1)
		r.run(r.dispatch(r.load(k), data, 1, 128))
		r.wantWords(data, all(7))
	})
}

// waits are ways to loop until the word at s[0:1] plus v1 is not 0, leaving it in v2.
var waits = map[string]string{
	"sleeping": waitLoop("s_sleep 1", "glc"),
	"polling":  waitLoop("", "glc"),
	"counting": waitLoop("s_add_u32 s20, s20, 1", "glc"),
	"lengthy":  waitLoop(".rept 500\ns_nop 0\n.endr", "glc"),
	"barrier":  waitLoop("s_barrier", "glc"),
	"unseen":   waitLoop("v_add_u32 v9, 1, v9", ""), // only its length gives it away
}

func waitLoop(extra, cache string) string {
	return fmt.Sprintf(`
	again:
		%s
		global_load_dword v2, v1, s[0:1] %s
		s_waitcnt vmcnt(0)
		v_cmp_eq_u32 vcc, 0, v2
		s_cbranch_vccnz again
	`, extra, cache)
}

// chain makes workgroup n wait for word n+1+step, and store one more in word n+1.
func chain(step int, wait string) kernel {
	return kernel{body: fmt.Sprintf(`
		s_lshl_b32 s2, s2, 2
		v_mov_b32 v3, s2
		v_add_u32 v1, %d, v3
		%s
		v_add_u32 v2, 1, v2
		global_store_dword v3, v2, s[0:1] offset:4 glc`, 4+4*step, wait)}
}

func TestWorkgroupWaitsForAHigherOne(t *testing.T) {
	for name, wait := range waits {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEngines(t, Config{Threads: 1}, func(r *rig) {
				data := r.words(4)
				data[3] = 1
				r.run(r.dispatch(r.load(chain(+1, wait)), data, 2, 64))
				r.wantPrefix(data, 0, 3, 2, 1)
			})
		})
	}
}

func TestPlainWaitsAreParkedAtOnce(t *testing.T) {
	var log workLog
	onEngines(t, Config{Threads: 1, Observer: &log}, func(r *rig) {
		limits := map[string]uint64{
			"sleeping": 50, "polling": 8 * 4 * wave.PollLimit, "lengthy": 8 * 504 * wave.PollLimit,
		}
		for wait, most := range limits {
			data := r.words(4)
			data[3] = 1
			r.run(r.dispatch(r.load(chain(+1, waits[wait])), data, 2, 64))
			if got := log.take()[0].WaveInstructions; got > most {
				r.Errorf("%s took %d instructions, want at most %d", wait, got, most)
			}
		}
	})
}

func TestLookBackScan(t *testing.T) {
	const groups = 300
	for _, size := range []int{64, 1024} { // 32 resident workgroups, and 2
		for _, wait := range []string{"sleeping", "polling"} {
			t.Run(fmt.Sprintf("%s/%d", wait, size), func(t *testing.T) {
				onEngines(t, Config{CUs: 1, Threads: 8}, func(r *rig) {
					data := r.words(1 + groups)
					data[0] = 1
					r.run(r.dispatch(r.load(chain(-1, waits[wait])), data, groups, size))
					r.wantWords(data, func(i int) uint32 { return uint32(i + 1) })
				})
			})
		}
	}
}

// arriveAndWait counts its waves in word 0, waits for word 1, and counts them in word 2.
func arriveAndWait(wait string) kernel {
	return kernel{body: `
		s_mov_b64 exec, 1
		v_mov_b32 v1, 4
		v_mov_b32 v3, 1
		global_atomic_add v1, v3, s[0:1] offset:-4
		` + wait + `
		global_atomic_add v1, v3, s[0:1] offset:4`}
}

func TestResidentCapacity(t *testing.T) {
	for name, c := range map[string]struct {
		waves, vgprs int
		lds          uint32
		resident     uint32 // workgroups, on two CUs
	}{
		"waves":     {waves: 3, resident: 2 * (32 / 3)},
		"registers": {waves: 2, vgprs: 168, resident: 2 * (4 * 3 / 2)},
		"LDS":       {waves: 1, lds: 20000, resident: 2 * 3},
	} {
		t.Run(name, func(t *testing.T) {
			onEngines(t, Config{CUs: 2, Threads: 3}, func(r *rig) {
				k := arriveAndWait(waits["sleeping"])
				k.vgprs = c.vgprs
				data := r.words(3)
				d := r.dispatch(r.load(k), data, 50, 64*c.waves)
				d.GroupSize = c.lds
				done := r.start(d)
				want := c.resident * uint32(c.waves)
				r.await(&data[0], want)
				time.Sleep(20 * time.Millisecond) // for any that should not start
				if got := atomic.LoadUint32(&data[0]); got != want {
					r.Errorf("%d waves are resident, want %d", got, want)
				}
				atomic.StoreUint32(&data[1], 1)
				testenv.Check(r, <-done)
				r.wantPrefix(data, uint32(50*c.waves), 1, uint32(50*c.waves))
			})
		})
	}
}

// Two workgroups store to one word each and load the other's, round after
// round. The GPU never lets both miss the other's store.
func TestStoreBuffering(t *testing.T) {
	const rounds = 1000
	k := kernel{body: fmt.Sprintf(`
		s_mov_b64 exec, 1
		s_lshl_b32 s2, s2, 2
		v_mov_b32 v4, s2  // a round has 32 bytes: two flags, two words, two results
		v_mov_b32 v3, 1
		s_movk_i32 s4, %d
	round:
		v_xor_b32 v1, 4, v4
		global_store_dword v4, v3, s[0:1] glc
		%s
		global_store_dword v4, v3, s[0:1] offset:8 glc
		s_waitcnt vmcnt(0)
		global_load_dword v2, v1, s[0:1] offset:8 glc
		s_waitcnt vmcnt(0)
		global_store_dword v4, v2, s[0:1] offset:16
		v_add_u32 v4, 32, v4
		s_sub_u32 s4, s4, 1
		s_cmp_lg_u32 s4, 0
		s_cbranch_scc1 round`, rounds, waits["polling"])}
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(8 * rounds)
		r.run(r.dispatch(r.load(k), data, 2, 64))
		for i := range rounds {
			if data[8*i+4] == 0 && data[8*i+5] == 0 {
				r.Fatalf("round %d: both loads passed the stores", i)
			}
		}
	})
}

// BenchmarkLookBack measures the worst case for parking: no workgroup can
// finish before the one below it.
func BenchmarkLookBack(b *testing.B) {
	const groups = 10_000
	for _, threads := range []int{1, 2, 8} {
		b.Run(fmt.Sprintf("threads=%d", threads), func(b *testing.B) {
			r := newRig(b, Config{Threads: threads})
			data := r.words(1 + groups)
			d := r.dispatch(r.load(chain(-1, waits["sleeping"])), data, groups, 64)
			for b.Loop() {
				clear(data)
				data[0] = 1
				r.run(d)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*groups), "ns/workgroup")
		})
	}
}
