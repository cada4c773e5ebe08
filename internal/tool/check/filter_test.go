package check

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/tool/probe"
)

func TestTheFilterStopsAtTheFirstConflictOfTwoWaves(t *testing.T) {
	const size = 256
	type touched struct {
		wave        uint8
		class       class
		first, last int // dwords
	}
	random := rand.New(rand.NewPCG(1, 1))
	classes := []class{reading, reading, updating, updating, writing}
	var f raceFilter
	for range 2000 {
		f.reset(size)
		var earlier []touched
		for meets := false; !meets; {
			start, bytes := random.IntN(size-16), 1+random.IntN(16)
			a := touched{uint8(random.IntN(3) * 15), classes[random.IntN(5)], start / 4, (start + bytes - 1) / 4}
			meets = slices.ContainsFunc(earlier, func(b touched) bool {
				overlap := a.first <= b.last && b.first <= a.last
				return overlap && a.wave != b.wave && (a.class != b.class || a.class == writing)
			})
			earlier = append(earlier, a)
			shape := &probe.Shape{Runs: []probe.Run{{Offset: int64(start - size), Bytes: int32(bytes)}}}
			*f.add(size, shape) = access{wave: a.wave, class: a.class}
			passes := f.update()
			if passes == meets {
				t.Fatalf("of %v, the last meets another: %v", earlier, meets)
			}
		}
	}
}
