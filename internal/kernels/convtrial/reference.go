package convtrial

import (
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/wavetank/wavetank/conv"
)

// reference computes the result straight from the definition. It shares nothing with the library's lowering.
func (t *Trial) reference() {
	t.result.values = make([]float32, t.result.len())
	p := &t.problem
	blas := blas32.Implementation()
	n := t.w.channels
	filtersEach := p.Filters / max(p.Groups, 1)
	for image := range p.Batch {
		forEachTerm(p.Axes, image, 0, image, func(input, tap, output int) {
			for k := range p.Filters {
				x, w := t.x.values[input*p.Channels+k/filtersEach*n:], t.w.values[(k*t.w.positions+tap)*n:]
				switch y := &t.y.values[output*p.Filters+k]; p.Direction {
				case conv.Forward:
					*y += blas.Sdot(n, x, 1, w, 1)
				case conv.BackwardData:
					blas.Saxpy(n, *y, w, 1, x, 1)
				case conv.BackwardWeights:
					blas.Saxpy(n, *y, x, 1, w, 1)
				}
			}
		})
	}
}

// forEachTerm visits the positions of X, W and Y that share a term. Those along the axes before are given.
func forEachTerm(axes []conv.Axis, input, tap, output int, visit func(input, tap, output int)) {
	if len(axes) == 0 {
		visit(input, tap, output)
		return
	}
	a, outputs := axes[0], axes[0].Output()
	for o := range outputs {
		for t := range a.Filter {
			if i := o*max(a.Stride, 1) + t*max(a.Dilation, 1) - a.Pad; i >= 0 && i < a.Input {
				forEachTerm(axes[1:], input*a.Input+i, tap*a.Filter+t, output*outputs+o, visit)
			}
		}
	}
}
