package tuning

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wavetank/wavetank/internal/kernels/rank"
)

// Measure fills in the best of up to some runs for each candidate. In a round they take turns, in a new order.
// Those that are clearly behind drop out, so the rounds get short, and the rest meet the same load on the host.
func (r *Record) Measure(rounds int, random *rand.Rand, run func(rank.Choice) (time.Duration, error)) error {
	const (
		translation = 10 * time.Millisecond // which a first run may include
		near, noise = 0.15, 0.6             // as logarithms of ratios; the second is for a single run
	)
	candidates := r.Candidates()
	r.Times = slices.Repeat([]time.Duration{math.MaxInt64}, len(candidates))
	// The best run is a matter of luck at first, so a candidate is judged by all of its own.
	left := random.Perm(len(candidates))
	logs := make([]float64, len(candidates))
	for round := range rounds {
		random.Shuffle(len(left), func(i, j int) { left[i], left[j] = left[j], left[i] })
		least := math.Inf(1)
		for _, i := range left {
			t, err := run(candidates[i])
			if err != nil {
				return err
			}
			r.Times[i] = min(r.Times[i], t)
			if round > 0 {
				logs[i] += math.Log(float64(min(t, 2*r.Times[i]))) // a longer run was interrupted
				least = min(least, logs[i])
			}
		}
		best := slices.Min(r.Times)
		n := float64(round)
		left = slices.DeleteFunc(left, func(i int) bool {
			return r.Times[i] > 3*best+translation || logs[i]-least > near*n+noise*math.Sqrt(n)
		})
	}
	return nil
}

// Affordable reports whether a problem is worth the time that measuring takes: not so
// small that only the launch counts, and not so large, in the widest tiles, that it drags on.
func (r *Record) Affordable(maxFlops float64) bool {
	const leastFlops, widest = 1e6, 128
	depth := 2 * float64(r.Work.Depth) * float64(r.Work.Launches)
	flops := depth * float64(r.Work.Rows) * float64(r.Work.Columns) * float64(r.Work.Batch)
	tiled := (depth + 4*widest*float64(r.Work.Launches)) * widest * widest * r.Work.Tiles(widest)
	return flops >= min(leastFlops, maxFlops/10) && flops <= maxFlops && tiled <= max(4*maxFlops, 1e8)
}
