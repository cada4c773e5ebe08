package check

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAMemoryShadowAgreesWithABytewiseModel(t *testing.T) {
	const size = 200
	type state struct{ unwritten, computed bool }
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		m, model := memoryShadow{size: size}, slices.Repeat([]state{{unwritten: true}}, size)
		inside := func(offset, n int) []state { return model[min(offset, size):min(offset+n, size)] }
		for range 40 {
			offset, n := random.IntN(size+10), 1+random.IntN(lineBytes)
			if p := (byteShadow{random.Uint64(), random.Uint64()}); random.IntN(2) == 0 {
				m.set(offset, n, p)
				for i := range inside(offset, n) {
					model[offset+i] = state{p.unwritten>>i&1 != 0, (p.unwritten&p.computed)>>i&1 != 0}
				}
			} else {
				m.write(offset, 2*n)
				clear(inside(offset, 2*n))
			}
			offset, n = random.IntN(size+10), 1+random.IntN(lineBytes)
			var want byteShadow
			for i, s := range inside(offset, n) {
				if s.unwritten {
					want.unwritten |= 1 << i
				}
				if s.computed {
					want.computed |= 1 << i
				}
			}
			if got := m.get(offset, n); got != want || m.allWritten(offset, n) != (want.unwritten == 0) {
				t.Fatalf("%d bytes at %d: got %x, want %x", n, offset, got, want)
			}
		}
	}
}
