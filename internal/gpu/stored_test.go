package gpu

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/testenv"
)

// scaling gives each work-item its index times a constant, which it reads from its own code, plus a term that a
// function three pages further on adds.
func scaling(term int) kernel {
	return kernel{body: fmt.Sprintf(`
	s_getpc_b64 s[4:5]
here:
	s_mov_b32 s6, factor - here
	s_load_dword s6, s[4:5], s6
	s_add_u32 s4, s4, function - here
	s_addc_u32 s5, s5, 0
	v_lshl_add_u32 v0, s2, 6, v0
	s_waitcnt lgkmcnt(0)
	v_mul_lo_u32 v1, v0, s6
	s_swappc_b64 s[30:31], s[4:5]
	v_lshlrev_b32 v0, 2, v0
	global_store_dword v0, v1, s[0:1]
	s_endpgm
factor:
	.long 7
	.fill 3072, 4, 0
function:
	v_add_u32 v1, %d, v1
	s_setpc_b64 s[30:31]`, term)}
}

// scalingInstructions is how many each of its waves runs.
const scalingInstructions = 14

// workObserver adds up all that a device does.
type workObserver struct {
	mu       sync.Mutex
	work     Counts
	executed uint64
}

func (o *workObserver) Dispatched(_ *codeobj.Kernel, work Counts) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.work.Add(work)
}

func (o *workObserver) Executed(_ ir.Label, times uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.executed += times
}

// scale runs that kernel, and checks its results.
func (r *rig) scale(code *Code, term, groups int) {
	r.Helper()
	data := r.words(64 * groups)
	r.run(r.dispatch(code, data, groups, 64))
	for i, x := range data {
		if want := uint32(7*i + term); x != want {
			r.Fatalf("item %d is %d, want %d", i, x, want)
		}
	}
}

// hotGroups is enough for the kernel to become a region.
const hotGroups = 40_000

// scaleOnce does that on a device of its own, and returns the work. Each device has the code at another address.
func scaleOnce(t *testing.T, config Config, term int) Counts {
	t.Helper()
	var o workObserver
	config.Observer, config.Threads = &o, 1
	r := newRig(t, config)
	r.load(counting)
	r.scale(r.load(scaling(term)), term, hotGroups)
	r.device.Close()
	if o.executed != hotGroups*scalingInstructions {
		t.Errorf("%d instructions were counted", o.executed)
	}
	return o.work
}

// onTranslators runs a test on each engine that translates, with an empty cache.
func onTranslators(t *testing.T, test func(t *testing.T, config Config)) {
	for _, kind := range engine.Available() {
		if kind != engine.Interp {
			t.Run(kind.String(), func(t *testing.T) { test(t, Config{Engine: kind, Cache: privateDir(t)}) })
		}
	}
}

func privateDir(t *testing.T) string {
	dir := t.TempDir()
	testenv.Check(t, os.Chmod(dir, 0o700))
	return dir
}

func entriesOf(config Config) []string {
	return testenv.Must(filepath.Glob(filepath.Join(config.Cache, "translations", "*")))
}

func TestAStoredKernelRunsAtAnotherAddressWithoutTranslating(t *testing.T) {
	onTranslators(t, func(t *testing.T, config Config) {
		if first := scaleOnce(t, config, 5); first.TranslatedInstructions < 2*scalingInstructions {
			t.Fatalf("the kernel did not become a region: %+v", first)
		}
		second := scaleOnce(t, config, 5)
		if second.TranslatedInstructions != 0 || second.NativeWaveInstructions != second.WaveInstructions {
			t.Errorf("the second run did %+v", second)
		}
	})
}

func TestAStoredRegionIsCompiledAgainForAWayThatItLacks(t *testing.T) {
	twoWays := kernel{body: `
	s_load_dword s4, s[0:1], 0
	s_waitcnt lgkmcnt(0)
	s_cmp_eq_u32 s4, 0
	s_cbranch_scc1 done
	s_mov_b32 s5, 20
again:
	s_sub_u32 s5, s5, 1
	s_cmp_lg_u32 s5, 0
	s_cbranch_scc1 again
done:
	s_nop 0`}
	type step struct{ way, groups int }
	onTranslators(t, func(t *testing.T, config Config) {
		translatedBy := func(steps ...step) uint64 {
			var o workObserver
			config.Observer, config.Threads = &o, 1
			r := newRig(t, config)
			code, data := r.load(twoWays), r.words(1)
			for _, s := range steps {
				data[0] = uint32(s.way)
				r.run(r.dispatch(code, data, s.groups, 64))
			}
			r.device.Close()
			return o.work.TranslatedInstructions
		}
		translatedBy(step{0, 2 * hotGroups}, step{1, 30}) // which leaves blocks for both ways, and a region for one
		second, third := translatedBy(step{1, hotGroups}), translatedBy(step{1, hotGroups})
		if second == 0 || third != 0 {
			t.Errorf("later runs translated %d and %d instructions", second, third)
		}
	})
}

func TestAChangeBeyondTheFirstPageIsNoticed(t *testing.T) {
	onTranslators(t, func(t *testing.T, config Config) {
		scaleOnce(t, config, 5)
		scaleOnce(t, config, 6)
		if entries := entriesOf(config); len(entries) != 1 {
			t.Errorf("the two kernels should have one key, but there are %q", entries)
		}
	})
}

func TestAnEntryThatCannotBeTrustedOnlyCostsATranslation(t *testing.T) {
	rewrite := func(change func(data []byte) []byte) func(entry string) error {
		return func(entry string) error { return os.WriteFile(entry, change(testenv.Must(os.ReadFile(entry))), 0o600) }
	}
	spoilers := map[string]func(entry string) error{
		"cut short":       rewrite(func(data []byte) []byte { return data[:len(data)/2] }),
		"one bit flipped": rewrite(func(data []byte) []byte { data[len(data)/2] ^= 1; return data }),
		"another version": rewrite(func(data []byte) []byte { data[len("wavetank translations ")]++; return data }),
		"shared file":     func(entry string) error { return os.Chmod(entry, 0o620) },
		"shared folder":   func(entry string) error { return os.Chmod(filepath.Dir(entry), 0o707) },
		"shared parent":   func(entry string) error { return os.Chmod(filepath.Dir(filepath.Dir(entry)), 0o770) },
	}
	if os.Geteuid() == 0 {
		spoilers["another's file"] = func(entry string) error { return os.Chown(entry, 1, -1) }
		spoilers["another's folder"] = func(entry string) error { return os.Chown(filepath.Dir(entry), 1, -1) }
	}
	onTranslators(t, func(t *testing.T, config Config) {
		for _, name := range slices.Sorted(maps.Keys(spoilers)) {
			config.Cache = privateDir(t)
			scaleOnce(t, config, 5)
			testenv.Check(t, spoilers[name](entriesOf(config)[0]))
			if work := scaleOnce(t, config, 5); work.TranslatedInstructions == 0 {
				t.Errorf("%s: the entry was used", name)
			}
		}
	})
}

func TestNothingIsWrittenToASharedFolder(t *testing.T) {
	onTranslators(t, func(t *testing.T, config Config) {
		testenv.Check(t, os.Chmod(config.Cache, 0o777))
		scaleOnce(t, config, 5)
		if entries := entriesOf(config); len(entries) > 0 {
			t.Errorf("wrote %q", entries)
		}
	})
}

func TestDevicesShareACacheAtOnce(t *testing.T) {
	onTranslators(t, func(t *testing.T, config Config) {
		for i := range 6 {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				for range 3 {
					scaleOnce(t, config, i%2)
				}
			})
		}
	})
}

func TestProgramsOverTheLimitAreDroppedAndComeBack(t *testing.T) {
	onTranslators(t, func(t *testing.T, config Config) {
		const kernels, groups, limit = 40, 100, 200 << 10
		var o workObserver
		config.Observer = &o
		r := newRig(t, config)
		r.device.maxProgramBytes = limit
		var codes []*Code
		for range kernels {
			codes = append(codes, r.load(scaling(5)))
		}
		for _, code := range slices.Concat(codes, codes) {
			r.scale(code, 5, groups)
		}
		table := &r.device.programs
		table.mu.Lock()
		if len(table.all) > kernels/4 || table.bytes > limit {
			t.Errorf("%d programs of %d bytes are kept", len(table.all), table.bytes)
		}
		table.mu.Unlock()
		r.device.Close()
		if want := uint64(2 * kernels * groups * scalingInstructions); o.executed != want {
			t.Errorf("%d instructions were counted, want %d", o.executed, want)
		}
	})
}

func TestAKernelOfFewWavesIsNotTranslated(t *testing.T) {
	onTranslators(t, func(t *testing.T, config Config) {
		var o workObserver
		config.Observer, config.Threads = &o, 1
		r := newRig(t, config)
		code := r.load(scaling(5))
		r.scale(code, 5, 4)
		if o.work.TranslatedInstructions != 0 {
			t.Errorf("four waves did %+v", o.work)
		}
		for range 10 {
			r.scale(code, 5, 4)
		}
		if o.work.NativeWaveInstructions == 0 {
			t.Errorf("forty more did %+v", o.work)
		}
	})
}

func TestAnIdleThreadTranslatesForALoneWave(t *testing.T) {
	onTranslators(t, func(t *testing.T, config Config) {
		var o workObserver
		config.Observer = &o
		r := newRig(t, config)
		data := r.words(2)
		data[0] = 20_000
		d := r.dispatch(r.load(counting), data, 1, 64)
		for o.work.NativeWaveInstructions == 0 && data[1] < 100*data[0] {
			r.run(d)
		}
		// The runner translates only what it reaches while the other thread is busy.
		const loop = 6
		if o.work.NativeWaveInstructions == 0 || o.work.TranslatedInstructions >= loop {
			t.Errorf("did %+v", o.work)
		}
	})
}
