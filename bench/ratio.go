package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// A ratio is an estimate, with its 95% interval.
type ratio struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// pairs holds the ratio of two runners' times in each round. A passing load on the host affects both.
type pairs []float64

func median[T time.Duration | float64](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// in returns the fastest measurement in a role, or nil.
func (c comparison) in(r role) (fastest *measurement) {
	for i, m := range c.Measurements {
		if m.Role == r && (fastest == nil || median(m.Rounds) < median(fastest.Rounds)) {
			fastest = &c.Measurements[i]
		}
	}
	return fastest
}

// speedup says how many times as fast one role is as another. It is nil if either is missing.
func (c comparison) speedup(of, over role) (p pairs) {
	if a, b := c.in(of), c.in(over); a != nil && b != nil {
		for round, elapsed := range a.Rounds {
			p = append(p, float64(b.Rounds[round])/float64(elapsed))
		}
	}
	return p
}

// geometricMean gives each kernel the same weight. Its interval comes from
// drawing each kernel's rounds again, with replacement.
func geometricMean(kernels ...pairs) ratio {
	const resamples = 2000
	mean := func(pick func(p pairs, i int) float64) float64 {
		var sum float64
		for _, p := range kernels {
			for i := range p {
				sum += math.Log(pick(p, i)) / float64(len(p))
			}
		}
		return math.Exp(sum / float64(len(kernels)))
	}
	random := rand.New(rand.NewPCG(1, 1))
	means := make([]float64, resamples)
	for i := range means {
		means[i] = mean(func(p pairs, _ int) float64 { return p[random.IntN(len(p))] })
	}
	slices.Sort(means)
	return ratio{mean(func(p pairs, i int) float64 { return p[i] }), means[resamples/40], means[resamples-1-resamples/40]}
}
