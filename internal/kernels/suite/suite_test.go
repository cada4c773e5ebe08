package suite

import (
	"maps"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/kernels/suite/spec"
	"github.com/wavetank/wavetank/internal/kernels/suite/trial"
	"github.com/wavetank/wavetank/internal/testenv"
)

func newRunner(t testing.TB, gpu *target.GPU) Runner {
	d := testenv.Must(wavetank.Open(wavetank.Config{GPU: gpu.Name}))
	pool := &hostmem.Pool{Budget: hostmem.Available}
	r := Runner{Rig: trial.Rig{Device: d, Library: blas.New(d, blas.Config{}), Pool: pool}}
	t.Cleanup(func() { r.Pool.Empty(); _ = d.Close() })
	return r
}

func passAll(t testing.TB, cases []*spec.Case, s Selection, gpu *target.GPU) {
	r := newRunner(t, gpu)
	for _, test := range testenv.Must(s.Apply(cases, gpu)) {
		if result := r.Run(t.Context(), test); result.Outcome != Passed && !test.Foreign {
			t.Errorf("%v: %s: %s", gpu, test.Name, result.Reason)
		}
	}
}

func ownCases() []*spec.Case {
	return testenv.Must(spec.Read("../../../examples/gemm.yaml")).Cases
}

func TestOwnCases(t *testing.T) {
	testenv.Tool(t, "clang-22")
	for _, gpu := range testenv.Extent([]*target.GPU{target.GFX90A, target.GFX942, target.GFX1201}, target.Families()) {
		passAll(t, ownCases(), Selection{Categories: []string{"smoke"}}, gpu)
	}
	for _, gpu := range testenv.Extent([]*target.GPU{target.GFX942}, target.Families()) {
		passAll(t, ownCases(), Selection{Categories: []string{"quick"}, Sample: testenv.Extent(8, 0), Seed: 1}, gpu)
	}
}

func TestOldCompilersBuildTheKernels(t *testing.T) {
	for _, compiler := range []string{"clang-15", "clang-19"} {
		r := newRunner(t, target.GFX90A)
		r.Library = blas.New(r.Device, blas.Config{Compiler: testenv.Tool(t, compiler)})
		for _, test := range testenv.Must(Selection{Filter: "other_types_i8"}.Apply(ownCases(), target.GFX90A)) {
			if result := r.Run(t.Context(), test); result.Outcome != Passed {
				t.Fatalf("%s: %s: %s", compiler, test.Name, result.Reason)
			}
		}
	}
}

func BenchmarkSmallCases(b *testing.B) {
	for cases := ownCases(); b.Loop(); {
		passAll(b, cases, Selection{Filter: "layouts"}, target.GFX942)
	}
}

func TestHipBLASLtsCases(t *testing.T) {
	testenv.Tool(t, "clang-22")
	cases := testenv.Must(spec.Read(testenv.Upstream(t, "hipblaslt/matmul_gtest.yaml"))).Cases
	// hipBLASLt's own generator makes 57,901. It drops 128 more, since to it the default bias_type is f32_r.
	if len(cases) != 57901+128 {
		t.Errorf("there are %d cases", len(cases))
	}
	selection := Selection{Categories: []string{"quick", "pre_checkin"}, MaxFlops: 1e9}
	lacking := map[string]bool{}
	for _, gpu := range testenv.Extent([]*target.GPU{target.GFX90A, target.GFX942}, target.Families()) {
		for _, test := range testenv.Must(selection.Apply(cases, gpu)) {
			if lack := test.Lack(gpu); lack != nil && !test.Foreign {
				lacking[lack.Feature] = true
			}
		}
		sample := selection
		sample.Sample, sample.Seed = testenv.Extent(30, 200), 1
		passAll(t, cases, sample, gpu)
	}
	if !maps.Equal(lacking, map[string]bool{
		"tests of hipBLASLt's own API": true, "grouped GEMM": true, "gradient epilogues": true, "amax": true, "xf32": true,
		"inputs converted before the product": true, "inputs of mixed types": true,
	}) {
		t.Errorf("cases are skipped for %v", lacking)
	}
}

func TestEachCaseHasAnAddressSpaceOfItsOwn(t *testing.T) {
	r := newRunner(t, target.GFX90A)
	earlier := testenv.Must(wavetank.Alloc[byte](r.Device, 1))
	r.Run(t.Context(), testenv.Must(Selection{}.Apply(ownCases(), target.GFX90A))[0])
	if _, err := earlier.Read(); err == nil {
		t.Error("a buffer from before the case is still there")
	}
}

func TestUnderALimitOfZeroEveryCaseSkipsAndNothingIsHeld(t *testing.T) {
	r := newRunner(t, target.GFX942)
	r.Pool.Budget = testenv.Must(r.Pool.Budget.Capped("0"))
	for _, test := range testenv.Must(Selection{}.Apply(ownCases(), target.GFX942)) {
		if result := r.Run(t.Context(), test); result.Outcome != Skipped || result.Kind != noMemory || r.Pool.Idle() != nil {
			t.Errorf("%s: %+v, and the pool has %v", test.Name, result, r.Pool.Idle())
		}
	}
}
