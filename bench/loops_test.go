package main

import (
	"os"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// The kernels themselves need a build of Wavetank, and so package test runs them.
func TestLoopsInCAgreeWithTheReferences(t *testing.T) {
	testenv.Tool(t, "cc")
	w := &workspace{dir: t.TempDir()}
	testenv.Check(t, os.CopyFS(w.dir, sources))
	peers := slices.DeleteFunc(runners(1), func(r runner) bool { return r.role != peer })
	for _, k := range kernels {
		if !k.group.hasLoopInC() {
			continue
		}
		t.Run(k.name(), func(t *testing.T) {
			c, err := w.compare(t.Context(), k, k.small, peers, schedule{rounds: 1})
			testenv.Check(t, err)
			if len(c.Measurements) != 1 || c.Measurements[0].Runner != "c" {
				t.Errorf("got the peers %+v, want only c", c.Measurements)
			}
		})
	}
}

func TestHIPSizesLeaveAPartialWave(t *testing.T) {
	for _, k := range kernels {
		if k.group.hasLoopInC() && (k.size%64 == 0 || k.small%64 == 0) {
			t.Errorf("%s has the sizes %d and %d, and neither may be a multiple of 64", k.name(), k.size, k.small)
		}
	}
}

func TestSequentialLoopIsNoPeerForThreads(t *testing.T) {
	if slices.ContainsFunc(runners(2), func(r runner) bool { return r.name == "c" }) {
		t.Error("two threads are compared with a sequential loop")
	}
}
