package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Dense matrix products. Like all others, they ignore EXEC and MODE's rounding.

const (
	fastSums        approximation = "sums are rounded after each term; --mfma exact rounds as the hardware does"
	unpublishedSums approximation = "the hardware's rounding is not published; sums are chains of fused multiply-adds"
	unclampedSums   approximation = "MODE.FP16_OVFL is set, but sums that overflow are not clamped"
)

// chainedProduct is a chain of FMAs in the order of k, starting from C.
func chainedProduct[T ir.Real](mnemonic string, s shape) def {
	type F = ir.Float[T]
	bits := formatOf[F]().bits
	return define(mnemonic, func(l *lifter) {
		var m isa.Matrix
		x, y := matrixItem[F](l, l.in.Src[0], 0), matrixItem[F](l, l.in.Src[1], 0)
		if bits == 32 {
			m = l.takeBroadcast(s)
			if l.mode.flushesSources(32) {
				x, y = flush(x), flush(y)
			}
		} else {
			l.in.Matrix.CBSZ, l.in.Matrix.ABID = 0, 0 // the manuals say that they are ignored
		}
		negatesA := take(&l.in.Src[0].Neg)
		if negatesA {
			x = x.Neg()
		}
		negatesB := take(&l.in.Src[1].Neg)
		if negatesB {
			y = y.Neg()
		}
		if l.gpu.Matrix == target.CDNA4 {
			l.approximation = unpublishedSums
		}

		toA, toB := l.route(s, bits, m)
		products := termsOf(singleItem(x, toA), singleItem(y, toB))
		negated := take(&l.in.Src[2].Neg)
		accumulate(l, s, l.in.Src[2], func(n int, c F) F {
			if negated {
				c = c.Neg()
			}
			return products.chain(n, 0, s.depth, c)
		})
	})
}

// narrowProduct multiplies elements that an F32 holds exactly.
func narrowProduct(mnemonic string, s shape, ofA, ofB func(*lifter) elementType) def {
	return define(mnemonic, func(l *lifter) {
		m := l.takeBroadcast(s)
		if m.BLGP != 0 && s.blocks == 1 && l.gpu.Matrix != target.CDNA2 {
			l.refuse(matrixModifier)
		}
		typeA, typeB := ofA(l), ofB(l)
		toA, toB := l.route(s, 32, m)
		a, b := typeA.read(l, l.in.Src[0], s, toA), typeB.read(l, l.in.Src[1], s, toB)

		switch c := l.in.Src[2]; {
		case typeA.integer:
			l.addIntegers(s, c, termsOf(a, b))
		case l.gpu.Matrix == target.CDNA4:
			l.addFloats(s, c, termsOf(a, b), unpublishedSums)
		case l.mfma == FastMFMA:
			l.addFloats(s, c, termsOf(a, b), fastSums)
		case l.gpu.Matrix == target.CDNA2:
			accumulate(l, s, c, pairwiseSums(s, typeA, termsOf(a, b)))
		default:
			accumulate(l, s, c, alignedSums(s, typeA.bits, func(f func(elementType, F32) F32) terms[float32] {
				return termsOf(a.converted(typeA, f), b.converted(typeB, f))
			}))
		}
	})
}

// takeBroadcast returns the modifiers. Block ABID of each 2^CBSZ gives its A to the others.
func (l *lifter) takeBroadcast(s shape) isa.Matrix {
	m := take(&l.in.Matrix)
	if group := 1 << m.CBSZ; group > s.blocks || int(m.ABID) >= group {
		l.refuse(matrixModifier)
	}
	return m
}

// An elementType is how a narrow A or B is stored.
type elementType struct {
	bits    int
	bias    int // of a float's exponent
	integer bool
	element func(dwords []U32, i int) F32
}

// wide reports whether a product can leave the range of a single.
func (t elementType) wide() bool { return t.bias == bfloat16.bias }

func ofF16(l *lifter) elementType  { return l.floatElements(binary16) }
func ofBF16(l *lifter) elementType { return l.floatElements(bfloat16) }
func ofFP8(l *lifter) elementType  { return l.floatElements(l.fp8()) }
func ofBF8(l *lifter) elementType  { return l.floatElements(l.bf8()) }

// ofXF32 drops all but ten bits of the fraction.
func ofXF32(l *lifter) elementType {
	return elementType{bits: 32, bias: 127, element: func(dwords []U32, i int) F32 {
		return F32(dwords[i].And(l.U32(0xffffe000)))
	}}
}

func ofI8(*lifter) elementType {
	return elementType{bits: 8, integer: true, element: func(dwords []U32, i int) F32 {
		return ir.FloatOf[float32](field(I32(dwords[i/4]), i%4*8, 8))
	}}
}

func (l *lifter) floatElements(f minifloat) elementType {
	element := func(dwords []U32, i int) F32 { return l.asFactor(f, f.element(dwords, i)) }
	return elementType{bits: f.bits, bias: f.bias, element: element}
}

// asFactor flushes a denormal where the hardware does, which MODE has no say in.
func (l *lifter) asFactor(f minifloat, x F32) F32 {
	switch {
	case l.gpu.Matrix == target.CDNA2:
		return flushToPlusZero(f.layout, x)
	case l.gpu.Matrix == target.RDNA3 && f == bfloat16:
		return flush(x)
	}
	return x
}

// read decodes an operand that holds A or B.
func (t elementType) read(l *lifter, o isa.Operand, s shape, r routes) factor[F32] {
	dwords := tabulate(s.inputItems()*t.bits/32, func(i int) U32 { return matrixItem[U32](l, o, i) })
	return factor[F32]{tabulate(s.inputItems(), func(i int) F32 { return t.element(dwords, i) }), s.inputRun(t.bits), r}
}

// matrixItem reads item n of an operand. A constant fills every item.
func matrixItem[T ir.Typed](l *lifter, o isa.Operand, n int) T {
	if isVector(o) {
		o.Reg += isa.Reg(n * formatOf[T]().bits / 32)
	} else if o.Kind == isa.SGPR {
		l.refuse("a scalar register")
	}
	return read[T](l, o, l.allLanes())
}

// terms gives the two factors of term k in the sum for item n of D.
type terms[T ir.Real] func(n, k int) (a, b ir.Float[T])

func termsOf[T ir.Real](a, b factor[ir.Float[T]]) terms[T] {
	return func(n, k int) (_, _ ir.Float[T]) { return a.at(n, k), b.at(n, k) }
}

// chain adds the terms from first up to end to sum, one FMA at a time.
func (t terms[T]) chain(n, first, end int, sum ir.Float[T]) ir.Float[T] {
	for k := first; k < end; k++ {
		a, b := t(n, k)
		sum = b.FMA(a, sum) // a is a broadcast, which x86 can take from memory in this position
	}
	return sum
}

// accumulate sets each item of D to a function of that item of C.
func accumulate[T ir.Typed](l *lifter, s shape, c isa.Operand, f func(n int, c T) T) {
	if l.mode.has(gprIndexing) {
		l.refuse("indexing on")
	}
	if l.mode.has(halfOverflow) && formatOf[T]() == formatOf[F32]() {
		l.approximation = unclampedSums
	}
	var d []U32
	for n := range s.outputItems() {
		d = append(d, ir.Dwords(f(n, matrixItem[T](l, c, n)))...)
	}
	l.write(l.in.Dst, l.allLanes(), d...)
}

// addFloats stands a chain of FMAs in for the hardware's rounding.
func (l *lifter) addFloats(s shape, c isa.Operand, products terms[float32], why approximation) {
	l.approximation = why
	accumulate(l, s, c, func(n int, c F32) F32 { return products.chain(n, 0, s.depth, c) })
}

// addIntegers sums in floats, which is exact: 64 products of bytes come to at most 2²⁰.
func (l *lifter) addIntegers(s shape, c isa.Operand, products terms[float32]) {
	add := I32.Add
	if l.mode.has(halfOverflow) {
		if l.gpu.Matrix == target.CDNA2 { // for which nothing is documented
			l.approximation = unclampedSums
		} else {
			add = signedSat(addOverflow[int32])
		}
	}
	accumulate(l, s, c, func(n int, c I32) I32 { return add(c, products.chain(n, 0, s.depth, l.F32(0)).Truncate()) })
}
