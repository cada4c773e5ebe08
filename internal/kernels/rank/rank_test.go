package rank_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wavetank/wavetank/internal/kernels/rank"
)

func newRanker(t *testing.T) *rank.Ranker {
	return rank.New(func(solver string) (*rank.Model, error) {
		return rank.Folder{Files: modelFiles(t, solver)}.Load(solver, schema)
	})
}

// A question is a request that still has its kernels.
type question struct {
	rank.Request
	kernels []rank.Kernel
}

func kernel(x, y float32, splits ...int) rank.Kernel {
	return rank.Kernel{Features: []float32{x, y}, Splits: splits}
}

func ask(x, y float32, kernels ...rank.Kernel) question {
	request := rank.Request{
		GPU: "one", Solver: "plus", Precision: "f32",
		Problem: []float32{x, y}, Kernels: rank.NewList(kernels), SplitK: true,
	}
	return question{request, kernels}
}

func (q question) with(change func(*rank.Request)) question {
	change(&q.Request)
	return q
}

// answer follows the comment of [modelFiles].
func (q question) answer() (choices []rank.Choice) {
	for i, k := range q.kernels {
		if !q.SplitK || k.Splits == nil {
			k.Splits = []int{1}
		}
		for _, split := range k.Splits {
			score := q.Problem[0]*k.Features[0]*signs[q.Solver] + q.Problem[1]*(k.Features[1]-float32(math.Log2(float64(split))))
			choices = append(choices, rank.Choice{Kernel: i, SplitK: split, Score: score})
		}
	}
	slices.SortStableFunc(choices, func(a, b rank.Choice) int { return cmp.Compare(b.Score, a.Score) })
	return choices
}

func (q question) check(t *testing.T, r *rank.Ranker) rank.Counts {
	t.Helper()
	got, counts, err := r.Rank(q.Request)
	if want := q.answer(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	clear(got) // which must not reach the cache
	return counts
}

func TestWorkedExample(t *testing.T) {
	got, _, err := newRanker(t).Rank(ask(2, 1, kernel(0.5, 1), kernel(2, 0, 2, 4), kernel(1, 0)).Request)
	want := []rank.Choice{
		{Kernel: 1, SplitK: 2, Score: 3},
		{Kernel: 0, SplitK: 1, Score: 2},
		{Kernel: 1, SplitK: 4, Score: 2},
		{Kernel: 2, SplitK: 1, Score: 2},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCaches(t *testing.T) {
	a, b, c, d := kernel(0.5, 1), kernel(2, 0.25), kernel(1, 2), kernel(1.5, 1.5, 2, 8)
	first, next := ask(1, 2, a, b, c), math.Nextafter32(0.75, 1)
	noSplitK := func(r *rank.Request) { r.SplitK = false }
	r := newRanker(t)
	var total rank.Counts
	for _, step := range []struct {
		name string
		question
		want string
	}{
		{"cold", first, "0/3 kernels hit, encoding 3"},
		{"again", first, "result hit"},
		{"an equal list", ask(1, 2, a, b, c), "result hit"},
		{"another problem", ask(2, 0.5, a, b, c), "3/3 kernels hit, encoding 0"},
		{"another order", ask(1, 2, c, a, b), "3/3 kernels hit, encoding 0"},
		{"fewer kernels", ask(1, 2, a, b), "2/2 kernels hit, encoding 0"},
		{"an overlap", ask(1, 2, kernel(0, 0), c, d, a), "2/5 kernels hit, encoding 3"},
		{"without split-K", ask(1, 2, kernel(0, 0), c, d, a).with(noSplitK), "3/4 kernels hit, encoding 1"},
		{"with it again", ask(1, 2, kernel(0, 0), c, d, a), "result hit"},
		{"other splits", ask(1, 2, kernel(0, 0), c, kernel(1.5, 1.5, 2, 4), a), "4/5 kernels hit, encoding 1"},
		{"a row", ask(1, 0, kernel(0.75, 1)), "0/1 kernels hit, encoding 1"},
		{"one bit of it", ask(1, 0, kernel(next, 1)), "0/1 kernels hit, encoding 1"},
		{"both", ask(1, 0, kernel(0.75, 1), kernel(next, 1)), "2/2 kernels hit, encoding 0"},
		{"the sign of a zero", ask(1, 0, kernel(0, float32(math.Copysign(0, -1)))), "0/1 kernels hit, encoding 1"},
		{"a problem", ask(0.75, 0, c), "1/1 kernels hit, encoding 0"},
		{"one bit of that", ask(next, 0, c), "1/1 kernels hit, encoding 0"},
		{"another GPU", first.with(func(r *rank.Request) { r.GPU = "two" }), "0/3 kernels hit, encoding 3"},
		{"another solver", first.with(func(r *rank.Request) { r.Solver = "minus" }), "0/3 kernels hit, encoding 3"},
		{"the first, after all those", first, "result hit"},
	} {
		t.Run(step.name, func(t *testing.T) {
			counts := step.check(t, r)
			if counts.String() != step.want {
				t.Errorf("got %q, want %q", counts, step.want)
			}
			total.ResultHits += counts.ResultHits
			total.ResultMisses += counts.ResultMisses
			total.KernelHits += counts.KernelHits
			total.KernelMisses += counts.KernelMisses
		})
	}
	if r.Counts() != total {
		t.Errorf("the ranker counts %#v, want %#v", r.Counts(), total)
	}
}

// Each layer of a network allocates its output.
func TestAHitRunsNoInference(t *testing.T) {
	r, q := newRanker(t), ask(1, 2, kernel(1, 1))
	if n := testing.AllocsPerRun(10, func() { _, _, _ = r.Rank(q.Request) }); n > 2 {
		t.Errorf("it allocates %v times, and needs only its key and its copy", n)
	}
}

func TestAListKeepsItsOwnCopy(t *testing.T) {
	k := kernel(1, 1, 2)
	q := ask(1, 1, k)
	k.Features[0], k.Splits[0] = 2, 4
	q.kernels = []rank.Kernel{kernel(1, 1, 2)}
	q.check(t, newRanker(t))
}

func TestCachesAreBounded(t *testing.T) {
	const unit = 1.0 / (1 << 16)
	r := newRanker(t)
	for i := range rank.MaxResults + 1 {
		ask(float32(i)*unit, 1, kernel(1, 1)).check(t, r)
	}
	if ask(unit, 1, kernel(1, 1)).check(t, r).ResultHits != 1 || ask(0, 1, kernel(1, 1)).check(t, r).ResultHits != 0 {
		t.Error("the oldest result, and no other, should be gone")
	}
	var many []rank.Kernel
	for i := range rank.MaxEmbeddings + 1 {
		many = append(many, kernel(float32(i)*unit, 0))
	}
	ask(1, 1, many...).check(t, r)
	if counts := ask(1, 1, many[1], many[0]).check(t, r); counts.KernelHits != 1 {
		t.Errorf("the oldest embedding, and no other, should be gone: %v", counts)
	}
}

func TestConcurrentRequests(t *testing.T) {
	r := newRanker(t)
	var group sync.WaitGroup
	for seed := range uint64(8) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			draw := func() float32 { return float32(random.IntN(4)) / 2 }
			for range 500 {
				ask(draw(), draw(), kernel(draw(), draw(), 2, 4), kernel(draw(), 1)).with(func(r *rank.Request) {
					r.SplitK, r.Solver = draw() < 1, []string{"plus", "minus"}[random.IntN(2)]
				}).check(t, r)
			}
		})
	}
	group.Wait()
	if r.Counts().ResultHits == 0 || r.Counts().KernelHits == 0 {
		t.Errorf("nothing was shared: %#v", r.Counts())
	}
}

func TestNaNsComeLast(t *testing.T) {
	got, _, err := newRanker(t).Rank(ask(1, 1, kernel(float32(math.NaN()), 1), kernel(0, 0, 16), kernel(1, 1)).Request)
	if err != nil || got[0].Kernel != 2 || got[2].Kernel != 0 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestQuestionsThatAModelCannotAnswer(t *testing.T) {
	r := newRanker(t)
	for want, spoil := range map[string]func(*rank.Request){
		"trained on one, two, and not on three": func(r *rank.Request) { r.GPU = "three" },
		"trained on f32, and not on f64":        func(r *rank.Request) { r.Precision = "f64" },
		"takes other features":                  func(r *rank.Request) { r.Kernels = rank.NewList([]rank.Kernel{{}}) },
		"scores no kernel":                      func(r *rank.Request) { r.Problem[0] = float32(math.NaN()) },
	} {
		q := ask(1, 1, kernel(1, 1))
		q.check(t, r)
		if _, _, err := r.Rank(q.with(spoil).Request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
