package conv

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Type is that of the elements of all three tensors. Sums are formed in F32, and rounded to the nearest.
type Type uint32

// The types.
const (
	F32 Type = iota + 1
	F16
	BF16
)

func (t Type) String() string {
	if t.Size() == 0 {
		return fmt.Sprintf("Type(%d)", uint32(t))
	}
	return [...]string{F32: "f32", F16: "f16", BF16: "bf16"}[t]
}

// Size returns the bytes of an element, or 0 if t is no type.
func (t Type) Size() int {
	switch t {
	case F32:
		return 4
	case F16, BF16:
		return 2
	}
	return 0
}

// Direction says which tensor is computed from the other two.
type Direction uint32

// The directions. Going backward, Y holds the gradient of a loss by Y, and the result is its gradient by X or by W.
const (
	Forward         Direction = iota // Y
	BackwardData                     // X, which is also the transposed convolution of Y
	BackwardWeights                  // W
)

// Layout is the order of a tensor's dimensions in memory. There are no gaps.
type Layout uint32

// The layouts.
const (
	ChannelsFirst Layout = iota // as in NCHW and KCYX
	ChannelsLast                // as in NHWC and KYXC
)

// Memory is what a kernel can reach: a wavetank.Buffer or a wavetank.Pinned, of any element type.
type Memory interface {
	Addr() uint64
	Size() int
}

// A Tensor has fewer than 2³¹ elements.
type Tensor struct {
	Data   Memory
	Layout Layout
}

// An Axis is one spatial dimension.
type Axis struct {
	Input, Filter    int // the lengths of X and of W
	Pad              int // zeros at each end of X
	Stride, Dilation int // 0 counts as 1
}

func (a Axis) stride() int   { return cmp.Or(a.Stride, 1) }
func (a Axis) dilation() int { return cmp.Or(a.Dilation, 1) }

// reach returns the length of X that the filter spans.
func (a Axis) reach() int { return (a.Filter-1)*a.dilation() + 1 }

// Output returns the length of Y.
func (a Axis) Output() int { return max(a.Input+2*a.Pad-a.reach()+a.stride(), 0) / a.stride() }

// Problem describes, for each image n, filter k and position o,
//
//	Y[n, k, o] = sum over c and t of X[n, g*Channels/Groups + c, o*Stride + t*Dilation - Pad] * W[k, c, t]
//
// where g is the group of k. The result is overwritten, and must not overlap another tensor.
type Problem struct {
	Direction Direction
	Type      Type

	Batch             int
	Channels, Filters int    // of X and of Y, in all groups together
	Groups            int    // 0 counts as 1
	Axes              []Axis // one to three, from the outermost: depth, height, width

	X, W, Y Tensor
}

// ErrProblem means that a problem, or a solution for it, makes no sense. Nothing has run.
var ErrProblem = errors.New("invalid convolution")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrProblem, fmt.Sprintf(format, args...))
}

const maxAxes = 3

func (p *Problem) groups() int { return cmp.Or(p.Groups, 1) }

// check looks at all but the sizes of the tensors and their memory.
func (p *Problem) check() error {
	switch {
	case p.Type.Size() == 0 || p.Direction > BackwardWeights || max(p.X.Layout, p.W.Layout, p.Y.Layout) > ChannelsLast:
		return invalid("its type is missing, or that, its direction or a layout is unknown")
	case len(p.Axes) < 1 || len(p.Axes) > maxAxes:
		return invalid("it has %d axes, and must have from 1 to %d", len(p.Axes), maxAxes)
	case min(p.Batch, p.Channels, p.Filters, p.groups()) < 1:
		return invalid("the batch, channels, filters and groups must be at least 1, and are %d, %d, %d and %d",
			p.Batch, p.Channels, p.Filters, p.groups())
	case p.Channels%p.groups() != 0 || p.Filters%p.groups() != 0:
		return invalid("%d groups do not divide both %d channels and %d filters", p.Groups, p.Channels, p.Filters)
	}
	for i, a := range p.Axes {
		name := []string{"depth", "height", "width"}[maxAxes-len(p.Axes)+i]
		switch {
		case min(a.Input, a.Filter, a.Pad+1, a.stride(), a.dilation()) < 1:
			return invalid("in %s, the padding must be at least 0 and the rest at least 1: %+v", name, a)
		case max(a.Input, a.Filter, a.Pad, a.Stride, a.Dilation) > math.MaxInt32 || a.Input+2*a.Pad > math.MaxInt32:
			return invalid("in %s, the padded input and each other number must be below 2^31: %+v", name, a)
		case a.Output() < 1:
			return invalid("in %s, the filter spans %d, and the padded input only %d", name, a.reach(), a.Input+2*a.Pad)
		}
	}
	return nil
}
