// Package rank orders kernels by how fast a learned model expects them to solve a problem.
//
// One network embeds the problem, and another each kernel, without seeing the problem.
// A score is the dot product of the two. So a kernel's embedding serves every
// problem and is cached, as is each result. See docs/ranking.md.
//
// The caches change no answer, and a model is used only for the GPUs, types and features that it was
// trained on.
package rank

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unique"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/wavetank/wavetank/internal/kernels/rank/net"
)

// The caches drop the entry that was used longest ago once they have this many.
const (
	MaxResults    = 1024
	MaxEmbeddings = 16384
)

type (
	scope     struct{ gpu, solver string }
	resultKey struct {
		scope
		precision, problem string
		splitK             bool
		kernels            unique.Handle[string]
	}
	embeddingKey struct {
		scope
		row string
	}
)

// A Ranker is safe for concurrent use.
type Ranker struct {
	load   func(solver string) (*Model, error)
	models sync.Map // from a solver to the result of load, as a function

	results    *lru.Cache[resultKey, []Choice]
	embeddings *lru.Cache[embeddingKey, []float32]

	resultHits, resultMisses, kernelHits, kernelMisses atomic.Int64
}

// New returns a ranker with empty caches. It loads each solver's model once, when that is first needed.
func New(load func(solver string) (*Model, error)) *Ranker {
	r := &Ranker{load: load}
	// Only a size below 1 is an error.
	r.results, _ = lru.New[resultKey, []Choice](MaxResults)
	r.embeddings, _ = lru.New[embeddingKey, []float32](MaxEmbeddings)
	return r
}

// Counts are the hits and misses of the caches. A kernel counts once for each of its splits.
type Counts struct{ ResultHits, ResultMisses, KernelHits, KernelMisses int }

// Counts returns those of all requests so far.
func (r *Ranker) Counts() Counts {
	return Counts{
		ResultHits: int(r.resultHits.Load()), ResultMisses: int(r.resultMisses.Load()),
		KernelHits: int(r.kernelHits.Load()), KernelMisses: int(r.kernelMisses.Load()),
	}
}

// String describes one request.
func (c Counts) String() string {
	if c.ResultMisses == 0 {
		return "result hit"
	}
	return fmt.Sprintf("%d/%d kernels hit, encoding %d", c.KernelHits, c.KernelHits+c.KernelMisses, c.KernelMisses)
}

// Rank returns the candidates from the highest score down, and how the caches did. Equal
// scores keep the list's order, and NaNs come last. The slice is the caller's own.
func (r *Ranker) Rank(req Request) ([]Choice, Counts, error) {
	key := resultKey{scope{req.GPU, req.Solver}, req.Precision, bitsOf(req.Problem), req.SplitK, req.Kernels.identity}
	if choices, hit := r.results.Get(key); hit {
		r.resultHits.Add(1)
		return slices.Clone(choices), Counts{ResultHits: 1}, nil
	}
	m, err := r.model(req.Solver)
	if err == nil {
		err = m.check(req)
	}
	if err != nil {
		return nil, Counts{}, err
	}
	kernels, encoded := r.embed(m, key.scope, req.candidates())
	counts := Counts{ResultMisses: 1, KernelHits: len(kernels) - encoded, KernelMisses: encoded}
	r.resultMisses.Add(1)
	r.kernelHits.Add(int64(counts.KernelHits))
	r.kernelMisses.Add(int64(counts.KernelMisses))

	problem := m.problem.embed([][]float32{req.Problem}).Values
	choices := req.Candidates()
	for i, kernel := range kernels {
		choices[i].Score = dot(problem, kernel)
	}
	slices.SortFunc(choices, func(a, b Choice) int {
		if order := cmp.Compare(b.Score, a.Score); order != 0 {
			return order
		}
		return cmp.Or(a.Kernel-b.Kernel, a.SplitK-b.SplitK)
	})
	if len(choices) > 0 && math.IsNaN(float64(choices[0].Score)) {
		return nil, counts, fmt.Errorf("%s: the model scores no kernel for this problem", m.source)
	}
	r.results.Add(key, slices.Clone(choices))
	return choices, counts, nil
}

func (r *Ranker) model(solver string) (*Model, error) {
	load, found := r.models.Load(solver)
	if !found {
		load, _ = r.models.LoadOrStore(solver, sync.OnceValues(func() (*Model, error) { return r.load(solver) }))
	}
	return load.(func() (*Model, error))()
}

// embed returns the embedding of each candidate, and how many it had to encode, which it does in one batch.
func (r *Ranker) embed(m *Model, s scope, candidates []candidate) (embeddings [][]float32, encoded int) {
	embeddings = make([][]float32, len(candidates))
	var missing []int
	var rows [][]float32
	for i, c := range candidates {
		if embedding, hit := r.embeddings.Get(embeddingKey{s, c.bits}); hit {
			embeddings[i] = embedding
			continue
		}
		missing = append(missing, i)
		rows = append(rows, c.row)
	}
	var batch net.Batch
	if rows != nil {
		batch = m.kernel.embed(rows)
	}
	for j, i := range missing {
		embeddings[i] = slices.Clone(batch.Row(j)) // so that one entry does not hold the whole batch
		r.embeddings.Add(embeddingKey{s, candidates[i].bits}, embeddings[i])
	}
	return embeddings, len(missing)
}

func dot(x, y []float32) (sum float32) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}
