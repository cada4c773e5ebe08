package hostcpu

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestJoiningTakesAFreeCPUAndPinsNothing(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	affinity := func() (set unix.CPUSet) {
		if err := unix.SchedGetaffinity(0, &set); err != nil {
			t.Fatal(err)
		}
		return set
	}
	allowed := affinity()

	var crew Crew
	crew.Stay()
	for members := 2; members <= allowed.Count()+1; members++ {
		crew.Join()
		if got, want := crew.taken.Count(), min(members, allowed.Count()); got != want {
			t.Fatalf("%d members have %d CPUs, want %d", members, got, want)
		}
		if now := affinity(); now != allowed {
			t.Fatalf("the thread may now run on %d CPUs, of %d", now.Count(), allowed.Count())
		}
	}
}
