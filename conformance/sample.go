package main

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"
)

// A candidate is a case that a sample may take.
type candidate struct {
	group string // what it tests
	quick bool
}

// sample returns the indices of up to size candidates, in order. It takes one of each group in turn, so that the
// largest groups do not crowd out the rest, and all quick cases first. A larger sample holds each smaller one.
func sample(candidates []candidate, size float64, random *rand.Rand) []int {
	order := random.Perm(len(candidates))
	taken := map[candidate]int{}
	turn := make([]int, len(candidates))
	for _, i := range order {
		turn[i] = taken[candidates[i]]
		taken[candidates[i]]++
		if !candidates[i].quick {
			turn[i] += len(candidates)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(turn[a], turn[b]) })
	chosen := order[:int(min(math.Ceil(size), float64(len(order))))]
	slices.Sort(chosen)
	return chosen
}

// random differs between GPUs, so that together they cover more of a suite.
func (j *job) random() *rand.Rand {
	name := fnv.New64a()
	name.Write([]byte(j.String()))
	return rand.New(rand.NewPCG(j.seed, name.Sum64()))
}
