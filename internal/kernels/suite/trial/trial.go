// Package trial runs one matrix product on generated data, and checks it against the host.
// It is what `wavetank gemm` and `wavetank suite` have in common.
//
// Equal arguments give equal data. The reference shares no code with the kernels, guards and gaps are
// checked with every result, and a start that fails holds no memory.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/format/number"
	"github.com/wavetank/wavetank/internal/host/hostmem"
)

// Library is what a trial runs and checks: a [blas.Library].
type Library interface {
	Solutions(blas.Problem) ([]blas.Solution, error)
	Describe(blas.Problem) (string, error)
	Workspace(blas.Problem, blas.Solution) (int, error)
	Build(context.Context, blas.Problem, ...blas.Solution) error
	Run(context.Context, blas.Problem, blas.Solution) error
}

// A Rig holds the device, the library and the host memory that trials use, one trial at a time.
type Rig struct {
	Device  *wavetank.Device
	Library Library
	Pool    *hostmem.Pool
}

// GPU returns the device's.
func (r Rig) GPU() *target.GPU {
	gpu, _ := target.Lookup(r.Device.GPU()) // a device has a known one
	return gpu
}

// A Trial is a product whose operands lie ready on the device.
type Trial struct {
	Choice

	rig  Rig
	args Arguments
	sum  *number.Format

	a, b                                               operand
	c, d, e, bias                                      *array
	scaleA, scaleB, scaleC, scaleD, scaleE, scaleAlpha *array

	hostTime time.Duration // for the reference, once that is known
	drift    float64       // see [Trial.boundDrift]
}

// Start prepares a trial of complete arguments.
// It fails with a [*LackError], a [*MemoryError] or another, and then holds nothing.
func (r Rig) Start(ctx context.Context, args Arguments) (*Trial, error) {
	if lack := args.Lack(r.GPU()); lack != nil {
		return nil, lack
	}
	t := r.describe(args)
	if err := t.prepare(ctx); err != nil {
		t.Close()
		return nil, asMemoryError(err)
	}
	return t, nil
}

// Work returns the library's description of complete arguments. It allocates nothing.
func (r Rig) Work(args Arguments) (string, error) {
	if lack := args.Lack(r.GPU()); lack != nil {
		return "", lack
	}
	return r.Library.Describe(r.describe(args).problem())
}

func (r Rig) describe(args Arguments) *Trial {
	gpu := r.GPU()
	sumType := args.A.Type.sum()
	matrix := func(present bool, name string, m Matrix, rows, columns int) *array {
		if !present {
			return nil
		}
		return &array{name: name, Matrix: m, format: m.Type.formatOn(gpu), rows: rows, columns: columns, batch: args.Batch}
	}
	scale := func(name string, s Scaling, length int) *array {
		if s == ByScalar {
			length = 1
		}
		return matrix(s != Unscaled, name, Matrix{Type: sumType, Leading: length}, length, 1)
	}
	shapes := args.shapes()
	ifAny := map[bool]Scaling{true: ByScalar}
	bias := Matrix{Type: args.BiasType(), Leading: args.M, Stride: args.Bias.Stride}
	return &Trial{
		rig: r, args: args, sum: sumType.formatOn(gpu),
		a: operand{matrix(true, "A", args.A, shapes[0].rows, shapes[0].columns), args.A.Transposed},
		b: operand{matrix(true, "B", args.B, shapes[1].rows, shapes[1].columns), !args.B.Transposed},
		c: matrix(args.Beta != Factor{} || args.InPlace, "C", args.C, args.M, args.N),
		d: matrix(true, "D", args.D, args.M, args.N),
		e: matrix(args.HasE, "E", args.E, args.M, args.N),

		bias:       matrix(args.HasBias, "the bias", bias, args.M, 1),
		scaleA:     scale("A's scale", args.ScaleA, args.M),
		scaleB:     scale("B's scale", args.ScaleB, args.N),
		scaleC:     scale("C's scale", ifAny[args.ScaleC], 1),
		scaleD:     scale("D's scale", ifAny[args.ScaleD], 1),
		scaleE:     scale("E's scale", ifAny[args.ScaleE], 1),
		scaleAlpha: scale("alpha's scale", ifAny[args.ScaleAlpha]*ByVector, args.M),
	}
}

func present(arrays ...*array) []*array {
	return slices.DeleteFunc(arrays, func(a *array) bool { return a == nil })
}

func (t *Trial) scales() []*array {
	return present(t.scaleA, t.scaleB, t.scaleC, t.scaleD, t.scaleE, t.scaleAlpha)
}

func (t *Trial) outputs() []*array { return present(t.d, t.e) }

// inputs returns those that have device memory of their own.
func (t *Trial) inputs() []*array {
	c := t.c
	if t.args.InPlace {
		c = nil
	}
	return append(present(t.a.array, t.b.array, c, t.bias), t.scales()...)
}

func (t *Trial) problem() blas.Problem {
	scale := func(a *array) blas.Scale { return blas.Scale{Data: a.matrix().Data, Vector: a != nil && a.rows > 1} }
	p := blas.Problem{
		M: t.args.M, N: t.args.N, K: t.args.K, Batch: t.args.Batch,
		Alpha: t.args.Alpha.Value, Beta: t.args.Beta.Value, Activation: activations[t.args.Activation],
		A: t.a.matrix(), B: t.b.matrix(), C: t.c.matrix(), D: t.d.matrix(), Aux: t.e.matrix(), Bias: t.bias.matrix(),
		ScaleA: scale(t.scaleA), ScaleB: scale(t.scaleB), ScaleC: scale(t.scaleC), ScaleD: scale(t.scaleD),
		ScaleAux: scale(t.scaleE), ScaleAlpha: scale(t.scaleAlpha),
	}
	if t.args.InPlace {
		p.C.Data = p.D.Data
	}
	if p.Batch == 0 { // to the library, that means one
		p.M = 0
	}
	return p
}

func (t *Trial) prepare(ctx context.Context) error {
	// A size past all limits is a matter of memory, so that is judged first.
	invalid := t.choose()
	if err := cmp.Or(t.preflight(), invalid, t.validate()); err != nil {
		return err
	}
	if err := t.rig.Library.Build(ctx, t.problem(), t.Solutions...); err != nil {
		return err
	}
	if err := t.allocate(); err != nil {
		return err
	}
	t.generate()
	err := cmp.Or(t.a.swizzle(), t.b.swizzle())
	for _, a := range t.inputs() {
		err = cmp.Or(err, a.data.Write(a.contents()))
	}
	return err
}

// validate checks what the library cannot see before the arrays exist.
func (t *Trial) validate() error {
	if t.args.InPlace && t.c.format != t.d.format {
		return errors.New("c_equal_d needs C and D to have one type")
	}
	for _, a := range present(t.a.array, t.b.array, t.c, t.d, t.e) {
		if a.Leading < a.rows {
			return fmt.Errorf("the leading dimension of %s is %d, which is less than its %d rows", a.name, a.Leading, a.rows)
		}
	}
	return t.declineFast()
}

// Time returns the mean time of some runs of a solution.
func (t *Trial) Time(ctx context.Context, s blas.Solution, runs int) (time.Duration, error) {
	p := t.problem()
	start := time.Now()
	for range runs {
		if err := cmp.Or(t.rig.Library.Run(ctx, p, s), context.Cause(ctx)); err != nil {
			return 0, asMemoryError(err)
		}
	}
	return time.Since(start) / time.Duration(max(runs, 1)), nil
}

// filler returns what an output holds before a run. Unless that is C, it shows the elements that were not written.
func (t *Trial) filler(a *array) float64 {
	if a == t.d && t.args.InPlace {
		return gapFiller
	}
	return math.NaN()
}

// Reset makes the outputs as they must be before a run that is to be checked.
func (t *Trial) Reset() (err error) {
	for _, a := range t.outputs() {
		if a == t.d && t.args.InPlace {
			copy(a.host, t.c.host)
		} else {
			a.spread(a.host, t.filler(a))
		}
		err = cmp.Or(err, a.data.Write(a.host))
	}
	return err
}
