package blas_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

// Package suite compares results with the host's on many more problems.

func open(t *testing.T, gpu string) *wavetank.Device {
	d := must(wavetank.Open(wavetank.Config{GPU: gpu}))
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// squaring squares one number in place of another.
func squaring[T any](d *wavetank.Device, typ blas.Type, x T) (blas.Problem, *wavetank.Buffer[T]) {
	in, out := blas.Matrix{Data: must(wavetank.Upload(d, []T{x})), Type: typ}, must(wavetank.Alloc[T](d, 1))
	return blas.Problem{M: 1, N: 1, K: 1, Alpha: 1, A: in, B: in, D: blas.Matrix{Data: out, Type: typ}}, out
}

func TestUsualTypesNeedNoCompiler(t *testing.T) {
	for _, gpu := range target.All() {
		d := open(t, gpu.Name)
		library := blas.New(d, blas.Config{Compiler: "/no/compiler"})
		var group sync.WaitGroup
		for typ, threeAndNine := range map[blas.Type][2]uint32{
			blas.F32: {0x40400000, 0x41100000}, blas.F16: {0x4200, 0x4880}, blas.BF16: {0x4040, 0x4110},
		} {
			group.Go(func() {
				p, out := squaring(d, typ, threeAndNine[0])
				if err := library.Multiply(t.Context(), p); err != nil || must(out.Read())[0] != threeAndNine[1] {
					t.Errorf("%v on %v: got %#x, %v", typ, gpu, must(out.Read()), err)
				}
			})
		}
		group.Wait()
		if p, _ := squaring(d, blas.F64, 3.0); library.Multiply(t.Context(), p) == nil {
			t.Error("doubles were multiplied without a kernel")
		}
	}
}

func TestIndicesHave64Bits(t *testing.T) {
	testenv.Tool(t, "clang-22")
	const far = 1<<32 + 8
	d := open(t, "gfx942")
	a := must(wavetank.Alloc[int8](d, far+1))
	b := must(wavetank.Upload(d, []int8{2, 3}))
	out := must(wavetank.Alloc[int32](d, 2))
	testenv.Check(t, a.Slice(0, 1).Write([]int8{5}))
	testenv.Check(t, a.Slice(far, far+1).Write([]int8{7}))
	for _, c := range []struct {
		p    blas.Problem
		want []int32
	}{
		{blas.Problem{M: 1, K: 2, A: blas.Matrix{Leading: far}}, []int32{31, 0}},
		{blas.Problem{M: 2, K: 1, A: blas.Matrix{Leading: far, Transposed: true}}, []int32{10, 14}},
		{blas.Problem{M: 1, K: 1, Batch: 2, A: blas.Matrix{Stride: far}}, []int32{10, 14}},
	} {
		p := c.p
		p.N, p.Alpha = 1, 1
		p.A.Data, p.A.Type = a, blas.I8
		p.B = blas.Matrix{Data: b, Type: blas.I8}
		p.D = blas.Matrix{Data: out, Type: blas.I32, Stride: 1}
		testenv.Check(t, out.Write([]int32{0, 0}))
		err := blas.New(d, blas.Config{}).Multiply(t.Context(), p)
		if err != nil || !slices.Equal(must(out.Read()), c.want) {
			t.Errorf("%+v: got %v, %v; want %v", c.p.A, must(out.Read()), err, c.want)
		}
	}
}

func TestSinglesHaveManySolutions(t *testing.T) {
	d := open(t, "gfx90a")
	p, _ := squaring(d, blas.F32, float32(1))
	names := map[string]bool{}
	for _, s := range must(blas.New(d, blas.Config{}).Solutions(p)) {
		names[s.Name] = true
	}
	if len(names) < 100 {
		t.Errorf("there are %d", len(names))
	}
}

func TestRefusals(t *testing.T) {
	d := open(t, "gfx90a")
	for want, spoil := range map[string]func(*blas.Problem){
		"must be from 0":        func(p *blas.Problem) { p.K = -1 },
		"A needs 8 bytes":       func(p *blas.Problem) { p.K = 2 },
		"C has no type":         func(p *blas.Problem) { p.Beta = 1 },
		"B has no Data":         func(p *blas.Problem) { p.B.Data = nil },
		"f32 times f16":         func(p *blas.Problem) { p.B.Type = blas.F16 },
		"which gfx90a lacks":    func(p *blas.Problem) { p.D.Type = blas.FP8 },
		"D cannot be of i32":    func(p *blas.Problem) { p.D.Type = blas.I32 },
		"matrices of D overlap": func(p *blas.Problem) { p.Batch = 2 },
		"D starts where A":      func(p *blas.Problem) { p.D = p.A },
		"Aux starts where A":    func(p *blas.Problem) { p.Aux = p.A },
		"A has no Data":         func(p *blas.Problem) { p.A.Data = (*wavetank.Buffer[float32])(nil) },
		"negative or too large": func(p *blas.Problem) { p.A.Stride = -1 },
		"cannot be transposed":  func(p *blas.Problem) { p.D.Transposed = true },
	} {
		p, _ := squaring(d, blas.F32, float32(1))
		spoil(&p)
		err := blas.New(d, blas.Config{}).Multiply(t.Context(), p)
		if !errors.Is(err, blas.ErrProblem) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// hipBLASLt reshapes a row-major operand to [rows/16, 16, k/32, 4, 8] for halves, and permutes that by (0, 2, 3, 1, 4).
func TestSwizzleIsHipBLASLts(t *testing.T) {
	const rows, k = 32, 64
	var from, want []byte
	for i := range rows * k {
		from = append(from, byte(i), byte(i>>8))
		block, step, quarter, row, element := i/1024, i/512%2, i/128%4, i/8%16, i%8
		source := (block*16+row)*k + step*32 + quarter*8 + element
		want = append(want, byte(source), byte(source>>8))
	}
	got := make([]byte, len(want))
	if err := blas.Swizzle(got, from, blas.F16, rows, k, k, 1); err != nil || !slices.Equal(got, want) {
		t.Errorf("the order differs: %v", err)
	}
	if err := blas.Swizzle(got[1:], from, blas.F16, rows, k, k, 1); !errors.Is(err, blas.ErrProblem) {
		t.Errorf("with too little room, got %v", err)
	}
}
