package trial

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/host/hostmem"
	"github.com/wavetank/wavetank/internal/testenv"
)

func newRig(t *testing.T, config wavetank.Config) Rig {
	d, err := wavetank.Open(config)
	testenv.Check(t, err)
	r := Rig{d, blas.New(d, blas.Config{}), &hostmem.Pool{Budget: hostmem.Available}}
	t.Cleanup(func() { r.Pool.Empty(); _ = d.Close() })
	return r
}

// parse reads pairs such as "M=8", with a suite's keys.
func parse(t *testing.T, pairs string) Arguments {
	a, setters := Defaults(), map[string]func(string) error{}
	a.Data = Integers
	for _, f := range a.Fields() {
		setters[f.Key] = f.Set
	}
	for pair := range strings.FieldsSeq(pairs) {
		key, text, _ := strings.Cut(pair, "=")
		testenv.Check(t, setters[key](text))
	}
	a.Complete()
	return a
}

func try(ctx context.Context, r Rig, a Arguments) error {
	t, err := r.Start(ctx, a)
	if err != nil {
		return err
	}
	defer t.Close()
	for _, s := range t.Solutions {
		if err := t.Reset(); err != nil {
			return err
		}
		if _, err := t.Time(ctx, s, 1); err != nil {
			return err
		}
		if _, err := t.Check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// The first sixteen solutions are two batches of kernels, with every schedule and both instruction shapes.
func TestRandomProducts(t *testing.T) {
	testenv.Tool(t, "clang-22")
	random := rand.New(rand.NewPCG(7, 7))
	for gpu, precision := range map[string]string{"gfx90a": "f32_r", "gfx942": "f16_r", "gfx950": "i8_r"} {
		r := newRig(t, wavetank.Config{GPU: gpu, CUs: 7})
		for index := range testenv.Extent(16, 48) {
			m, n, k := 1+random.IntN(150), 1+random.IntN(150), random.IntN(700)
			pairs := fmt.Appendf(nil, "precision=%s unit_check=1 algo_method=index solution_index=%d M=%d N=%d K=%d",
				precision, index%16, m, n, k)
			for _, option := range []string{
				"transA=T", "transB=T", "alpha=-2", "beta=3", "batch_count=3",
				"lda=701", "ldb=702", "ldc=153", "ldd=154", "c_equal_d=1", "swizzle_a=1", "swizzle_b=1",
				"bias_vector=1", "activation_type=relu", "use_e=1", "scaleA=v", "scaleB=v", "scaleD=1", "wgm_vector=2",
			} {
				if random.IntN(3) == 0 {
					pairs = fmt.Append(pairs, " ", option)
				}
			}
			if err := try(t.Context(), r, parse(t, string(pairs))); err != nil {
				t.Errorf("%s: %s: %v", gpu, pairs, err)
			}
		}
	}
}

const plainKernel = `
kernel void product(int bug, int m, int k, int ldd, global const float *a, global const float *b, global float *d) {
    int row = __builtin_amdgcn_workitem_id_x(), column = __builtin_amdgcn_workgroup_id_x();
    bool here = row == m - 1 && column == 3;
    float sum = 0;
    for (int i = 0; i < k - (bug == 1); i++) sum += a[i * m + row] * b[column * k + i];
    if (!(here && bug == 2)) d[column * ldd + row] = sum + (here && bug == 3);
    if (here && bug == 4) d[column * ldd + m] = 0;
    if (here && bug == 5) d[-1] = 0;
    if (here && bug == 6) ((global float *)a)[m * k] = 0;
}`

// plain runs that kernel in place of any solution.
type plain struct {
	Library
	kernel *wavetank.Kernel
	bug    int
}

func (l plain) Run(ctx context.Context, p blas.Problem, _ blas.Solution) error {
	var args []wavetank.Arg
	for _, n := range []int{l.bug, p.M, p.K, p.D.Leading} {
		args = append(args, wavetank.Value(int32(n)))
	}
	for _, m := range []blas.Matrix{p.A, p.B, p.D} {
		args = append(args, wavetank.Pointer(m.Data.Addr()))
	}
	return l.kernel.Launch(ctx, wavetank.Shape{Grid: wavetank.Dim{X: p.N}, Block: wavetank.Dim{X: p.M}}, args...)
}

func TestEachCheckCatchesWrongKernels(t *testing.T) {
	r := newRig(t, wavetank.Config{})
	config := compile.Config{GPU: r.Device.GPU(), Compiler: testenv.Tool(t, "clang-22"), Options: []string{"-nogpulib"}}
	object, err := compile.Build(t.Context(), config, compile.Source{Name: "k.cl", Text: []byte(plainKernel)})
	testenv.Check(t, err)
	module, err := r.Device.Load(object)
	testenv.Check(t, err)
	for _, check := range []string{"unit_check", "norm_check", "allclose_check", "fast_check"} {
		for bug, want := range []string{
			"", check, check, check,
			"guard padding: a gap", "guard padding: 4 bytes before D", "guard padding: 4 bytes after A",
		} {
			r.Library = plain{r.Library, module.Kernels()[0], bug}
			err := try(t.Context(), r, parse(t, "precision=f32_r M=20 N=9 K=6 ldd=23 "+check+"=1"))
			_, wrong := errors.AsType[*MismatchError](err)
			if want == "" && err != nil || want != "" && (!wrong || !strings.HasPrefix(err.Error(), want)) {
				t.Errorf("bug %d under %s: got %v, want %q", bug, check, err, want)
			}
		}
	}
}

// zeroing has a library compute zeros in place of a product.
type zeroing struct{ Library }

func (l zeroing) Run(ctx context.Context, p blas.Problem, s blas.Solution) error {
	p.Alpha = 0
	return l.Library.Run(ctx, p, s)
}

func TestZerosDoNotPassForSmallResults(t *testing.T) {
	testenv.Tool(t, "clang-22")
	right := newRig(t, wavetank.Config{})
	for _, small := range []string{
		"precision=f32_r alpha=5e-7", "precision=f16_r alpha=5e-7", "precision=f64_r alpha=1e-200",
	} {
		problem := "M=20 N=9 K=60 initialization=hpl " + small
		tellsApart(t, right, zeroing{right.Library}, problem, "norm_check", "allclose_check")
	}
}

// tellsApart wants each check to pass a rig's own library on a problem, and to fail a faulty one.
func tellsApart(t *testing.T, right Rig, faulty Library, problem string, checks ...string) {
	t.Helper()
	wrong := right
	wrong.Library = faulty
	for _, check := range checks {
		a := parse(t, problem+" "+check+"=1")
		if err := try(t.Context(), right, a); err != nil {
			t.Errorf("with %s, a right result fails: %v", problem, err)
		}
		if err := try(t.Context(), wrong, a); !strings.HasPrefix(fmt.Sprint(err), check) {
			t.Errorf("with %s, a wrong result gives %v under %s", problem, err, check)
		}
	}
}

func TestRightResultsPassWhereTermsCancelOrAreMany(t *testing.T) {
	r := newRig(t, wavetank.Config{})
	for k := 100; k < 400; k++ {
		cancelling := fmt.Sprint("precision=f32_r initialization=hpl norm_check=1 allclose_check=1 M=1 N=1 K=", k)
		if err := try(t.Context(), r, parse(t, cancelling)); err != nil {
			t.Errorf("K=%d: %v", k, err)
		}
	}
	const many = "precision=f32_r initialization=uniform_01 norm_check=1 M=2 N=2 K=1000000"
	if err := try(t.Context(), r, parse(t, many)); err != nil {
		t.Error(err)
	}
}

func TestFastCheckDeclinesWhatItCannotProve(t *testing.T) {
	r := newRig(t, wavetank.Config{})
	for pairs, want := range map[string]string{
		"initialization=hpl": "needs small integers", "alpha=0.5": "to be integers", "activation_type=relu": "cannot check",
		"alpha=20000": "exact below 16777216", "alpha=20000 integer_exact_pattern=sparse_k precision=bf16_r": "<nil>",
	} {
		if err := try(t.Context(), r, parse(t, "fast_check=1 "+pairs)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", pairs, err, want)
		}
	}
}

// Each look at the budget in turn finds nothing left, from then on.
func TestAFailedAllocationReleasesEverything(t *testing.T) {
	r := newRig(t, wavetank.Config{Memory: 64 << 20})
	a := parse(t, "precision=f32_r M=4000 N=1 K=1000 swizzle_a=1 swizzle_b=1 beta=1 unit_check=1")
	const looks = 8 // the estimate, A to D, the reference and the two temporaries
	for enough := range looks + 1 {
		left := enough
		r.Pool.Empty()
		r.Pool.Budget = func() (uint64, bool) { left--; return 0, left < 0 }
		err := try(t.Context(), r, a)
		want := "Not enough memory: could not allocate 0.0"
		switch enough {
		case 0:
			want = "Not enough memory: the case needs"
		case looks:
			want = "<nil>"
		}
		if !strings.HasPrefix(fmt.Sprint(err), want) || len(r.Pool.Idle()) != max(enough-1, 0) {
			t.Errorf("after %d looks: got %v, and %d buffers came back", enough, err, len(r.Pool.Idle()))
		}
	}

	// A takes most of the device, so a second try would fail at A if the first had kept it.
	r.Pool.Budget = hostmem.Available
	if _, short := errors.AsType[*MemoryError](try(t.Context(), r, parse(t, "M=5000 N=5000 K=5000"))); !short {
		t.Error("a case fitted in too small a device")
	}
	if err := try(t.Context(), r, parse(t, "M=5000 N=1 K=5000")); err != nil {
		t.Error(err)
	}
}

func TestNeedCountsBothMemories(t *testing.T) {
	r := newRig(t, wavetank.Config{})
	host, device := r.describe(parse(t, "precision=f32_r M=32768 N=32768 K=32768 unit_check=1 swizzle_a=1")).Need()
	if host>>30 != 20 || device>>30 != 12 {
		t.Errorf("got %d and %d bytes, want five and three matrices of 4 GiB", host, device)
	}
	greatest := parse(t, "M=2147483647 N=2147483647 K=2147483647 batch_count=2147483647")
	if _, short := errors.AsType[*MemoryError](try(t.Context(), r, greatest)); !short {
		t.Error("the greatest sizes were no matter of memory")
	}
}

// shortened has a library leave out the last term of each sum.
type shortened struct{ Library }

func (l shortened) Run(ctx context.Context, p blas.Problem, s blas.Solution) error {
	p.K--
	return l.Library.Run(ctx, p, s)
}

func TestExactChecksAllowForDriftButNotForALostTerm(t *testing.T) {
	testenv.Tool(t, "clang-22")
	right := newRig(t, wavetank.Config{GPU: "gfx1100"})
	for _, types := range []string{"precision=f16_r", "precision=bf16_r", "precision=f16_r c_type=f32_r d_type=f32_r"} {
		tellsApart(t, right, shortened{right.Library}, "M=40 N=40 K=2000 alpha=2 "+types, "unit_check", "fast_check")
	}
}
