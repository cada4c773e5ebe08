package gpu

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/vm"
)

// counting adds one to word 1 from each wave, as often as word 0 says.
var counting = kernel{body: `
	s_load_dword s4, s[0:1], 0
	s_mov_b64 exec, 1
	v_mov_b32 v1, 1
	s_waitcnt lgkmcnt(0)
again:
	v_mov_b32 v0, 4
	global_atomic_add v0, v1, s[0:1]
	s_sleep 0
	s_sub_u32 s4, s4, 1
	s_cmp_lg_u32 s4, 0
	s_cbranch_scc1 again`}

func at(stage Stage, f func()) func(Stage) {
	once := sync.OnceFunc(f)
	return func(reached Stage) {
		if reached == stage {
			once()
		}
	}
}

func TestRevocationBeforeAnyWaveIsCommitted(t *testing.T) {
	preloading := kernel{
		body:       "s_endpgm\n.p2align 8\nv_mov_b32 v1, s2\nv_mov_b32 v0, 4\nglobal_store_dword v0, v1, s[0:1]",
		directives: ".amdhsa_user_sgpr_kernarg_preload_length 1",
	}
	onEngines(t, Config{GPU: target.GFX942}, func(r *rig) {
		for _, stage := range []Stage{Queued, Setup} {
			for _, k := range []kernel{counting, preloading} {
				data := r.words(2)
				d := r.dispatch(r.load(k), data, 1, 64)
				data[0], d.Reached = 5, at(stage, func() { testenv.Check(r, r.spaces.Invalidate(r.space)) })
				r.run(d)
				r.wantWords(data, all(5))

				d.Reached = at(stage, func() { testenv.Check(r, r.spaces.Unregister(r.space)) })
				if err := r.try(d); !errors.Is(err, ErrRevoked) {
					r.Errorf("with no fresh access at stage %d: %v", stage, err)
				}
				r.space = r.spaces.Register(r.root)
			}
		}
	})
}

// Each kernel first does an access that succeeds, and is revoked at its message.
func TestRevocationUnderARunningWave(t *testing.T) {
	const private = ".amdhsa_enable_private_segment 1\n.amdhsa_private_segment_fixed_size 4"
	onEngines(t, Config{GPU: target.GFX942}, func(r *rig) {
		for access, survives := range map[string]bool{
			"s_nop 0":                            true,
			"ds_write_b32 v0, v0":                true,
			"global_store_dword v0, v0, s[0:1]":  false,
			"global_atomic_or v0, v0, s[0:1]":    false,
			"global_load_dword v1, v0, s[0:1]":   false, // and nothing awaits it
			"s_load_dword s8, s[0:1], 0":         false,
			"scratch_store_dword off, v0, off":   false,
			"scratch_load_dword v1, off, off nt": false,
		} {
			body := fmt.Sprintf(`
				v_mov_b32 v0, 0
				s_mov_b32 s9, 0
			again:
				%s
				s_add_u32 s9, s9, 1
				s_sendmsg sendmsg(MSG_INTERRUPT)
				s_cmp_lt_u32 s9, 3
				s_cbranch_scc1 again`, access)
			data := r.words(1)
			d := r.dispatch(r.load(kernel{body: body, directives: private}), data, 1, 64)
			d.Interrupt = func(uint32) { testenv.Check(r, r.spaces.Invalidate(r.space)); data[0] = 77 }
			err := r.try(d)
			_, fault := errors.AsType[*FaultError](err)
			if survives != (err == nil) || !survives && (!fault || !errors.Is(err, ErrRevoked)) || data[0] != 77 {
				r.Errorf("%s: left %d, with error %v", access, data[0], err)
			}

			// Without fresh access, not even a fetch can go on.
			d.Interrupt = func(uint32) { testenv.Check(r, r.spaces.Unregister(r.space)) }
			if err := r.try(d); !errors.Is(err, ErrRevoked) {
				r.Errorf("%s after unregistration: %v", access, err)
			}
			r.space = r.spaces.Register(r.root)
		}
	})
}

func TestAdmittedWavesStayOnAReplacedRoot(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		data, next, retired := r.words(2), vm.NewRoot(), false
		defer next.Close()
		d := r.dispatch(r.load(counting), data, 3, 64)
		data[0], d.Reached = 10, at(Running, func() {
			testenv.Check(r, r.spaces.Replace(r.space, next))
			r.root.Retire(func() { retired = true })
			if retired {
				r.Error("the root was retired under the dispatch")
			}
		})
		r.run(d)
		if data[1] != 30 || !retired {
			r.Errorf("counted %d; retired: %v", data[1], retired)
		}
		if err := r.try(d); !errors.Is(err, ErrKernel) {
			r.Errorf("the next dispatch still saw the old root: %v", err)
		}
	})
}

// The race detector sees neither generated code nor device memory, so a canary watches those.
func TestRevocationStress(t *testing.T) {
	const rounds, groups, canary = 10_000, 3, 0xcafe0000
	onEngines(t, Config{}, func(r *rig) {
		random, code, outcomes := rand.New(rand.NewPCG(1, 2)), r.load(counting), map[bool]int{}
		revokers := []func(){
			func() { testenv.Check(r, r.spaces.Invalidate(r.space)) },
			func() { testenv.Check(r, r.spaces.Unregister(r.space)) },
			r.spaces.Reset,
		}
		data := r.words(2)
		for round := range rounds {
			steps := 1 + random.Uint32N(20)
			revoke, after := revokers[random.IntN(len(revokers))], random.Uint32N(2*groups*steps)
			var revoker sync.WaitGroup
			var ended atomic.Bool
			var counted uint32
			d := r.dispatch(code, data, groups, 64)
			data[0], data[1], d.Reached = steps, 0, at(Running, func() {
				started := make(chan struct{})
				revoker.Go(func() {
					close(started)
					for atomic.LoadUint32(&data[1]) < after && !ended.Load() {
						runtime.Gosched()
					}
					revoke()
					counted = atomic.SwapUint32(&data[1], canary)
				})
				<-started
			})
			err := r.try(d)
			ended.Store(true)
			revoker.Wait()
			if data[1] != canary || err == nil && counted != groups*steps || err != nil && !errors.Is(err, ErrRevoked) {
				r.Fatalf("round %d: counted %d of %d, then left %#x, with error %v", round, counted, groups*steps, data[1], err)
			}
			outcomes[err == nil]++
			r.spaces.Reset()
			r.space = r.spaces.Register(r.root)
		}
		if outcomes[true] == 0 || outcomes[false] == 0 {
			r.Errorf("the rounds all ended alike: %v", outcomes)
		}
	})
}

func TestADispatchTakesTheRegistrysLockOnce(t *testing.T) {
	onEngines(t, Config{}, func(r *rig) {
		data := r.words(2)
		d, before := r.dispatch(r.load(counting), data, 500, 128), r.spaces.Lockings()
		data[0] = 4
		r.run(d)
		if r.spaces.Lockings() != before+1 || data[1] != 4000 {
			r.Errorf("%d accesses took the lock %d times", data[1], r.spaces.Lockings()-before)
		}
	})
}

func BenchmarkRegistryLocks(b *testing.B) {
	const waves = 4096
	r := newRig(b, Config{})
	data := r.words(2)
	d, before := r.dispatch(r.load(counting), data, waves, 64), r.spaces.Lockings()
	data[0] = 1
	for b.Loop() {
		r.run(d)
	}
	b.ReportMetric(waves, "waves/op")
	b.ReportMetric(float64(r.spaces.Lockings()-before)/float64(b.N), "locks/op")
}
