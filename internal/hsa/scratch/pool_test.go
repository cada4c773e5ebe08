package scratch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

// rig counts in granules, and logs what its pool maps and unmaps.
type rig struct {
	*testing.T
	*Pool
	memory uint64 // that is left to map
	log    []string
}

func newRig(t *testing.T, aperture, limit uint64, policy Policy) *rig {
	r := &rig{T: t, memory: aperture}
	policy.SingleLimit, policy.AsyncLimit = limit*Granule, math.MaxUint64
	r.Pool = NewPool(aperture*Granule, r, policy)
	return r
}

func (r *rig) name(b *Block) string {
	return fmt.Sprintf("%d..%d", b.at.start/Granule, b.at.end/Granule)
}

func (r *rig) Map(b *Block) ([]byte, error) {
	size := b.Size() / Granule
	if size > r.memory {
		return nil, errors.New("no memory")
	}
	r.memory -= size
	r.log = append(r.log, "map "+r.name(b))
	return make([]byte, b.Size()), nil
}

func (r *rig) Unmap(b *Block) {
	r.memory += b.Size() / Granule
	r.log = append(r.log, "unmap "+r.name(b))
}

func request(dispatch, device uint64) Request {
	return Request{Group: Granule, Dispatch: dispatch * Granule, Device: device * Granule}
}

// want acquires a block, and checks where it is and what the pool has done since the last check.
func (r *rig) want(request Request, place, log string) *Block {
	r.Helper()
	b, err := r.Acquire(r.Context(), request)
	got := "none"
	if err == nil {
		got = r.name(b)
	} else if !errors.Is(err, ErrExhausted) {
		r.Fatal(err)
	}
	if did := strings.Join(r.log, ", "); got != place || did != log {
		r.Fatalf("got %s after %q, want %s after %q", got, did, place, log)
	}
	r.log = nil
	return b
}

func TestSmallBlocksAreLowAndLargeOnesHigh(t *testing.T) {
	r := newRig(t, 100, 8, Policy{})
	small, large := r.want(request(1, 8), "0..8", "map 0..8"), r.want(request(3, 9), "97..100", "map 97..100")
	crowding := r.want(request(1, 2), "96..97", "map 96..97") // past an eighth of the pool
	if !r.Keeps(small) || r.Keeps(large) || r.Keeps(crowding) {
		t.Error("a queue keeps a small block, and no other")
	}
}

func TestCache(t *testing.T) {
	r := newRig(t, 400, 8, Policy{})
	for _, b := range []*Block{r.want(request(1, 8), "0..8", "map 0..8"), r.want(request(1, 5), "8..13", "map 8..13")} {
		r.Release(b)
	}
	r.Release(r.want(request(1, 8), "0..8", ""))
	r.want(request(1, 4), "13..17", "map 13..17") // a small request takes only its own size
	r.want(request(2, 99), "8..13", "")           // a large one the least that will do
	if r.IdleBytes() != 8*Granule {
		t.Errorf("%d bytes are idle", r.IdleBytes())
	}
}

func TestShortageIsMetInOrder(t *testing.T) {
	r := newRig(t, 100, 6, Policy{})
	if err := r.Reserve(48*Granule + 8); err != nil {
		t.Fatal(err)
	}
	r.memory = 10
	held := r.want(request(1, 4), "6..10", "map 0..6, map 6..10")
	r.Release(r.want(request(1, 5), "10..15", "map 10..15"))

	idle := r.want(request(6, 99), "94..100", "unmap 10..15, map 94..100")
	if !r.Keeps(held) {
		t.Error("trimming idle blocks was enough, yet all were trimmed")
	}
	reserved := r.want(request(2, 99), "0..6", "")
	if r.Keeps(held) || r.Keeps(reserved) {
		t.Error("a queue may keep a trimmed block, or the reserved one")
	}
	r.Release(reserved)
	r.Release(idle)
	r.want(request(40, 99), "95..100", "unmap 94..100, map 95..100") // of 40, 20, 10 and 5 workgroups
}

func TestWaitsForLargeBlocksBeforeLoweringOccupancy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 10, 0, Policy{})
		first := r.want(request(6, 99), "4..10", "map 4..10")
		ctx, cancel := context.WithCancel(t.Context())
		results := make(chan error, 2)
		for _, ctx := range []context.Context{ctx, t.Context()} {
			go func() {
				_, err := r.Acquire(ctx, request(8, 99))
				results <- err
			}()
		}
		synctest.Wait()
		if len(results) > 0 {
			t.Fatal("a request did not wait")
		}
		cancel()
		if !errors.Is(<-results, context.Canceled) {
			t.Error("a wait outlasted its context")
		}
		r.Release(first)
		if <-results != nil || !slices.Equal(r.log, []string{"unmap 4..10", "map 2..10"}) {
			t.Errorf("after the release: %q", r.log)
		}
	})
}

func TestWhenOccupancyStays(t *testing.T) {
	cooperative := request(16, 99)
	cooperative.Cooperative = true
	newRig(t, 10, 0, Policy{}).want(cooperative, "none", "")
	newRig(t, 10, 0, Policy{NoLimiter: true}).want(request(16, 99), "none", "")
	newRig(t, 10, 0, Policy{NoReclaim: true}).want(request(1, 99), "none", "")
	if r := newRig(t, 10, 0, Policy{NoReclaim: true}); !r.Keeps(r.want(request(1, 9), "0..9", "map 0..9")) {
		t.Error("a block was reclaimed")
	}
}

func TestFailedReservationIsUndone(t *testing.T) {
	r := newRig(t, 10, 4, Policy{})
	if err := r.Reserve(32 * Granule); err != nil || r.log != nil {
		t.Errorf("with only eight times its size free: %v, %q", err, r.log)
	}
	r.memory = 3
	if r.Reserve(1<<40) == nil {
		t.Error("reserved without memory")
	}
	r.memory = 10
	r.want(request(10, 99), "0..10", "map 0..10")
}

func TestEmptyPool(t *testing.T) {
	r := newRig(t, 0, 4, Policy{})
	r.Trim()
	if r.Reserve(1<<40) == nil || r.IdleBytes() != 0 || r.heap.highSplit() != 0 {
		t.Error("an empty pool has something")
	}
	r.want(request(1, 1), "none", "")
}

func TestHeapAgreesWithAMapOfItsBytes(t *testing.T) {
	random, h, taken := rand.New(rand.NewPCG(1, 2)), newHeap(64), []span{}
	bytes := []byte(strings.Repeat(".", 64))
	paint := func(s span, c byte) { copy(bytes[s.start:s.end], slices.Repeat([]byte{c}, 64)) }
	for range 5000 {
		size, kind := 1+random.Uint64N(12), random.IntN(3)
		if kind == 0 && len(taken) > 0 {
			i := random.IntN(len(taken))
			h.give(taken[i])
			paint(taken[i], '.')
			taken = slices.Delete(taken, i, i+1)
			continue
		}
		take, find, mark := h.takeLow, strings.Index, byte('l')
		if kind == 1 {
			take, find, mark = h.takeHigh, strings.LastIndex, 'h'
		}
		s, ok := take(size)
		want := find(string(bytes), strings.Repeat(".", int(size)))
		if ok != (want >= 0) || ok && s != (span{uint64(want), uint64(want) + size}) {
			t.Fatalf("%d bytes of %s: %v, %v", size, bytes, s, ok)
		}
		if ok {
			paint(s, mark)
			taken = append(taken, s)
		}
		if want := strings.IndexByte(string(bytes)+"h", 'h'); h.highSplit() != uint64(want) {
			t.Fatalf("the split of %s is at %d", bytes, h.highSplit())
		}
	}
}

func TestLoweringTheAsyncLimitTakesBlocksBack(t *testing.T) {
	r := newRig(t, 100, 8, Policy{})
	b := r.want(request(1, 4), "0..4", "map 0..4")
	kept := r.Keeps(b)
	r.SetAsyncLimit(3 * Granule)
	if !kept || r.Keeps(b) {
		t.Errorf("kept: %v before, and %v after", kept, r.Keeps(b))
	}
	r.Release(b)
	if r.Keeps(r.want(request(1, 4), "99..100", "unmap 0..4, map 99..100")) {
		t.Error("a block past the limit is kept")
	}
}
