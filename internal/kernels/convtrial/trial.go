// Package convtrial runs one convolution on generated data, and checks it against the host.
//
// The data are eighths, whose sums are exact in any order, so a right result equals the host's, but for
// RDNA3's drift. The reference shares nothing with the library's lowering.
package convtrial

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/format/number"
	"github.com/wavetank/wavetank/internal/host/hostmem"
)

// Library is what a trial runs and checks: a [conv.Library].
type Library interface {
	Describe(conv.Problem) (string, error)
	Run(context.Context, conv.Problem, conv.Solution) error
}

// The data are eighths, from -1 to 1. Every type holds those, and their sums are exact in
// any order, so a right result is the host's to the last bit, and one wrong term shows.
const (
	denominator = 8

	// Tolerance is half the least difference between two sums.
	Tolerance = 0.5 / (denominator * denominator)
)

var formats = map[conv.Type]*number.Format{conv.F32: number.F32, conv.F16: number.F16, conv.BF16: number.BF16}

// A tensor has its values on the host with the channels last, whatever its layout on the device.
type tensor struct {
	*conv.Tensor
	outer, channels, positions int
	values                     []float32
	buffer                     *wavetank.Buffer[byte]
}

func (t *tensor) len() int { return t.outer * t.channels * t.positions }

// place returns where the ith value lies on the device.
func (t *tensor) place(i int) int {
	if t.Layout == conv.ChannelsLast {
		return i
	}
	position := i / t.channels
	return (position/t.positions*t.channels+i%t.channels)*t.positions + position%t.positions
}

// A Trial is a convolution whose operands lie ready on the device.
type Trial struct {
	library Library
	problem conv.Problem
	format  *number.Format
	x, w, y tensor
	result  *tensor
	drift   float64 // how far a right sum may be off before it is rounded
}

// Start prepares a trial of a problem without Data. If memory is short, it fails with [wavetank.ErrOutOfMemory].
func Start(d *wavetank.Device, library Library, p conv.Problem) (*Trial, error) {
	if _, err := library.Describe(p); err != nil {
		return nil, err
	}
	t := &Trial{library: library, problem: p, format: formats[p.Type]}
	if gpu, _ := target.Lookup(d.GPU()); gpu.Has(target.DriftingSums) && p.Type != conv.F32 {
		t.drift = Tolerance / 2
	}
	t.x = tensor{Tensor: &t.problem.X, outer: p.Batch, channels: p.Channels, positions: 1}
	t.w = tensor{Tensor: &t.problem.W, outer: p.Filters, channels: p.Channels / max(p.Groups, 1), positions: 1}
	t.y = tensor{Tensor: &t.problem.Y, outer: p.Batch, channels: p.Filters, positions: 1}
	for _, a := range p.Axes {
		t.x.positions *= a.Input
		t.w.positions *= a.Filter
		t.y.positions *= a.Output()
	}
	t.result = [...]*tensor{conv.Forward: &t.y, conv.BackwardData: &t.x, conv.BackwardWeights: &t.w}[p.Direction]
	// Each element is on the device, in a float, and in a copy on its way.
	need := uint64((t.x.len() + t.w.len() + t.y.len()) * (2*p.Type.Size() + 4))
	if atHand, known := hostmem.Available(); known && need > atHand {
		return nil, fmt.Errorf("%w: the tensors need %s, and %s is at hand",
			wavetank.ErrOutOfMemory, hostmem.GiB(need), hostmem.GiB(atHand))
	}
	for seed, each := range []*tensor{&t.x, &t.w, &t.y} {
		if err := t.fill(d, each, uint64(seed)); err != nil {
			t.Close()
			return nil, err
		}
	}
	return t, nil
}

func (t *Trial) fill(d *wavetank.Device, each *tensor, seed uint64) (err error) {
	each.buffer, err = wavetank.Alloc[byte](d, each.len()*t.format.Size)
	if err != nil {
		return err
	}
	each.Data = each.buffer
	if each == t.result {
		return nil
	}
	var bits [2*denominator + 1]uint64
	for i := range bits {
		bits[i] = t.format.Bits(float64(i-denominator) / denominator)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	data := make([]byte, each.buffer.Len())
	each.values = make([]float32, each.len())
	for i := range each.values {
		drawn := random.IntN(len(bits))
		each.values[i] = float32(drawn-denominator) / denominator
		t.format.Put(data[each.place(i)*t.format.Size:], bits[drawn])
	}
	return each.buffer.Write(data)
}

// Close frees the device's memory.
func (t *Trial) Close() {
	for _, each := range []*tensor{&t.x, &t.w, &t.y} {
		if each.buffer != nil {
			each.buffer.Free()
		}
	}
}

// Bytes returns the sizes of the two operands together, and of the result.
func (t *Trial) Bytes() (read, written int) {
	written = t.result.buffer.Size()
	return t.x.buffer.Size() + t.w.buffer.Size() + t.y.buffer.Size() - written, written
}

// Flops counts two for each term, as MIOpen does, even in the padding.
func (t *Trial) Flops() float64 {
	return 2 * float64(t.y.len()) * float64(t.w.channels) * float64(t.w.positions)
}

// Time returns the mean time of some runs of a solution.
func (t *Trial) Time(ctx context.Context, s conv.Solution, runs int) (time.Duration, error) {
	start := time.Now()
	for range runs {
		if err := cmp.Or(t.library.Run(ctx, t.problem, s), context.Cause(ctx)); err != nil {
			return 0, err
		}
	}
	return time.Since(start) / time.Duration(runs), nil
}

// Verify runs a solution, and returns the greatest difference from the host's result.
// An element that is not written makes that NaN.
func (t *Trial) Verify(ctx context.Context, s conv.Solution) (float64, error) {
	data := slices.Repeat([]byte{0xff}, t.result.buffer.Len()) // NaNs, in each type
	err := t.result.buffer.Write(data)
	if err == nil {
		err = t.library.Run(ctx, t.problem, s)
	}
	if err == nil {
		err = t.result.buffer.ReadInto(data)
	}
	if err != nil {
		return 0, err
	}
	if t.result.values == nil {
		t.reference()
	}
	var worst float64
	got := make([]float64, 1)
	for i, want := range t.result.values {
		t.format.Decode(got, data[t.result.place(i)*t.format.Size:])
		if got[0] != float64(want) {
			least, most := t.format.Round(float64(want)-t.drift), t.format.Round(float64(want)+t.drift)
			worst = max(worst, least-got[0], got[0]-most)
		}
	}
	return worst, nil
}
