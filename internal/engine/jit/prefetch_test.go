package jit

import (
	"math/rand/v2"
	"testing"
)

func TestSamplesGiveTheDistanceToPrefetchAt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name    string
		address func(run int) int
		want    int64
	}{
		{"a stream", func(run int) int { return 256 * run }, 256 * leastLag},
		{"a falling stream", func(run int) int { return -256 * run }, -256 * leastLag},
		{"three waves that take turns in their own rows", func(run int) int { return run%3*50_000 + run/3*256 }, 3 * 256},
		{"a column of far rows", func(run int) int { return run << 20 }, leastFarLag << 20},
		{"one address", func(int) int { return 0 }, 0},
		{"no order", func(int) int { return random.IntN(1 << 30) }, 0},
	} {
		var addresses sample
		for run := range sampleLength {
			addresses = append(addresses, uint64(1<<40+c.address(run)))
		}
		if got := addresses.distance(); got != c.want {
			t.Errorf("%s: %d, want %d", c.name, got, c.want)
		}
	}
}
