package lower

import (
	"math/rand/v2"
	"testing"
)

// The back end delays a load past any store to another temporary, so two must never share bytes, even in turn.
func TestTemporariesWithDifferentNumbersNeverOverlap(t *testing.T) {
	const routineBytes = 640
	random := rand.New(rand.NewPCG(1, 2))
	room := temporaries{bytes: routineBytes}
	owners := map[int]int{} // by offset
	busyUntil := map[int]phase{}
	for now := range phase(200) {
		bytes, until := 128<<random.IntN(5), now+1+phase(random.IntN(6))
		n := room.take(bytes, now, until)
		first := room.all[n].offset
		if busyUntil[n] > now || first < -room.bytes || first+bytes > -routineBytes {
			t.Fatalf("in phase %d, temporary %d is in use or out of bounds: %+v", now, n, room)
		}
		busyUntil[n] = until
		for at := first; at < first+bytes; at += 128 {
			if owner, taken := owners[at]; taken && owner != n {
				t.Fatalf("temporaries %d and %d share offset %d", owner, n, at)
			}
			owners[at] = n
		}
	}
	if len(room.all) > 20 {
		t.Errorf("%d temporaries were made for at most 6 values at once", len(room.all))
	}
}
