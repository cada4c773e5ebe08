package settings

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine"
	"github.com/wavetank/wavetank/internal/engine/lift"
	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/internal/tool/finding"
)

func fromOne(variable, text string) (Settings, error) {
	return FromEnv(func(name string) string { return map[string]string{variable: text}[name] })
}

func TestSpellings(t *testing.T) {
	for _, test := range []struct {
		variable string
		want     Settings
		texts    []string
	}{
		{"WAVETANK_GPU", Settings{GPU: target.GFX942}, []string{
			"gfx942", "GFX942", "mi300x", "MI-300X", "MI 300 X", "AMD Instinct MI300X",
			`"gfx942"`, "gfx942\r", "\ufeffgfx942", "gfx942:sramecc+",
		}},
		{"WAVETANK_GPU", Settings{GPU: target.GFX90A}, []string{"Instinct MI250X"}},
		{"WAVETANK_GPU", Settings{GPU: target.GFX90A.WithXNACK(target.XNACKOff)}, []string{"gfx90a:sramecc+:xnack-"}},
		{"WAVETANK_GPU", Settings{GPU: target.GFX90A.WithXNACK(target.XNACKOn)}, []string{"gfx90a:xnack+", "MI210:XNACK+"}},
		{"WAVETANK_GPU", Settings{}, []string{"", " ", `""`}},
		{"WAVETANK_CUS", Settings{CUs: 8}, []string{"8", " 8 ", "08", "+8", "'8'"}},
		{"WAVETANK_THREADS", Settings{Threads: 1024}, []string{"1024"}},
		{"WAVETANK_MEMORY", Settings{Memory: 1_610_612_736}, []string{
			"1.5G", "1.5g", "1.5GB", "1.5 GiB", "1.5Gi", "1.50\u00a0gb", "1.5 GByte",
			"1536M", "1572864k", "1610612736", "1610612736 bytes", "“1.5G”",
		}},
		{"WAVETANK_MEMORY", Settings{Memory: 1 << 39}, []string{".5T"}},
		{"WAVETANK_ENGINE", Settings{Engine: engine.AVX512}, []string{"avx512", "AVX-512", "avx_512", "AVX 512", "AVX–512"}},
		{"WAVETANK_ENGINE", Settings{Engine: engine.Interp}, []string{"interp", "Interpreter"}},
		{"WAVETANK_MFMA", Settings{MFMA: lift.FastMFMA}, []string{"fast", "Fast "}},
		{"WAVETANK_MFMA", Settings{}, []string{"exact", ""}},
		{"WAVETANK_TIMEOUT", Settings{Timeout: 90 * time.Second},
			[]string{"90", "90s", "1.5m", "1m30s", "90 seconds", "1.5 Min", "90000ms"}},
		{"WAVETANK_TIMEOUT", Settings{}, []string{"0"}},
		{"WAVETANK_SCRATCH_POOL", Settings{ScratchPool: OptionalSize{Given: true}}, []string{"0", "0M"}},
		{"WAVETANK_INJECT", Settings{Inject: Injection{3, gpu.Running}},
			[]string{"revoke:3", "Revoke: 3", "revoke:3:running"}},
		{"WAVETANK_INJECT", Settings{Inject: Injection{1, gpu.Setup}}, []string{"revoke:1:setup"}},
		{"WAVETANK_PERF_MAP", Settings{PerfMap: true}, []string{"1", "true", "On"}},
		{"WAVETANK_PERF_MAP", Settings{}, []string{"0", "no", ""}},
		{"WAVETANK_STATS", Settings{Stats: "my 'stats'"}, []string{"my 'stats'"}},
	} {
		for _, text := range test.texts {
			if got, err := fromOne(test.variable, text); got != test.want || err != nil {
				t.Errorf("%s=%q gives %+v, %v; want %+v", test.variable, text, got, err, test.want)
			}
		}
	}
}

func TestMistakesAreExplained(t *testing.T) {
	for _, test := range []struct{ variable, text, reason string }{
		{"WAVETANK_GPU", "RTX 4090", `unknown GPU "RTX 4090": choose gfx90a (MI210`},
		{"WAVETANK_GPU", "gfx1100:xnack+", "the device is gfx1100"},
		{"WAVETANK_GPU", "gfx90a:xnack", "the device is gfx90a:sramecc+:xnack-"},
		{"WAVETANK_GPU", "gfx90a,gfx942", "unknown GPU"},
		{"WAVETANK_CUS", "0", "from 1 to 1024"},
		{"WAVETANK_CUS", "1.5", "whole number"},
		{"WAVETANK_THREADS", "1025", "from 1 to 1024"},
		{"WAVETANK_MEMORY", "8", "with its unit, from 1 MiB to 16 TiB"},
		{"WAVETANK_MEMORY", "17T", "out of range"},
		{"WAVETANK_MEMORY", "1,500M", "a comma can mean two things"},
		{"WAVETANK_MEMORY", "-1G", "not a size"},
		{"WAVETANK_MEMORY", "1e9", "not a size"},
		{"WAVETANK_MEMORY", "16777217T", "too large"},
		{"WAVETANK_ENGINE", "neon", "choose auto, avx512, avx2 or interp"},
		{"WAVETANK_MFMA", "1", "choose exact or fast"},
		{"WAVETANK_GPUS", "65", "from 1 to 64"},
		{"WAVETANK_TIMEOUT", "-1s", "not a duration"},
		{"WAVETANK_TIMEOUT", "1,5", "not a duration"},
		{"WAVETANK_INJECT", "revoke:0", "N from 1"},
		{"WAVETANK_INJECT", "revoke:1:later", ":queued"},
		{"WAVETANK_PERF_MAP", "map.txt", "neither true nor false"},
		{"WAVETANK_STATS", "-", "/dev/stderr"},
	} {
		_, err := fromOne(test.variable, test.text)
		if err == nil || !strings.HasPrefix(err.Error(), test.variable+": ") || !strings.Contains(err.Error(), test.reason) {
			t.Errorf("%s=%q gives %v, want an error with %q", test.variable, test.text, err, test.reason)
		}
	}
}

// This is how settings travel from the command to the library.
func TestSettingsSurviveTheirVariables(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	gpus, engines := append(target.All(), nil), append(engine.Kinds(), engine.Auto)
	for range 1000 {
		want := Settings{
			GPU:         gpus[random.IntN(len(gpus))],
			CUs:         random.IntN(MaxCUs + 1),
			Memory:      MinMemory + Size(random.Uint64N(uint64(MaxMemory-MinMemory)))&^(1<<random.IntN(44)-1),
			Threads:     random.IntN(MaxThreads + 1),
			Engine:      engines[random.IntN(len(engines))],
			MFMA:        lift.MFMA(random.IntN(2)),
			Stats:       " a file ",
			GPUs:        random.IntN(MaxGPUs + 1),
			Timeout:     time.Duration(random.Int64N(1 << random.IntN(50))),
			ScratchPool: OptionalSize{Size(random.IntN(3)) * MiB, true},
			Inject:      Injection{1 + random.Uint64N(9), gpu.Stage(random.IntN(3))},
			PerfMap:     random.IntN(2) == 0,
			Shuffle:     Seed(random.IntN(3)),
			Check:       finding.Kinds(random.IntN(64)),
		}
		env := map[string]string{}
		for _, o := range Options() {
			env[o.Variable()] = o.Get(&want)
		}
		if got, err := FromEnv(func(name string) string { return env[name] }); got != want || err != nil {
			t.Fatalf("%v gives %+v, %v; want %+v", env, got, err, want)
		}
	}
}

func TestWithDefaults(t *testing.T) {
	given := Settings{GPU: target.GFX942, GPUs: 2, CUs: 3, Memory: 1 * TiB, Threads: 5, Engine: engine.Interp}
	if got := given.WithDefaults(); got != given {
		t.Errorf("got %+v, want %+v unchanged", got, given)
	}
	got := Settings{}.WithDefaults()
	if got.GPU != target.GFX90A || got.CUs != 104 || got.Threads < 1 || got.Memory < MinMemory || got.Memory > 64*GiB {
		t.Errorf("the defaults are %+v", got)
	}
	if got := (Settings{GPU: target.GFX942}).WithDefaults(); got.CUs != 304 {
		t.Errorf("an MI300X has 304 compute units, not %d", got.CUs)
	}
}

func TestHSAsVariableTurnsXNACKOnUnlessTheNameDecides(t *testing.T) {
	program := testenv.Must(os.Executable())
	for name, want := range map[string]string{
		"": "gfx90a:xnack+", "gfx942": "gfx942:xnack+", "gfx942:xnack-": "gfx942:xnack-", "gfx1100": "gfx1100",
	} {
		getenv := func(variable string) string {
			return map[string]string{"WAVETANK_GPU": name, "HSA_XNACK": "1"}[variable]
		}
		choice := testenv.Must(testenv.Must(FromEnv(getenv)).ChooseGPU(getenv, program))
		if got := choice.GPU.Spelling(); got != want {
			t.Errorf("%q gives %s, want %s", name, got, want)
		}
	}
}
