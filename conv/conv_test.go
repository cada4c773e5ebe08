package conv_test

import (
	"bytes"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/conv"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/testenv"
)

var types = []conv.Type{conv.F32, conv.F16, conv.BF16}

// open asks for plain sums, which are exact for small integers on every GPU.
func open(t *testing.T, gpu string) *wavetank.Device {
	d := must(wavetank.Open(wavetank.Config{GPU: gpu, MFMA: "fast"}))
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func randomProblem(r *rand.Rand) conv.Problem {
	upTo := func(n int) int { return 1 + r.IntN(n) }
	p := conv.Problem{Direction: conv.Direction(r.IntN(3)), Type: types[r.IntN(3)], Batch: upTo(3), Groups: upTo(upTo(4))}
	p.Channels, p.Filters = p.Groups*upTo(upTo(24)), p.Groups*upTo(upTo(40))
	for _, t := range []*conv.Tensor{&p.X, &p.W, &p.Y} {
		t.Layout = conv.Layout(r.IntN(2))
	}
	for axes := upTo(3); len(p.Axes) < axes; {
		a := conv.Axis{
			Input: upTo(24 / axes), Filter: upTo(6 - axes),
			Pad: r.IntN(upTo(4)), Stride: upTo(upTo(6)), Dilation: upTo(upTo(4)),
		}
		if (a.Filter-1)*a.Dilation < a.Input+2*a.Pad {
			p.Axes = append(p.Axes, a)
		}
	}
	return p
}

func TestRandomConvolutions(t *testing.T) {
	for seed, gpu := range target.Families() {
		d, random := open(t, gpu.Name), rand.New(rand.NewPCG(uint64(seed), 0))
		library := conv.New(d, conv.Config{})
		for range testenv.Extent(80, 200) {
			s := newSum(t, d, randomProblem(random), random)
			s.check(t, gpu.Name, func(p conv.Problem) error { return library.Convolve(t.Context(), p) })
			solutions := must(library.Solutions(s.Problem))
			other := solutions[random.IntN(len(solutions))]
			s.check(t, gpu.Name+" with "+other.Name, func(p conv.Problem) error { return library.Run(t.Context(), p, other) })
		}
	}
}

func TestEverySolution(t *testing.T) {
	for _, gpu := range target.Families() {
		d, random := open(t, gpu.Name), rand.New(rand.NewPCG(1, 0))
		library := conv.New(d, conv.Config{})
		for i, typ := range types {
			p := conv.Problem{Direction: conv.Direction(i), Type: typ, Batch: 2, Channels: 38, Filters: 70, Groups: 2}
			p.Axes = []conv.Axis{
				{Input: 9, Filter: 3, Pad: 1, Stride: 1, Dilation: 1},
				{Input: 8, Filter: 3, Pad: 2, Stride: 1, Dilation: 2},
			}
			s, solutions := newSum(t, d, p, random), must(library.Solutions(p))
			if !slices.ContainsFunc(solutions, func(s conv.Solution) bool { return s.SplitK > 1 }) {
				t.Errorf("none splits: %v", solutions)
			}
			for _, each := range solutions {
				s.check(t, gpu.Name+" with "+each.Name, func(p conv.Problem) error { return library.Run(t.Context(), p, each) })
			}
		}
	}
}

// line filters three numbers with one tap.
func line(d *wavetank.Device, x ...float32) (conv.Problem, *wavetank.Buffer[float32]) {
	y := must(wavetank.Alloc[float32](d, 3))
	return conv.Problem{
		Type: conv.F32, Batch: 1, Channels: 1, Filters: 1, Axes: []conv.Axis{{Input: 3, Filter: 1}},
		X: conv.Tensor{Data: must(wavetank.Upload(d, x))},
		W: conv.Tensor{Data: must(wavetank.Upload(d, []float32{2}))},
		Y: conv.Tensor{Data: y},
	}, y
}

// A tile is larger than this problem, and what fills it up must not reach the result.
func TestAnInfinityStaysInItsPlace(t *testing.T) {
	d, infinity := open(t, "gfx942"), float32(math.Inf(1))
	p, y := line(d, 1, infinity, 3)
	err := conv.New(d, conv.Config{}).Convolve(t.Context(), p)
	if err != nil || !slices.Equal(must(y.Read()), []float32{2, infinity, 6}) {
		t.Errorf("got %v, %v", must(y.Read()), err)
	}
}

func TestRefusals(t *testing.T) {
	d := open(t, "gfx90a")
	library := conv.New(d, conv.Config{})
	for want, spoil := range map[string]func(*conv.Problem){
		"its type is missing":        func(p *conv.Problem) { p.Type = 0 },
		"it has 0 axes":              func(p *conv.Problem) { p.Axes = nil },
		"must be at least 1":         func(p *conv.Problem) { p.Batch = 0 },
		"2 groups do not divide":     func(p *conv.Problem) { p.Groups = 2 },
		"padding must be at least 0": func(p *conv.Problem) { p.Axes[0].Pad = -1 },
		"must be below 2^31":         func(p *conv.Problem) { p.Axes[0].Dilation = math.MaxInt },
		"in width, the filter spans": func(p *conv.Problem) { p.Axes[0].Filter = 4 },
		"fewer than 2^31 elements":   func(p *conv.Problem) { p.Batch, p.Channels = 1<<40, 1<<40 },
		"Y needs 20 bytes":           func(p *conv.Problem) { p.Axes[0].Pad = 1 },
		"W has no Data":              func(p *conv.Problem) { p.W.Data = nil },
		"Y overlaps X":               func(p *conv.Problem) { p.Y = p.X },
		"make more than 65536 phases": func(p *conv.Problem) {
			p.Direction = conv.BackwardData
			p.Axes[0] = conv.Axis{Input: 1e5, Filter: 1e5, Stride: 1e5}
		},
	} {
		p, _ := line(d, 1, 2, 3)
		spoil(&p)
		if err := library.Convolve(t.Context(), p); !errors.Is(err, conv.ErrProblem) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, s := range []conv.Solution{{Index: -1}, {Index: 1000}, {SplitK: 2}} {
		if p, _ := line(d, 1, 2, 3); !errors.Is(library.Run(t.Context(), p, s), conv.ErrProblem) {
			t.Errorf("%+v ran", s)
		}
	}
}

func TestFallsBackToThePlainRuleAndSaysSoOnce(t *testing.T) {
	d := open(t, "gfx90a")
	for _, c := range []struct {
		config   conv.Config
		warnings int
	}{{conv.Config{}, 0}, {conv.Config{Models: t.TempDir()}, 1}, {conv.Config{Models: t.TempDir(), PlainRule: true}, 0}} {
		var log bytes.Buffer
		c.config.Log = slog.New(slog.NewTextHandler(&log, nil))
		library := conv.New(d, c.config)
		p, y := line(d, 1, 2, 3)
		err := errors.Join(library.Convolve(t.Context(), p), library.Convolve(t.Context(), p))
		warnings := strings.Count(log.String(), "a plain rule chooses")
		if err != nil || !slices.Equal(must(y.Read()), []float32{2, 4, 6}) || warnings != c.warnings {
			t.Errorf("%+v: got %v, %v, and the log %q", c.config, must(y.Read()), err, &log)
		}
	}
}
