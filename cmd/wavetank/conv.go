package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/kernels/convtrial"
)

func newConvCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "conv [conv|convfp16|convbfp16] [flags]",
		Aliases: []string{"convfp16", "convbfp16"},
		Short:   "Verify and time a convolution, with MIOpenDriver's flags",
		Long: `Compute a convolution and its gradients with kernels on the emulated GPU, and check them against the host.
A line that MIOpen has logged can be pasted as it is. Times are the emulator's, and not a GPU's.

The exit status is 1 if a check or an allocation failed, and 125 if a shape or a flag cannot be honoured.`,
		Example: `  wavetank conv convfp16 -n 1 -c 64 -H 56 -W 56 -k 64 -y 3 -x 3 -p 1 -q 1 -t 1
  wavetank conv --gpu gfx942 --from miopen.log -t 0`,
		DisableFlagsInUseLine: true,
		DisableFlagParsing:    true,
	}
	var library libraryFlags
	o := newOrder(cmd, driverClient, newConvJob)
	library.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.CalledAs() != cmd.Name() {
			args = slices.Insert(args, 0, "--"+operationFlag+"="+cmd.CalledAs())
		}
		return o.onDevice(args, library.device, func(d *wavetank.Device) error {
			b := convBench{device: d, library: library.conv(d), out: cmd.OutOrStdout()}
			return o.each(func(j *convJob) error { return b.run(cmd.Context(), j) })
		})
	}
	return cmd
}

type convBench struct {
	device   *wavetank.Device
	library  *conv.Library
	out      io.Writer
	labelled bool
}

func (b *convBench) run(ctx context.Context, j *convJob) error {
	passes, err := j.passes()
	if err != nil {
		return err
	}
	fmt.Fprintln(b.out, j)
	var wrong []string
	for _, p := range passes {
		switch right, err := b.try(ctx, j, p); {
		case errors.Is(err, wavetank.ErrOutOfMemory):
			return exitWith(statusDiffers, err)
		case err != nil:
			return err
		case !right:
			wrong = append(wrong, strings.ToLower(p.title))
		}
	}
	if wrong != nil {
		return exitWith(statusDiffers, fmt.Errorf("the result differs from the host's: %s", strings.Join(wrong, ", ")))
	}
	return nil
}

func (b *convBench) try(ctx context.Context, j *convJob, p pass) (right bool, err error) {
	solutions, err := b.solutions(j, p.Problem)
	if err != nil {
		return false, err
	}
	t, err := convtrial.Start(b.device, b.library, p.Problem)
	if err != nil {
		return false, err
	}
	defer t.Close()
	s, difference := solutions[0], 0.0
	if j.search != 0 {
		s, err = fastest(ctx, t, solutions)
	}
	// This run also does the translating, which is no part of a time.
	if err == nil && j.verify != 0 {
		difference, err = t.Verify(ctx, s)
	} else if err == nil {
		_, err = t.Time(ctx, s, 1)
	}
	if err == nil && (j.time != 0 || j.wall != 0) {
		err = b.time(ctx, j, p, t, s)
	}
	switch right = difference < convtrial.Tolerance; {
	case err != nil || j.verify == 0:
	case right:
		fmt.Fprintf(b.out, "%s Verifies OK on CPU reference (%g < %g)\n", p.result, difference, convtrial.Tolerance)
	default:
		fmt.Fprintf(b.out, "%s FAILED: %g > %g\n", p.result, difference, convtrial.Tolerance)
	}
	return right, err
}

// solutions returns those that a line leaves open.
func (b *convBench) solutions(j *convJob, p conv.Problem) ([]conv.Solution, error) {
	all, err := b.library.Solutions(p)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(s conv.Solution) bool { return s.Name == j.solution }); i >= 0 {
		return all[i : i+1], nil
	}
	if id, err := strconv.Atoi(j.solution); err != nil {
		return nil, fmt.Errorf("--solution: %q is none of those that 'wavetank rank show' lists for this problem", j.solution)
	} else if id >= 0 {
		note("--solution is the number of one of MIOpen's solvers, so the ranker chooses")
	}
	return all, nil
}

// fastest gives each solution a second run, since its first may have to be translated.
func fastest(ctx context.Context, t *convtrial.Trial, solutions []conv.Solution) (best conv.Solution, err error) {
	least := time.Duration(math.MaxInt64)
	for _, s := range slices.Repeat(solutions, 2) {
		taken, err := t.Time(ctx, s, 1)
		if err != nil {
			return best, err
		} else if taken < least {
			best, least = s, taken
		}
	}
	return best, nil
}

// time prints the driver's lines, which scripts read.
func (b *convBench) time(ctx context.Context, j *convJob, p pass, t *convtrial.Trial, s conv.Solution) error {
	const implicitGEMM = 5 // among MIOpen's algorithms
	mean, err := t.Time(ctx, s, j.iterations)
	if err != nil {
		return err
	}
	if !b.labelled {
		fmt.Fprintln(b.out, emulatorTime(b.device))
		b.labelled = true
	}
	nanoseconds := float64(cmp.Or(mean, 1))
	fmt.Fprintf(b.out, "MIOpen %s Conv. Algorithm: %d, Solution: %d/%s\n", p.title, implicitGEMM, s.Index, s.Name)
	fmt.Fprintf(b.out, "GPU Kernel Time %s Conv. Elapsed: %f ms (average)\n", p.title, nanoseconds/1e6)
	if j.show == 0 {
		return nil
	}
	r, letters := new(row), len(j.axes)-j.dimensions
	var filter []string
	for _, a := range p.Axes {
		filter = append(filter, strconv.Itoa(a.Filter))
	}
	put(r, "name", fmt.Sprintf("%s-conv%su%d", p.short, strings.Join(filter, "x"), p.Axes[0].Stride))
	put(r, "n", j.batch)
	put(r, "c", j.channels)
	for i, a := range p.Axes {
		put(r, []string{"do", "ho", "wo"}[letters+i], map[string]int{"conv": a.Output(), "trans": a.Input}[j.mode])
	}
	for i, length := range filter {
		put(r, []string{"z", "y", "x"}[letters+i], length)
	}
	read, written := t.Bytes()
	put(r, "k", j.filters)
	put(r, "flopCnt", fmt.Sprintf("%.0f", t.Flops()))
	put(r, "bytesRead", read)
	put(r, "bytesWritten", written)
	put(r, "GFLOPs", sixDigits(t.Flops()/nanoseconds))
	put(r, "GB/s", sixDigits(float64(read+written)/nanoseconds))
	put(r, "timeMs", fmt.Sprintf("%f", nanoseconds/1e6))
	fmt.Fprintf(b.out, "stats: %s\nstats: %s\n", strings.Join(r.names, ", "), strings.Join(r.values, ", "))
	return nil
}
