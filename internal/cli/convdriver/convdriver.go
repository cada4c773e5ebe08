// Package convdriver is 'wavetank conv': it verifies and times convolutions with the flags and the output of MIOpen's
// client, MIOpenDriver. Package convtrial runs and checks each convolution.
package convdriver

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

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/cli/client"
	"github.com/wavetank/wavetank/internal/kernels/convtrial"
	"github.com/wavetank/wavetank/internal/run/exit"
	"github.com/wavetank/wavetank/internal/run/message"
)

// A Driver runs jobs on one device.
type Driver struct {
	Device  *wavetank.Device
	Library *conv.Library
	Out     io.Writer

	noticeGiven bool // that the times are the emulator's
}

// Run prints a job's line, and then runs each of its passes.
func (d *Driver) Run(ctx context.Context, j *Job) error {
	passes, err := j.Passes()
	if err != nil {
		return err
	}
	fmt.Fprintln(d.Out, j)
	var wrong []string
	for _, p := range passes {
		right, err := d.try(ctx, j, p)
		switch {
		case errors.Is(err, wavetank.ErrOutOfMemory):
			return exit.Differs(err)
		case err != nil:
			return err
		case !right:
			wrong = append(wrong, strings.ToLower(p.title))
		}
	}
	if wrong != nil {
		return exit.Differs(fmt.Errorf("the result differs from the host's: %s", strings.Join(wrong, ", ")))
	}
	return nil
}

func (d *Driver) try(ctx context.Context, j *Job, p Pass) (right bool, err error) {
	solutions, err := d.solutions(j, p.Problem)
	if err != nil {
		return false, err
	}
	t, err := convtrial.Start(d.Device, d.Library, p.Problem)
	if err != nil {
		return false, err
	}
	defer t.Close()
	s := solutions[0]
	if j.search != 0 {
		s, err = fastest(ctx, t, solutions)
	}
	var difference float64
	// This run also does the translating, which is no part of a time.
	if err == nil && j.verify != 0 {
		difference, err = t.Verify(ctx, s)
	} else if err == nil {
		_, err = t.Time(ctx, s, 1)
	}
	if err == nil && (j.time != 0 || j.wall != 0) {
		err = d.time(ctx, j, p, t, s)
	}
	right = difference < convtrial.Tolerance
	switch {
	case err != nil || j.verify == 0:
	case right:
		fmt.Fprintf(d.Out, "%s Verifies OK on CPU reference (%g < %g)\n", p.Result, difference, convtrial.Tolerance)
	default:
		fmt.Fprintf(d.Out, "%s FAILED: %g > %g\n", p.Result, difference, convtrial.Tolerance)
	}
	return right, err
}

// solutions returns those that a line leaves open.
func (d *Driver) solutions(j *Job, p conv.Problem) ([]conv.Solution, error) {
	all, err := d.Library.Solutions(p)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(s conv.Solution) bool { return s.Name == j.solution }); i >= 0 {
		return all[i : i+1], nil
	}
	if id, err := strconv.Atoi(j.solution); err != nil {
		return nil, fmt.Errorf("--solution: %q is none of those that 'wavetank rank show' lists for this problem",
			j.solution)
	} else if id >= 0 {
		message.Note("--solution is the number of one of MIOpen's solvers, so the ranker chooses")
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
func (d *Driver) time(ctx context.Context, j *Job, p Pass, t *convtrial.Trial, s conv.Solution) error {
	const implicitGEMM = 5 // among MIOpen's algorithms
	mean, err := t.Time(ctx, s, j.iterations)
	if err != nil {
		return err
	}
	if !d.noticeGiven {
		fmt.Fprintln(d.Out, client.TimingNotice(d.Device))
		d.noticeGiven = true
	}
	nanoseconds := float64(cmp.Or(mean, 1))
	fmt.Fprintf(d.Out, "MIOpen %s Conv. Algorithm: %d, Solution: %d/%s\n", p.title, implicitGEMM, s.Index, s.Name)
	fmt.Fprintf(d.Out, "GPU Kernel Time %s Conv. Elapsed: %f ms (average)\n", p.title, nanoseconds/1e6)
	if j.show != 0 {
		r := j.statistics(p, t, nanoseconds)
		fmt.Fprintf(d.Out, "stats: %s\nstats: %s\n", strings.Join(r.Names, ", "), strings.Join(r.Values, ", "))
	}
	return nil
}

// statistics returns the driver's row for a pass that has taken some time.
func (j *Job) statistics(p Pass, t *convtrial.Trial, nanoseconds float64) *client.Row {
	r := new(client.Row)
	unused := len(j.axes) - j.dimensions
	outputNames := []string{"do", "ho", "wo"}[unused:]
	filterNames := []string{"z", "y", "x"}[unused:]
	var filter []string
	for _, a := range p.Axes {
		filter = append(filter, strconv.Itoa(a.Filter))
	}
	r.Text("name", fmt.Sprintf("%s-conv%su%d", p.short, strings.Join(filter, "x"), p.Axes[0].Stride))
	r.Int("n", j.batch)
	r.Int("c", j.channels)
	for i, a := range p.Axes {
		if j.mode == "trans" { // its output is the input of the convolution that it undoes
			r.Int(outputNames[i], a.Input)
		} else {
			r.Int(outputNames[i], a.Output())
		}
	}
	for i, length := range filter {
		r.Text(filterNames[i], length)
	}
	read, written := t.Bytes()
	r.Int("k", j.filters)
	r.Text("flopCnt", fmt.Sprintf("%.0f", t.Flops()))
	r.Int("bytesRead", read)
	r.Int("bytesWritten", written)
	r.Float("GFLOPs", t.Flops()/nanoseconds)
	r.Float("GB/s", float64(read+written)/nanoseconds)
	r.Text("timeMs", fmt.Sprintf("%f", nanoseconds/1e6))
	return r
}
