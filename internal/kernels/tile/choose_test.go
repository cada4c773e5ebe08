package tile

import (
	"io/fs"
	"testing"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/kernels/rank"
)

func familyOf(tb testing.TB, solver Solver, gpu *target.GPU, typ string) *Family {
	f, err := FamilyOf(solver, gpu, typ, typ)
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

func work(typ string, rows, columns, depth int) Work {
	return Work{A: typ, B: typ, Size: Size{rows, columns, depth, 1}, Launches: 1, Runs: [2]int{rows, 1}}
}

func TestEmbeddedModelsRankEveryFamily(t *testing.T) {
	r := NewRanker("")
	for solver, types := range map[Solver][]string{
		Conv: {"f32", "f16", "bf16"},
		GEMM: {"f64", "f32", "f16", "bf16", "fp8", "bf8", "i8"},
	} {
		for _, gpu := range target.All() {
			for _, typ := range types {
				if _, has := coreFor(gpu, typ, typ); !has || !measuredOn(gpu) {
					continue
				}
				request := familyOf(t, solver, gpu, typ).Request(work(typ, 100, 200, 300))
				if choices, _, err := r.Rank(request); err != nil || len(choices) != len(request.Candidates()) {
					t.Errorf("%s of %s on %v: got %d choices, %v", solver, typ, gpu, len(choices), err)
				}
			}
		}
	}
}

// BenchmarkRank leaves the loading of the model out of each time.
func BenchmarkRank(b *testing.B) {
	files, _ := fs.Sub(models, "models")
	for _, solver := range []Solver{Conv, GEMM} {
		model, err := rank.Folder{Files: files}.Load(string(solver), Schema)
		load := func(string) (*rank.Model, error) { return model, err }
		warm, request := rank.New(load), familyOf(b, solver, target.Default(), "f32").Request(work("f32", 512, 512, 2048))
		for _, c := range []struct {
			name    string
			prepare func() *rank.Ranker
		}{
			{"cold", func() *rank.Ranker { return rank.New(load) }},
			{"new-shape", func() *rank.Ranker { request.Problem[0] += 1.0 / 4096; return warm }},
			{"hit", func() *rank.Ranker { return warm }},
		} {
			b.Run(string(solver)+"/"+c.name, func(b *testing.B) {
				for b.Loop() {
					if _, _, err := c.prepare().Rank(request); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
