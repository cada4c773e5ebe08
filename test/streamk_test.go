package test

import (
	"debug/elf"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func assembleStreamK(t *testing.T, gpu string) string {
	t.Helper()
	testenv.Tool(t, "ld.lld-22")
	return build(t, "streamk-"+gpu+".co", "clang-22", "../bench/kernels/streamk.s",
		"-target", "amdgcn-amd-amdhsa", "-mcpu="+gpu, "-mcode-object-version=4")
}

// A gemm is a problem for bench/kernels/streamk.s.
type gemm struct {
	m, n, k     int
	padding     int // after each row of a; b has twice as much, and c three times
	alpha, beta float32
	groups      int
}

func (g gemm) String() string { return fmt.Sprintf("%dx%dx%d,groups=%d", g.m, g.n, g.k, g.groups) }

// paddedMatrix holds small integers, whose sums are exact in any order, amid NaNs that spoil whatever they reach.
func paddedMatrix(random *rand.Rand, rows, columns, pitch int) []float32 {
	matrix := slices.Repeat([]float32{float32(math.NaN())}, (rows+1)*pitch+1)
	for row := range rows {
		for column := range columns {
			matrix[row*pitch+column] = float32(random.IntN(129) - 64)
		}
	}
	return matrix
}

// check solves the problem on the GPU and on the host, and compares the bits of c and of its padding.
func (g gemm) check(t *testing.T, l launcher, gpu string, flags ...string) {
	t.Helper()
	lda, ldb, ldc := g.k+g.padding, g.n+2*g.padding, g.n+3*g.padding
	random := rand.New(rand.NewPCG(1, 2))
	a := paddedMatrix(random, g.m, g.k, lda)
	b := paddedMatrix(random, g.k, g.n, ldb)
	c := paddedMatrix(random, g.m, g.n, ldc)
	want := slices.Clone(c)
	for row := range g.m {
		sums := make([]float32, g.n)
		for term, x := range a[row*lda:][:g.k] {
			for column, y := range b[term*ldb:][:g.n] {
				sums[column] += x * y
			}
		}
		for column, sum := range sums {
			i := row*ldc + column
			want[i] = g.alpha*sum + g.beta*c[i]
			if g.beta == 0 {
				c[i] = float32(math.NaN())
			}
		}
	}

	partials, published := paddedMatrix(random, g.groups-1, 0, 128*128), make([]uint32, g.groups)
	arguments := []kernelArgument{readOnly(a), readOnly(b), updated(c), readOnly(partials), updated(published)}
	for _, size := range []int{g.m, g.n, g.k, lda, ldb, ldc} {
		arguments = append(arguments, byValue(int32(size)))
	}
	arguments = append(arguments, byValue(g.alpha), byValue(g.beta), byValue(int32(g.groups)))
	job := launch{assembleStreamK(t, gpu), []string{"streamk"}, 256 * g.groups, 256, arguments}
	l.run(t, job, append(flags, "--gpu", gpu)...)

	for i := range want {
		if c[i] != want[i] && math.Float32bits(c[i]) != math.Float32bits(want[i]) {
			t.Fatalf("%v: c[%d][%d] is %v, want %v", g, i/ldc, i%ldc, c[i], want[i])
		}
	}
	if slices.Max(published) != 0 {
		t.Errorf("%v: the flags are left as %v", g, published)
	}
}

// onEachInstinct runs a test, in parallel, for the GPUs that the kernel is written for.
func onEachInstinct(t *testing.T, test func(t *testing.T, gpu string)) {
	t.Helper()
	for _, gpu := range []string{"gfx90a", "gfx942", "gfx950"} {
		t.Run(gpu, func(t *testing.T) {
			t.Parallel()
			test(t, gpu)
		})
	}
}

// With 38 workgroups for 25 tiles, every tile's owner waits for one or two others.
func TestStreamK(t *testing.T) {
	t.Parallel()
	l := hsaLauncher(t)
	onEachInstinct(t, func(t *testing.T, gpu string) {
		for _, threads := range []string{"1", "2"} {
			t.Run("threads="+threads, func(t *testing.T) {
				gemm{m: 513, n: 513, k: 513, alpha: 1, groups: 38}.check(t, l, gpu, "--threads", threads)
			})
		}
	})
}

func TestStreamKEdges(t *testing.T) {
	t.Parallel()
	l := hsaLauncher(t)
	onEachInstinct(t, func(t *testing.T, gpu string) {
		onEachEngine(t, func(t *testing.T, engine string) {
			for _, g := range []gemm{
				{m: 1, n: 1, k: 1, alpha: 1, groups: 3},                           // idle workgroups
				{m: 3, n: 5, k: 0, padding: 1, alpha: 1, beta: 2, groups: 1},      // no terms
				{m: 67, n: 33, k: 77, padding: 1, alpha: -2, beta: 3, groups: 5},  // a step each
				{m: 131, n: 257, k: 35, padding: 3, alpha: 3, beta: 1, groups: 4}, // shares that span tiles
			} {
				g.check(t, l, gpu, "--engine", engine)
			}
		})
	})
}

// HIP, unlike HSA, lays out the arguments as the metadata says.
func TestStreamKThroughHIP(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, p platform) {
		gemm{m: 130, n: 70, k: 48, padding: 2, alpha: 2, beta: -1, groups: 3}.check(t, p.hipLauncher(t), p.gpu)
	})
}

func TestStreamKHoldsItsIdioms(t *testing.T) {
	t.Parallel()
	onEachInstinct(t, func(t *testing.T, gpu string) {
		object := assembleStreamK(t, gpu)
		listing := testenv.Run(t, nil, "llvm-objdump-22", "--disassemble", "--no-leading-addr", object)
		listing = regexp.MustCompile(` *//.*`).ReplaceAll(listing, nil)
		for idiom, pattern := range map[string]string{
			"raw buffer load":           `buffer_load_dwordx4 .* offen\n`,
			"raw buffer store":          `buffer_store_dword .* offen\n`,
			"offset for lanes left out": `v_mov_b32_e32 v1, 0x80000000\n(?s:.*)v_cndmask_b32_e32 v\d+, v1, `,
			"computed branch":           `s_getpc_b64 .*\n(.*\n){4}\ts_setpc_b64 `,
			"scalar store":              `s_store_dword `,
			"division by a reciprocal":  `v_rcp_iflag_f32`,
			// Its branch goes 5 words back.
			"spin on a scalar load": `s_load_dword .* glc\n\ts_waitcnt .*\n\ts_cmp_.*\n\ts_cbranch_scc1 65531\n`,
			"product in AGPRs":      `v_mfma_f32_32x32x2_?f32 a\[`,
		} {
			if !regexp.MustCompile(pattern).Match(listing) {
				t.Errorf("no %s: nothing matches %#q", idiom, pattern)
			}
		}
		if other := regexp.MustCompile(`\t(global|flat|scratch|tbuffer)_.*|.* idxen.*`).Find(listing); other != nil {
			t.Errorf("not a raw buffer instruction: %s", other)
		}

		file, err := elf.Open(object)
		testenv.Check(t, err)
		defer func() { testenv.Check(t, file.Close()) }()
		symbols, err := file.DynamicSymbols()
		testenv.Check(t, err)
		isEmptyFunction := func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Size == 0 }
		if !slices.ContainsFunc(symbols, isEmptyFunction) {
			t.Errorf("no function of size 0 among %v", symbols)
		}
	})
}
