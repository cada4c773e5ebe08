package gpu

import (
	"math/bits"
	"math/rand/v2"
	"sync"
	"time"
)

// sliceTime is what a wave's run counts as under a shuffle, where the host's clock must decide nothing.
const sliceTime = 5 * time.Microsecond

// A shuffle decides the order of one dispatch's work.
type shuffle struct {
	// Workgroups trade places only within a window that can be resident, so
	// that one which waits for a lower one still ends, as it does on hardware.
	window uint64

	mu         sync.Mutex
	random     *rand.Rand
	timeSlices int64
	orders     map[uint64][]int // of the windows that have workgroups left to start
	taken      map[uint64]int
}

func newShuffle(seed, dispatch uint64, resident int) *shuffle {
	return &shuffle{
		window: uint64(resident), random: rand.New(rand.NewPCG(seed, dispatch)),
		orders: map[uint64][]int{}, taken: map[uint64]int{},
	}
}

func (s *shuffle) age() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Duration(1+s.timeSlices) * sliceTime
}

// fuel is as likely in each octave, so that waves switch both often and seldom.
func (s *shuffle) fuel() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timeSlices++
	return 1 << s.random.IntN(bits.Len(fuel))
}

func (s *shuffle) reorder(slots []*slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.random.Shuffle(len(slots), func(i, j int) { slots[i], slots[j] = slots[j], slots[i] })
}

// permute returns the workgroup that starts in the place of another.
func (s *shuffle) permute(index, total uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := index - index%s.window
	if s.orders[first] == nil {
		s.orders[first] = s.random.Perm(int(min(s.window, total-first)))
	}
	order := s.orders[first]
	s.taken[first]++
	if s.taken[first] == len(order) {
		delete(s.orders, first)
		delete(s.taken, first)
	}
	return first + uint64(order[index-first])
}

// startShuffled sets up all waves before any runs.
func (r *runner) startShuffled(g *workgroup) (finished bool) {
	g.id = r.grid.locate(r.shuffle.permute(g.index, r.grid.total))
	l := r.setup.launchOf(g)
	for i, s := range g.slots[:len(l.Starts)] {
		s.code, s.spin = r.code, spinDetector{}
		s.Begin(l, i, g.identity())
	}
	g.live = len(l.Starts)
	return r.continueGroup(g)
}
