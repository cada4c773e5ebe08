package check

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/tool/probe"
)

func TestSieveStopsAtTheFirstMeetingOfTwoWaves(t *testing.T) {
	const size = 256
	type touched struct {
		seat        uint8
		class       class
		first, last int // dwords
	}
	random := rand.New(rand.NewPCG(1, 1))
	var v sieve
	for range 2000 {
		v.reset(size)
		var earlier []touched
		for meets := false; !meets; {
			start, bytes := random.IntN(size-16), 1+random.IntN(16)
			a := touched{uint8(random.IntN(3) * 15), []class{reading, reading, updating, updating, writing}[random.IntN(5)], start / 4, (start + bytes - 1) / 4}
			meets = slices.ContainsFunc(earlier, func(b touched) bool {
				return a.seat != b.seat && (a.class != b.class || a.class == writing) && a.first <= b.last && b.first <= a.last
			})
			earlier = append(earlier, a)
			*v.add(size, &probe.Shape{Runs: []probe.Run{{Offset: int64(start - size), Bytes: int32(bytes)}}}) = access{seat: a.seat, class: a.class}
			if v.passes() == meets {
				t.Fatalf("of %v, the last meets another: %v", earlier, meets)
			}
		}
	}
}
