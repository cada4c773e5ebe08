package wavetank_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/testenv"
)

func build(t *testing.T, name, text string, options ...string) []byte {
	t.Helper()
	testenv.ROCm(t) // for its device libraries
	config := compile.Config{GPU: "gfx942", Compiler: testenv.Tool(t, "clang-22"), Options: options}
	return testenv.Must(compile.Build(t.Context(), config, compile.Source{Name: name, Text: []byte(text)}))
}

func kernelOf(d *wavetank.Device, object []byte, name string) *wavetank.Kernel {
	return testenv.Must(testenv.Must(d.Load(object)).Kernel(name))
}

func TestFindingsReachGo(t *testing.T) {
	d := testenv.Must(wavetank.Open(wavetank.Config{GPU: "gfx942", Check: "all,leak"}))
	const source = "kernel void fill(global int *x) {\n x[__builtin_amdgcn_workitem_id_x()] += 1; }"
	object := build(t, "fill.cl", source, "-g", "-nogpulib")
	x := testenv.Must(wavetank.Alloc[int32](d, 63))
	testenv.Check(t, kernelOf(d, object, "fill").Launch(t.Context(), wavetank.Cover(64, 64), x))
	found := d.Findings()
	if len(found) != 1 || found[0].Kind != "out-of-bounds" || found[0].Line != 2 || found[0].Count != 2 {
		t.Errorf("got %v", found)
	}
	all, _ := errors.AsType[*wavetank.FindingsError](d.Close())
	if all == nil || len(all.Findings) != 2 {
		t.Fatalf("got %v", all)
	}
	if leak := all.Findings[1]; leak.Kind != "leak" || !strings.HasSuffix(leak.File, "check_test.go") {
		t.Errorf("got %v", all)
	}
}

// tiled is a product of 64 by 64 blocks, with nothing in it that a launch might skip.
const tiled = `
#define BARRIER \
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"); \
	__builtin_amdgcn_s_barrier(); \
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")
kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void tiled(int n, global const float *a, global const float *b, global float *c) {
	local float tileA[16][64], tileB[16][64];
	int id = __builtin_amdgcn_workitem_id_x();
	int lane = id % 32, side = id / 32 % 2, down = id / 128 * 32, across = id / 64 % 2 * 32;
	float16 sums = 0;
	for (int start = 0; start < n; start += 16) {
		for (int i = 0; i < 4; i++) {
			tileA[id % 16][id / 16 + 16 * i] = a[(id / 16 + 16 * i) * n + start + id % 16];
			tileB[id / 64 + 4 * i][id % 64] = b[(start + id / 64 + 4 * i) * 64 + id % 64];
		}
		BARRIER;
		for (int k = 0; k < 16; k += 2)
			sums = __builtin_amdgcn_mfma_f32_32x32x2f32(
				tileA[k + side][down + lane], tileB[k + side][across + lane], sums, 0, 0, 0);
		BARRIER;
	}
	for (int e = 0; e < 16; e++) c[(down + e / 4 * 8 + side * 4 + e % 4) * 64 + across + lane] = sums[e];
}`

func TestEachWaitAndBarrierOfAGEMMIsMissed(t *testing.T) {
	compiled := testenv.Run(t, []byte(tiled), "clang-22", "-xcl", "-", "-S", "-o", "-",
		"-O3", "-nogpulib", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942")
	assembly := strings.Split(string(compiled), "\n")
	findings := func(lines []string) []wavetank.Finding {
		d := testenv.Must(wavetank.Open(wavetank.Config{GPU: "gfx942", Check: "all", Strict: true}))
		defer d.Close() //nolint:errcheck // it returns the findings
		matrix := func() wavetank.Arg { return testenv.Must(wavetank.Alloc[float32](d, 64*64)) }
		k := kernelOf(d, build(t, "tiled.s", strings.Join(lines, "\n")), "tiled")
		n := wavetank.Value[int32](64)
		testenv.Check(t, k.Launch(t.Context(), wavetank.Cover(256, 256), n, matrix(), matrix(), matrix()))
		return d.Findings()
	}
	if found := findings(assembly); found != nil {
		t.Fatalf("with nothing deleted, got %v", found)
	}
	deleted, kinds := 0, map[string]string{"s_waitcnt": "missing-wait", "s_barrier": "race"}
	for i, line := range assembly[:slices.Index(assembly, "\ts_endpgm")] { // a copy that nothing calls follows
		want := kinds[append(strings.Fields(line), "")[0]]
		if want == "" {
			continue
		}
		found := findings(slices.Delete(slices.Clone(assembly), i, i+1))
		deleted++
		isCertain := func(f wavetank.Finding) bool { return f.Kind == want && !strings.HasPrefix(f.String(), "possible") }
		if !slices.ContainsFunc(found, isCertain) {
			t.Errorf("without the last of\n%s\ngot %v", strings.Join(assembly[max(i-5, 0):i+1], "\n"), found)
			continue
		}
		// The wait that is advised must be the one that LLVM chose.
		advice := regexp.MustCompile(`\w+cnt\(\d+\)`).FindString(found[0].String())
		if want == "missing-wait" && !strings.Contains(line, advice) {
			t.Errorf("for %s, got %v", line, found[0])
		}
	}
	if deleted < 10 {
		t.Errorf("there were only %d to delete", deleted)
	}
}

func TestShuffleVariesTheOrderAndRepeats(t *testing.T) {
	object := build(t, "arrive.cl", `kernel void arrive(global int *log) {
		int id = __builtin_amdgcn_workitem_id_x();
		if (id % 64 == 0)
			log[1 + __atomic_fetch_add(log, 1, __ATOMIC_RELAXED)] = 4 * __builtin_amdgcn_workgroup_id_x() + id / 64;
	}`, "-nogpulib")
	const waves = 400
	order := func(seed uint64) []int32 {
		d := testenv.Must(wavetank.Open(wavetank.Config{GPU: "gfx942", CUs: 4, Shuffle: seed}))
		defer d.Close() //nolint:errcheck // nothing is left to save
		log := testenv.Must(wavetank.Alloc[int32](d, 1+waves))
		testenv.Check(t, kernelOf(d, object, "arrive").Launch(t.Context(), wavetank.Cover(64*waves, 256), log))
		return testenv.Must(log.Read())[1:]
	}
	first := order(1)
	if !slices.Equal(first, order(1)) || slices.Equal(first, order(2)) {
		t.Error("the seed does not decide the order")
	}
	var groups, ofTheFirst []int32
	for _, wave := range first {
		groups = append(groups, wave/4)
		if wave < 8 {
			ofTheFirst = append(ofTheFirst, wave%4)
		}
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(first))))
	if distinct != waves || slices.IsSorted(groups) || fmt.Sprint(ofTheFirst) == "[0 1 2 3 0 1 2 3]" {
		t.Errorf("the waves came in the order %v", first)
	}
}
