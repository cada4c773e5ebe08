package gpu

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// TestScheduleFinishesWhatHardwareWould plays runners in a random order. Each
// workgroup waits for some other to start. If that is among the first
// capacity from its own index on, hardware gets to it.
func TestScheduleFinishesWhatHardwareWould(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		total, capacity := 1+random.IntN(200), 1+random.IntN(6)
		awaits, starts, ended := make([]int, total), make([]int, total), 0
		for i := range awaits {
			awaits[i] = min(max(i+capacity-1-random.IntN(2*capacity), 0), total-1)
		}

		s := schedule{total: uint64(total), capacity: capacity}
		if seed%2 == 0 {
			s.capacity++
			s.limitTo(capacity)
		}
		type player struct {
			turn
			busy, preferNew bool
		}
		players := make([]player, 1+random.IntN(8))
		for step := 0; ended < total; step++ {
			if step > 2000*total {
				t.Fatalf("seed %d: stuck after %d of %d workgroups: %+v", seed, ended, total, s)
			}
			p := &players[random.IntN(len(players))]
			if !p.busy {
				p.turn, p.busy = s.claim(1+random.Uint64N(20), p.preferNew)
				if seed%2 == 0 && p.scratchSlot >= capacity {
					t.Fatalf("seed %d: scratchSlot %d of %d", seed, p.scratchSlot, capacity)
				}
				continue
			}
			g, resumed := p.parked, p.parked != nil
			if !resumed {
				g = &workgroup{index: p.chunk.first}
				starts[g.index]++
				p.chunk.first++
			}
			if starts[awaits[g.index]] > 0 {
				g, ended = nil, ended+1
			}
			p.preferNew = resumed && g != nil
			if g != nil || p.chunk.len() == 0 || random.IntN(10) == 0 {
				s.giveBack(p.chunk)
				s.end(p.scratchSlot, g)
				p.busy = false
			}
		}
		if i := slices.IndexFunc(starts, func(n int) bool { return n != 1 }); i >= 0 {
			t.Fatalf("seed %d: workgroup %d started %d times", seed, i, starts[i])
		}
	}
}
