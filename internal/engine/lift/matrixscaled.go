package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Products in which cbsz and blgp choose the formats of A and B, of 8, 6 or 4 bits.

func mixedProduct(mnemonic string, s shape) def {
	return define(mnemonic, func(l *lifter) {
		a, b := l.mixedFactors(s)
		l.addFloats(s.routes(32, noBroadcast), l.in.Src[2], termsOf(a, b), s.depth, unpublishedSums)
	})
}

// scaleRun is how many consecutive k share a scale.
const scaleRun = 32

// scaledProduct sums each run of terms apart, and then scales it. Scaling the
// elements instead could overflow where the two scales cancel.
func scaledProduct(mnemonic string, s shape) def {
	return define(mnemonic, func(l *lifter) {
		scales := take(&l.in.Matrix.Scale)
		a, b := l.mixedFactors(s)
		scaleOfA, scaleOfB := singleItem(ir.A, s, l.matrixScale(scales[0])), singleItem(ir.B, s, l.matrixScale(scales[1]))
		l.approximation = unpublishedSums
		accumulate(l, s.routes(32, noBroadcast), l.in.Src[2], func(c F32) F32 {
			for run := range s.depth / scaleRun {
				sum := termsOf(a, b).chain(run*scaleRun, (run+1)*scaleRun, l.F32(0))
				scale := ir.Widen(scaleOfB.at(run)).Mul(ir.Widen(scaleOfA.at(run)))
				c = ir.Narrow(ir.Widen(sum).FMA(scale, ir.Widen(c)))
			}
			return c
		})
	})
}

func (l *lifter) mixedFactors(s shape) (a, b factor[F32]) {
	formats := []minifloat{e4m3, e5m2, e2m3, e3m2, e2m1}
	ofA, ofB := int(take(&l.in.Matrix.CBSZ)), int(take(&l.in.Matrix.BLGP))
	if max(ofA, ofB) >= len(formats) {
		l.refuse(matrixModifier)
	}
	typeA, typeB := l.floatElements(formats[ofA]), l.floatElements(formats[ofB])
	return typeA.read(l, ir.A, s, 0).factor, typeB.read(l, ir.B, s, 0).factor
}

// matrixScale reads the byte of a register that op_sel picks, or the exponent of a constant.
func (l *lifter) matrixScale(o isa.Operand) F32 {
	offset := 0
	if o.OpSel {
		offset += 8
	}
	if o.OpSelHi {
		offset += 16
	}
	switch {
	case o.Kind == isa.InlineFloat:
		offset = layoutFor(32).exponentAt()
	case !isVector(o):
		l.refuse("a scale that is neither a vector register nor a float constant")
	}
	return decodeScale(read[U32](l, o, l.allLanes()), offset)
}
