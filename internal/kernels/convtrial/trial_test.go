package convtrial_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/kernels/convtrial"
	"github.com/wavetank/wavetank/internal/testenv"
)

// faulty solves another problem than the one that it is given, or none.
type faulty struct {
	*conv.Library
	spoil func(*conv.Problem) (runs bool)
}

func (f faulty) Run(ctx context.Context, p conv.Problem, s conv.Solution) error {
	p.Axes = slices.Clone(p.Axes)
	if runs := f.spoil(&p); !runs {
		return nil
	}
	return f.Library.Run(ctx, p, s)
}

func open(t *testing.T, config wavetank.Config) (*wavetank.Device, *conv.Library) {
	d, err := wavetank.Open(config)
	testenv.Check(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return d, conv.New(d, conv.Config{})
}

func TestVerifyTellsRightFromWrong(t *testing.T) {
	for _, gpu := range []string{"gfx90a", "gfx1100"} {
		t.Run(gpu, func(t *testing.T) { verifyEachFault(t, gpu) })
	}
}

// RDNA3's drift decides the ties of a bf16, of which long sums have many.
func TestVerifyAllowsForDrift(t *testing.T) {
	d, library := open(t, wavetank.Config{GPU: "gfx1100"})
	p := conv.Problem{Type: conv.BF16, Batch: 1, Channels: 40, Filters: 32, Axes: []conv.Axis{{Input: 200, Filter: 3}}}
	trial, err := convtrial.Start(d, library, p)
	testenv.Check(t, err)
	defer trial.Close()
	if difference, err := trial.Verify(t.Context(), conv.Solution{}); err != nil || difference != 0 {
		t.Errorf("got %v, %v", difference, err)
	}
}

func verifyEachFault(t *testing.T, gpu string) {
	d, library := open(t, wavetank.Config{GPU: gpu})
	for fault, spoil := range map[string]func(*conv.Problem) bool{
		"":             func(*conv.Problem) bool { return true },
		"no launch":    func(*conv.Problem) bool { return false },
		"one image":    func(p *conv.Problem) bool { p.Batch--; return true },
		"other layout": func(p *conv.Problem) bool { p.X.Layout = conv.ChannelsLast; return true },
		"other taps":   func(p *conv.Problem) bool { p.Axes[0].Pad, p.Axes[0].Dilation = 2, 2; return true },
	} {
		for _, typ := range []conv.Type{conv.F32, conv.F16, conv.BF16} {
			for direction := range conv.BackwardWeights + 1 {
				p := conv.Problem{Direction: direction, Type: typ, Batch: 2, Channels: 6, Filters: 4, Groups: 2}
				p.Axes = []conv.Axis{{Input: 7, Filter: 3, Pad: 1}, {Input: 8, Filter: 2, Stride: 3}}
				p.W.Layout = conv.ChannelsLast
				trial, err := convtrial.Start(d, faulty{library, spoil}, p)
				testenv.Check(t, err)
				difference, err := trial.Verify(t.Context(), conv.Solution{})
				if err != nil || (difference < convtrial.Tolerance) != (fault == "") {
					t.Errorf("with the fault %q in %+v, got %v, %v", fault, p, difference, err)
				}
				trial.Close()
			}
		}
	}
}

func TestShortageIsAnError(t *testing.T) {
	d, library := open(t, wavetank.Config{Memory: 64 << 20})
	p := conv.Problem{Type: conv.F32, Batch: 1, Channels: 1, Filters: 1}
	p.Axes = []conv.Axis{{Input: math.MaxInt32, Filter: 1}}
	if _, err := convtrial.Start(d, library, p); !errors.Is(err, wavetank.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}
