package conv_test

import (
	"iter"
	"math/rand/v2"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/format/number"
)

// An array is a tensor on the host. Its shape has the channels second, whatever its layout.
type array struct {
	*conv.Tensor
	shape  []int
	values []float64
	buffer *wavetank.Buffer[byte]
}

// at returns an element, or nil in the padding.
func (a *array) at(outer, channel int, position []int) *float64 {
	i, positions := 0, 1
	for axis, x := range position {
		if length := a.shape[2+axis]; x >= 0 && x < length {
			i, positions = i*length+x, positions*length
		} else {
			return nil
		}
	}
	if a.Layout == conv.ChannelsLast {
		return &a.values[(outer*positions+i)*a.shape[1]+channel]
	}
	return &a.values[(outer*a.shape[1]+channel)*positions+i]
}

func volume(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

func indices(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		index := make([]int, len(shape))
		for i := range volume(shape) {
			for axis, length := range shape {
				index[axis], i = i%length, i/length
			}
			if !yield(index) {
				return
			}
		}
	}
}

// A sum is a problem with random small integers, and its result by the formula in the comment of [conv.Problem].
type sum struct {
	conv.Problem
	format  *number.Format
	x, w, y array
	result  *array
}

func newSum(t *testing.T, d *wavetank.Device, p conv.Problem, random *rand.Rand) *sum {
	formats := map[conv.Type]*number.Format{conv.F32: number.F32, conv.F16: number.F16, conv.BF16: number.BF16}
	s := &sum{Problem: p, format: formats[p.Type]}
	s.x = array{Tensor: &s.X, shape: []int{p.Batch, p.Channels}}
	s.w = array{Tensor: &s.W, shape: []int{p.Filters, p.Channels / p.Groups}}
	s.y = array{Tensor: &s.Y, shape: []int{p.Batch, p.Filters}}
	for _, a := range p.Axes {
		outputs := (a.Input+2*a.Pad-(a.Filter-1)*a.Dilation-1)/a.Stride + 1
		s.x.shape = append(s.x.shape, a.Input)
		s.w.shape = append(s.w.shape, a.Filter)
		s.y.shape = append(s.y.shape, outputs)
	}
	s.result = [...]*array{conv.Forward: &s.y, conv.BackwardData: &s.x, conv.BackwardWeights: &s.w}[p.Direction]
	for _, a := range []*array{&s.x, &s.w, &s.y} {
		a.values = make([]float64, volume(a.shape))
		for i := 0; a != s.result && i < len(a.values); i++ {
			a.values[i] = float64(random.IntN(9) - 4)
		}
		data := make([]byte, len(a.values)*s.format.Size)
		s.format.Encode(data, a.values)
		a.buffer = must(wavetank.Upload(d, data))
		a.Data = a.buffer
		t.Cleanup(a.buffer.Free)
	}
	s.addTerms()
	return s
}

func (s *sum) addTerms() {
	position := make([]int, len(s.Axes))
	for out := range indices(s.y.shape) {
		image, filter := out[0], out[1]
		y, first := s.y.at(image, filter, out[2:]), filter/(s.Filters/s.Groups)*(s.Channels/s.Groups)
		for tap := range indices(s.w.shape[1:]) {
			for i, a := range s.Axes {
				position[i] = out[2+i]*a.Stride + tap[1+i]*a.Dilation - a.Pad
			}
			switch x, w := s.x.at(image, first+tap[0], position), s.w.at(filter, tap[0], tap[1:]); {
			case x == nil:
			case s.Direction == conv.Forward:
				*y += *x * *w
			case s.Direction == conv.BackwardData:
				*x += *y * *w
			default:
				*w += *x * *y
			}
		}
	}
}

// check starts from a result full of NaNs.
func (s *sum) check(t *testing.T, what string, solve func(conv.Problem) error) {
	t.Helper()
	data := make([]byte, s.result.buffer.Len())
	for i := range data {
		data[i] = 0xff
	}
	if err := s.result.buffer.Write(data); err != nil {
		t.Fatal(err)
	}
	if err := solve(s.Problem); err != nil {
		t.Fatalf("%s on %+v: %v", what, s.Problem, err)
	}
	got := make([]float64, len(s.result.values))
	s.format.Decode(got, must(s.result.buffer.Read()))
	for i, want := range s.result.values {
		if got[i] != s.format.Round(want) {
			t.Fatalf("%s on %+v: element %d is %v, want %v", what, s.Problem, i, got[i], want)
		}
	}
}
