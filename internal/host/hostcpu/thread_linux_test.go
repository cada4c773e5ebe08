package hostcpu

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestClaimingAFreeCPUPinsNothing(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	affinity := func() (set unix.CPUSet) {
		testenv.Check(t, unix.SchedGetaffinity(0, &set))
		return set
	}
	allowed := affinity()

	var cpus Occupied
	cpus.ClaimCurrent()
	for threads := 2; threads <= allowed.Count()+1; threads++ {
		cpus.ClaimFree()
		if got, want := cpus.taken.Count(), min(threads, allowed.Count()); got != want {
			t.Fatalf("%d threads have %d CPUs, want %d", threads, got, want)
		}
		if now := affinity(); now != allowed {
			t.Fatalf("the thread may now run on %d CPUs, of %d", now.Count(), allowed.Count())
		}
	}
}
