package interval

import (
	"math/rand/v2"
	"testing"
)

func TestAgreesWithAnArray(t *testing.T) {
	const size = 40
	random := rand.New(rand.NewPCG(1, 2))
	var m Map[int]
	var want [size + 1]int
	for range 5000 {
		s, step := Span{random.Uint64N(size), random.Uint64N(size)}, random.IntN(4)
		change := func(old int) int { return (old*step + step/2) % 3 }
		m.Update(s, change)
		for a := s.Start; a < s.End; a++ {
			want[a] = change(want[a])
		}

		next := uint64(0)
		for part, value := range m.In(Span{0, size}) {
			if part.Start != next || part.Start > 0 && want[part.Start-1] == value {
				t.Fatalf("%v does not follow the run that ends at %d in %v", part, next, want)
			}
			for ; next < part.End; next++ {
				if same, at := m.At(next); value != want[next] || at != value || !same.Covers(part) {
					t.Fatalf("at %d: got %d in %v and %d in %v, want %v", next, value, part, at, same, want)
				}
			}
		}
		if next != size {
			t.Fatalf("the parts end at %d", next)
		}
	}
}
