package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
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

func (w *workspace) sweep(ctx context.Context, k kernel, size int, timing schedule) (*sweep, error) {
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

	asProduct := kernel{file: k.file, problem: k.problem, group: product}
	peers := slices.DeleteFunc(runners(1), func(r runner) bool { return r.role != peer })
	var costs pairs
	for range timing.rounds {
		elapsed, err := run()
		if err != nil {
			return nil, fmt.Errorf("wavetank gemm: %w", err)
		}
		c, err := w.compare(ctx, asProduct, size, peers, schedule{1, timing.period})
		if err != nil {
			return nil, err
		}
		s.Rounds = append(s.Rounds, elapsed)
		costs = append(costs, float64(elapsed)/float64(c.in(peer).Rounds[0])/float64(s.Solutions))
	}
	s.Cost = geometricMean(costs)
	return s, nil
}

func (s *sweep) write(w io.Writer) {
	if s != nil {
		fmt.Fprintf(w, "Verifying %d solutions of an sgemm of %d cubed: %.2f s, "+
			"which is %v times OpenBLAS's time; %.1f s with compiling\n",
			s.Solutions, s.Size, median(s.Rounds).Seconds(), s.Cost, s.First.Seconds())
	}
}
