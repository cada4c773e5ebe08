package tuning

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wavetank/wavetank/internal/rank"
)

// Measure fills in the best of up to some runs for each candidate. In a round they take turns, in a new
// order, so that a slow spell of the host spoils only one run of each. Those far behind the fastest drop out.
func (r *Record) Measure(rounds int, random *rand.Rand, run func(rank.Choice) (time.Duration, error)) error {
	const translation = 10 * time.Millisecond // which a first run may include
	candidates := r.Candidates()
	r.Times = slices.Repeat([]time.Duration{math.MaxInt64}, len(candidates))
	limit := time.Duration(math.MaxInt64)
	for round := range rounds {
		for _, i := range random.Perm(len(candidates)) {
			if r.Times[i] > limit {
				continue
			}
			t, err := run(candidates[i])
			if err != nil {
				return err
			}
			r.Times[i] = min(r.Times[i], t)
		}
		best := slices.Min(r.Times)
		if limit = best + 2*best/time.Duration(round+1); round == 0 {
			limit += translation
		}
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
