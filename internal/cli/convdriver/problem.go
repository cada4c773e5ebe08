package convdriver

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/run/message"
)

// A Pass is one direction of a line, with the driver's names for it.
type Pass struct {
	conv.Problem
	title  string
	Result string // what it computes
	short  string // in the row of statistics
}

var passes = []Pass{
	{conv.Problem{Direction: conv.Forward}, "Forward", "Forward Convolution", "fwd"},
	{conv.Problem{Direction: conv.BackwardData}, "Backward Data", "Backward Convolution Data", "bwdd"},
	{conv.Problem{Direction: conv.BackwardWeights}, "Backward Weights", "Backward Convolution Weights", "bwdw"},
}

func (j *Job) usedAxes() []driverAxis { return j.axes[len(j.axes)-j.dimensions:] }

// Passes returns those that the line asks for.
func (j *Job) Passes() (chosen []Pass, err error) {
	p, err := j.problem()
	if err != nil {
		return nil, err
	}
	for i, pass := range passes {
		if j.directions != 0 && j.directions>>i&1 == 0 {
			continue
		}
		p.Direction = pass.Direction
		if j.mode == "trans" && p.Direction != conv.BackwardWeights {
			p.Direction = conv.BackwardData - p.Direction
		}
		pass.Problem = p
		chosen = append(chosen, pass)
	}
	return chosen, nil
}

// problem returns the line's, without a direction. A transposed convolution is the way back through the plain one that
// it undoes.
func (j *Job) problem() (conv.Problem, error) {
	p := conv.Problem{
		Type:  operations[j.operation],
		Batch: j.batch, Channels: j.channels, Filters: j.filters, Groups: j.groups,
	}
	for i, t := range []*conv.Tensor{&p.X, &p.W, &p.Y} {
		if layout := j.layouts[i]; layout != "" && len(layout) != 2+j.dimensions {
			return p, fmt.Errorf("the layout %s does not have the %d dimensions of --spatial_dim", layout, j.dimensions)
		} else if strings.HasSuffix(layout, "C") {
			t.Layout = conv.ChannelsLast
		}
	}
	if j.given["in_d"] && j.axes[0].Input > 1 && !j.given["spatial_dim"] {
		return p, errors.New("--in_d gives the input a depth: add --spatial_dim 3, or --spatial_dim 2 to leave it out")
	}
	if j.dimensions == 2 && j.axes[0] != (driverAxis{Axis: conv.Axis{Input: 32, Filter: 3, Stride: 1, Dilation: 1}}) {
		message.Note("the flags for the depth have no effect without --spatial_dim 3")
	}
	for _, given := range j.usedAxes() {
		a, err := j.axis(given)
		if err != nil {
			return p, err
		}
		p.Axes = append(p.Axes, a)
	}
	if j.mode == "trans" {
		p.Channels, p.Filters = p.Filters, p.Channels
		p.X, p.Y = p.Y, p.X
	}
	return p, nil
}

func (j *Job) axis(given driverAxis) (conv.Axis, error) {
	a := given.Axis
	switch {
	case j.padMode != "default" && (j.mode == "trans" || a.Dilation > 1 && a.Filter > 1):
		return a, fmt.Errorf("--pad_mode %s is only for --mode conv without dilation", j.padMode)
	case j.padMode == "same":
		a.Pad = max(a.Filter-cmp.Or(a.Input%a.Stride, a.Stride), 0) / 2
	case j.padMode == "valid":
		a.Pad = 0
	}
	if j.mode != "trans" {
		if given.outputPad != 0 {
			message.Note("--trans_output_pad has no effect without --mode trans")
		}
		return a, nil
	}
	if given.outputPad >= a.Stride {
		return a, fmt.Errorf("a --trans_output_pad of %d must be less than the stride, %d", given.outputPad, a.Stride)
	}
	a.Input = (a.Input-1)*a.Stride + (a.Filter-1)*a.Dilation + 1 - 2*a.Pad + given.outputPad
	if a.Input < 1 {
		return a, fmt.Errorf("a padding of %d leaves nothing of the transposed output", a.Pad)
	}
	return a, nil
}

// String returns the line as MIOpen would log it.
func (j *Job) String() string {
	d, h, w := j.axes[0], j.axes[1], j.axes[2]
	line := fmt.Appendf(nil, "MIOpenDriver %s -n %d -c %d", j.operation, j.batch, j.channels)
	line = fmt.Appendf(line, " -H %d -W %d -k %d -y %d -x %d", h.Input, w.Input, j.filters, h.Filter, w.Filter)
	line = fmt.Appendf(line, " -p %d -q %d -u %d -v %d", h.Pad, w.Pad, h.Stride, w.Stride)
	line = fmt.Appendf(line, " -l %d -j %d", h.Dilation, w.Dilation)
	if j.dimensions == 3 {
		line = fmt.Appendf(line, " --in_d %d --fil_d %d --pad_d %d --conv_stride_d %d --dilation_d %d --spatial_dim 3",
			d.Input, d.Filter, d.Pad, d.Stride, d.Dilation)
	}
	for i, name := range []string{"in", "fil", "out"} {
		if strings.HasSuffix(j.layouts[i], "C") {
			line = fmt.Appendf(line, " --%s_layout %s", name, j.layouts[i])
		}
		if pad := j.axes[i].outputPad; pad != 0 {
			line = fmt.Appendf(line, " --trans_output_pad_%c %d", "dhw"[i], pad)
		}
	}
	if j.padMode != "default" {
		line = fmt.Append(line, " -z ", j.padMode)
	}
	return fmt.Sprintf("%s -m %s -g %d -F %d -t %d", line, j.mode, j.groups, j.directions, j.time)
}
