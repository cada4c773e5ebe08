package trial

import (
	"github.com/wavetank/wavetank/blas"
)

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
		from := o.host[batch*o.Stride*o.format.Size:]
		if err := blas.Swizzle(to, from, types[o.Type].blas, rows, depth, rowStep, depthStep); err != nil {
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
