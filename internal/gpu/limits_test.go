package gpu

import (
	"bytes"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// Each wave counts itself in, notes the most that it sees, sleeps so that others start, and counts itself out.
// Its mark must last in scratch meanwhile.
const crowding = `
	s_mov_b64 exec, 1
	v_mov_b32 v0, 0
	v_mov_b32 v1, 1
	v_mov_b32 v3, s2
	scratch_store_dword off, v3, off
	global_atomic_add v2, v0, v1, s[0:1] sc0
	v_add_u32 v2, 1, v2
	global_atomic_umax v0, v2, s[0:1] offset:4
	.rept 20
	s_sleep 1
	.endr
	global_atomic_sub v0, v1, s[0:1]
	scratch_load_dword v3, off, off
	v_cmpx_eq_u32 vcc, s2, v3
	global_atomic_add v0, v1, s[0:1] offset:8`

func TestLittleScratchLowersOccupancy(t *testing.T) {
	const groups = 200
	k := kernel{body: crowding, directives: ".amdhsa_enable_private_segment 1\n.amdhsa_private_segment_fixed_size 4"}
	onEngines(t, Config{GPU: target.GFX942, Threads: 4}, func(r *rig) {
		for _, room := range []uint64{1, 3, groups} {
			data := r.words(3)
			d := r.dispatch(r.load(k), data, groups, 64)
			d.Scratch = scratchFor(room)
			r.run(d)
			if uint64(data[1]) > room || room == groups && data[1] <= 3 || data[2] != groups {
				r.Errorf("with room for %d workgroups, %d ran at once and %d kept their scratch", room, data[1], data[2])
			}
		}
	})
}

func TestScratchSlotsPastTheLentScratchAreDistinct(t *testing.T) {
	l := launch{scratch: make([]byte, 5000), needs: needs{waves: 2, scratch: 1024}}
	for _, reading := range []bool{false, true} {
		for _, scratchSlot := range []byte{4, 0, 2, 1, 3} {
			scratch, err := l.scratchAt(int(scratchSlot))
			mark := bytes.Repeat([]byte{scratchSlot + 1}, 2048)
			if err != nil || reading && !bytes.HasPrefix(scratch, mark) {
				t.Fatalf("scratchSlot %d lost its mark: %v", scratchSlot, err)
			}
			copy(scratch, mark)
		}
	}
}

func TestTimeoutSaysWhereWavesStand(t *testing.T) {
	// In workgroup 1 the first wave loops, and the others wait for it. Workgroup 0 ends.
	k := kernel{body: `
		s_cmp_eq_u32 s2, 0
		s_cbranch_scc1 end
		v_readfirstlane_b32 s4, v0
		s_cmp_eq_u32 s4, 0
	stuck:
		s_cbranch_scc1 stuck
		s_barrier
		s_nop 7
	end:`}
	onEngines(t, Config{Timeout: 300 * time.Millisecond}, func(r *rig) {
		err := r.try(r.dispatch(r.load(k), r.words(1), 2, 256))
		for _, want := range []string{
			"kernel probe(int*) passed the time limit of 300ms, with 1 of its 2 workgroups finished\n" +
				"  3 waves at the barrier before s_nop 7\n",
			"1 wave at s_cbranch_scc1", "probe(int*)+0x10,", "workgroup (1, 0, 0), wave 0",
		} {
			if !errors.Is(err, ErrTimeout) || !strings.Contains(err.Error(), want) {
				r.Fatalf("%v\nlacks %q", err, want)
			}
		}
	})
}

func TestOnlyALongDispatchReportsProgress(t *testing.T) {
	var last atomic.Pointer[Progress]
	reports := make(chan Progress, 100)
	r := newRig(t, Config{Progress: func(p Progress) { last.Store(&p); reports <- p }})
	r.run(r.dispatch(r.load(kernel{}), r.words(1), 1000, 64))
	if len(reports) > 0 {
		t.Fatal("a short dispatch reported")
	}
	lastSticks := r.load(kernel{body: "s_cmp_ge_u32 s2, 3\nstuck: s_cbranch_scc1 stuck"})
	result := r.start(r.dispatch(lastSticks, r.words(1), 4, 64))
	first := <-reports
	r.device.Close()
	<-result
	if first.Finished != 3 || first.Groups != 4 || first.Ended || !last.Load().Ended {
		t.Errorf("the first report is %+v, and the last %+v", first, last.Load())
	}
}
