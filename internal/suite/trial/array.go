package trial

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"

	"github.com/wavetank/wavetank"
	"github.com/wavetank/wavetank/blas"
	"github.com/wavetank/wavetank/internal/number"
)

// An array is a batch of matrices on the host, and on the device between guards. One that the product does not have is nil.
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

const guardByte = 0xa5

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

// An operand is A, or the transpose of B: a row for each row or column of D, and K columns.
type operand struct {
	*array
	deepFirst bool // it is stored as the transpose of that
}

// swizzling returns its rows and depth, and the steps along them.
func (o operand) swizzling() (rows, depth, rowStep, depthStep int) {
	if o.deepFirst {
		return o.columns, o.rows, o.Leading, 1
	}
	return o.rows, o.columns, 1, o.Leading
}

func (o operand) swizzledLen() int {
	rows, depth, _, _ := o.swizzling()
	return min(blas.SwizzledLen(types[o.Type].blas, rows, depth), tooMany)
}

func (o operand) stagingSize() int {
	if !o.Swizzled {
		return 0
	}
	return product(o.swizzledLen(), o.distinct()) * o.format.Size
}

func (o operand) swizzle() error {
	rows, depth, rowStep, depthStep := o.swizzling()
	for batch := range o.distinct() * min(len(o.staging), 1) {
		to := o.staging[batch*o.swizzledLen()*o.format.Size:]
		if err := blas.Swizzle(to, o.host[batch*o.Stride*o.format.Size:], types[o.Type].blas, rows, depth, rowStep, depthStep); err != nil {
			return err
		}
	}
	return nil
}

func (o operand) matrix() blas.Matrix {
	m := o.array.matrix()
	if o.Swizzled && m.Stride > 0 {
		m.Stride = o.swizzledLen()
	}
	return m
}

func (a *array) matrix() (m blas.Matrix) {
	if a != nil {
		m = blas.Matrix{Type: types[a.Type].blas, Leading: a.Leading, Stride: a.Stride, Transposed: a.Transposed, Swizzled: a.Swizzled}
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

func (a *array) allocate(d *wavetank.Device, pad int) (err error) {
	guard := bytes.Repeat([]byte{guardByte}, pad*a.format.Size)
	if a.whole, err = wavetank.Alloc[byte](d, len(a.contents())+2*len(guard)); err != nil {
		return err
	}
	a.data = a.whole.Slice(len(guard), a.whole.Len()-len(guard))
	before, after := a.guards()
	return cmp.Or(before.Write(guard), after.Write(guard))
}

func (a *array) guards() (before, after *wavetank.Buffer[byte]) {
	n := (a.whole.Len() - a.data.Len()) / 2
	return a.whole.Slice(0, n), a.whole.Slice(n+a.data.Len(), a.whole.Len())
}

func (a *array) checkGuards() error {
	before, after := a.guards()
	for i, guard := range []*wavetank.Buffer[byte]{before, after} {
		got, err := guard.Read()
		if err != nil {
			return err
		}
		if intact := bytes.Count(got, []byte{guardByte}); intact < len(got) {
			return mismatch("guard padding", "%d bytes %s %s have changed", len(got)-intact, []string{"before", "after"}[i], a.name)
		}
	}
	return nil
}

// checkGaps finds writes between the columns and matrices of host, which held a filler. It overwrites the elements.
func (a *array) checkGaps(filler float64) error {
	if len(a.host) == a.rows*a.columns*a.batch*a.format.Size {
		return nil
	}
	blank := make([]byte, maxRun*a.format.Size)
	a.spread(blank, filler)
	for batch := range a.batch {
		for r := range a.runs(batch) {
			copy(a.in(a.host, batch, r.row, r.column), blank)
		}
	}
	for start := 0; start < len(a.host); start += len(blank) {
		if part := a.host[start:min(start+len(blank), len(a.host))]; !bytes.HasPrefix(blank, part) {
			return mismatch("guard padding", "a gap between the columns or matrices of %s has changed", a.name)
		}
	}
	return nil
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
