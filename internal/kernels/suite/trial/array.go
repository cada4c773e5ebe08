package trial

import (
	"fmt"
	"iter"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/format/number"
)

// An array is a batch of matrices on the host, and on the device between guards.
// One that the product does not have is nil.
type array struct {
	name string
	Matrix
	format               *number.Format
	rows, columns, batch int     // as it is stored
	largest              float64 // of its elements' magnitudes

	host []byte
	// expected is what the host computes for an output, and staging is what a swizzled operand is built in.
	expected, staging []byte
	whole, data       *wavetank.Buffer[byte]
}

// hostSize returns the bytes from its first element to its last.
func (a *array) hostSize() int {
	if min(a.rows, a.columns, a.batch) == 0 {
		return 0
	}
	return (a.rows + product(a.Leading, a.columns-1) + product(a.Stride, a.batch-1)) * a.format.Size
}

func (a *array) offset(batch, row, column int) int {
	return (batch*a.Stride + column*a.Leading + row) * a.format.Size
}

// in returns the rest of one column of a buffer that is laid out like host.
func (a *array) in(buffer []byte, batch, row, column int) []byte {
	return buffer[a.offset(batch, row, column):a.offset(batch, a.rows, column)]
}

// read fills values from a place down its column.
func (a *array) read(values []float64, batch, row, column int) {
	a.format.Decode(values, a.in(a.host, batch, row, column))
}

func (a *array) at(batch, row, column int) float64 {
	var x [1]float64
	a.read(x[:], batch, row, column)
	return x[0]
}

// A run is some elements of a column.
type run struct{ batch, row, column, length int }

func (r run) String() string {
	return fmt.Sprintf("row %d, column %d of matrix %d", r.row, r.column, r.batch)
}

func (r run) plus(i int) run { return run{r.batch, r.row + i, r.column, 1} }

const maxRun = 1024

// runs covers one matrix.
func (a *array) runs(batch int) iter.Seq[run] {
	return func(yield func(run) bool) {
		for column := range a.columns * min(a.rows, 1) {
			for row := 0; row < a.rows; row += maxRun {
				if !yield(run{batch, row, column, min(maxRun, a.rows-row)}) {
					return
				}
			}
		}
	}
}

// distinct returns how many matrices are stored.
func (a *array) distinct() int {
	if a.Stride == 0 {
		return min(a.batch, 1)
	}
	return a.batch
}

func (a *array) matrix() (m blas.Matrix) {
	if a != nil {
		m = blas.Matrix{
			Type: types[a.Type].blas, Leading: a.Leading, Stride: a.Stride,
			Transposed: a.Transposed, Swizzled: a.Swizzled,
		}
		if a.data != nil {
			m.Data = a.data
		}
	}
	return m
}

// contents returns what the device gets.
func (a *array) contents() []byte {
	if a.Swizzled {
		return a.staging
	}
	return a.host
}

// spread sets all elements of a buffer.
func (a *array) spread(buffer []byte, x float64) {
	if len(buffer) > 0 {
		a.format.Put(buffer, a.format.Bits(x))
		for done := a.format.Size; done < len(buffer); done *= 2 {
			copy(buffer[done:], buffer[:done])
		}
	}
}
