package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A sweep times a whole `wavetank gemm`, on all cores, that runs and verifies many solutions of one product.
type sweep struct {
	Size      int             `json:"size"`
	Solutions int             `json:"solutions"`
	First     time.Duration   `json:"first_ns"` // with an empty cache, so that it compiles
	Rounds    []time.Duration `json:"rounds_ns"`
	// Cost is its time over that of one OpenBLAS thread for as many products.
	Cost ratio `json:"cost"`
}

func (w *workspace) sweep(ctx context.Context, k kernel, size, rounds int) (*sweep, error) {
	s := &sweep{Size: size, Solutions: 100}
	if size == k.small {
		s.Solutions = 4
	}
	line := fmt.Sprintf("gemm --gpu gfx942 -r f32_r -m %d -n %[1]d -k %[1]d "+
		"--algo_method all --requested_solution %d -i 1 -j 0 -v", size, s.Solutions)
	run := func() (time.Duration, error) {
		cmd := exec.CommandContext(ctx, w.wavetank, strings.Fields(line)...)
		cmd.Env = append(os.Environ(), "WAVETANK_CACHE="+w.path("kernel-cache"))
		cmd.Stderr = os.Stderr
		start := time.Now()
		err := cmd.Run()
		return time.Since(start), err
	}
	first, err := run()
	if err != nil {
		return nil, fmt.Errorf("wavetank gemm: %w", err)
	}
	s.First = first

	peer, err := w.startOpenBLAS(ctx, "peer-sgemm", sgemm(size))
	if err != nil {
		return nil, err
	}
	var costs pairs
	for range rounds {
		elapsed, err := run()
		if err != nil {
			return nil, fmt.Errorf("wavetank gemm: %w", err)
		}
		theirs, err := peer.time()
		if err != nil {
			return nil, err
		}
		s.Rounds = append(s.Rounds, elapsed)
		costs = append(costs, float64(elapsed)/float64(theirs)/float64(s.Solutions))
	}
	s.Cost = geometricMean(costs)
	return s, peer.finish()
}

func (s *sweep) write(w io.Writer) {
	if s != nil {
		fmt.Fprintf(w, "Verifying %d solutions of an sgemm of %d cubed: %.2f s, "+
			"which is %v times OpenBLAS's time; %.1f s with compiling\n",
			s.Solutions, s.Size, median(s.Rounds).Seconds(), s.Cost, s.First.Seconds())
	}
}
