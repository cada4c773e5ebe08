package trial

import (
	"context"
	"math"

	gonumblas "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// The reference is computed in float64, a square panel at a time, so that it needs no wide copies of the operands.
const panelSide = 256

func (t *Trial) panelSize() (m, n, k int) {
	return min(t.args.M, panelSide), min(t.args.N, panelSide), min(t.args.K, panelSide)
}

func (t *Trial) referenceBytes() int {
	m, n, k := t.panelSize()
	return 8 * (m*k + n*k + m*n + 2*maxRun)
}

// panel decodes part of an operand. In the result, a row of gonum's is a stored column.
func (o operand) panel(room []float64, batch, first, count, k, depth int) blas64.General {
	if o.deepFirst {
		first, count, k, depth = k, depth, first, count
	}
	for column := range depth {
		o.read(room[column*count:][:count], batch, first, k+column)
	}
	return blas64.General{Rows: depth, Cols: count, Stride: count, Data: room}
}

// computeReference fills in what is expected of the outputs.
func (t *Trial) computeReference(ctx context.Context) error {
	args := &t.args
	m, n, k := t.panelSize()
	left, right, sums := make([]float64, m*k), make([]float64, n*k), make([]float64, m*n)
	transposed := map[bool]gonumblas.Transpose{false: gonumblas.NoTrans, true: gonumblas.Trans}
	for batch := range args.Batch * min(m, n, 1) {
		for column := 0; column < args.N; column += n {
			for row := 0; row < args.M; row += m {
				rows, columns := min(m, args.M-row), min(n, args.N-column)
				clear(sums)
				for start := 0; start < args.K && args.Alpha.Value != 0; start += k {
					depth := min(k, args.K-start)
					blas64.Gemm(transposed[!t.b.deepFirst], transposed[t.a.deepFirst],
						1, t.b.panel(right, batch, column, columns, start, depth), t.a.panel(left, batch, row, rows, start, depth),
						1, blas64.General{Rows: columns, Cols: rows, Stride: rows, Data: sums})
				}
				for j := range columns {
					t.finish(sums[j*rows:][:rows], run{batch, row, column + j, rows})
				}
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
			}
		}
	}
	return nil
}

// finish applies the epilogue to some sums, and stores them.
func (t *Trial) finish(x []float64, r run) {
	var room [panelSide]float64
	other := room[:len(x)]
	scale := func(values []float64, by float64, scales ...*array) {
		for i := range values {
			values[i] *= by
		}
		for _, s := range present(scales...) {
			for i := range values {
				values[i] *= s.at(0, min(r.row+i, s.rows-1), 0)
			}
		}
	}
	add := func(a *array, column int, by float64, scales ...*array) {
		a.read(other, r.batch, r.row, column)
		scale(other, by, scales...)
		for i := range x {
			x[i] += other[i]
		}
	}
	store := func(a, by *array) {
		copy(other, x)
		scale(other, 1, by)
		a.format.Encode(a.in(a.expected, r.batch, r.row, r.column), other)
	}

	alpha := t.sum.Round(t.args.Alpha.Value)
	if t.scaleB != nil {
		alpha *= t.scaleB.at(0, min(r.column, t.scaleB.rows-1), 0)
	}
	scale(x, alpha, t.scaleA, t.scaleAlpha)
	if t.args.Beta.Value != 0 {
		add(t.c, r.column, t.sum.Round(t.args.Beta.Value), t.scaleC)
	}
	if t.bias != nil {
		add(t.bias, 0, 1)
	}
	if t.e != nil {
		store(t.e, t.scaleE)
	}
	if activate := hostActivations[t.args.Activation]; activate != nil {
		for i := range x {
			x[i] = activate(x[i])
		}
	}
	store(t.d, t.scaleD)
}

var hostActivations = map[string]func(float64) float64{
	"relu": func(x float64) float64 { return max(x, 0) },
	"gelu": func(x float64) float64 { return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) },
}
