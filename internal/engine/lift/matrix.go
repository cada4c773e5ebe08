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
			y = F(l.broadcast(m.BLGP, U32(y)))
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

		products := termsOf(singleItem(ir.A, s, x), singleItem(ir.B, s, y))
		negated := take(&l.in.Src[2].Neg)
		accumulate(l, s.routes(bits, m), l.in.Src[2], func(c F) F {
			if negated {
				c = c.Neg()
			}
			return products.chain(0, s.depth, c)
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
		a, b := ofA(l).read(l, ir.A, s, 0), ofB(l).read(l, ir.B, s, m.BLGP)
		switch routes, c := s.routes(32, m), l.in.Src[2]; {
		case a.elements.integer:
			l.addIntegers(routes, c, productsOfPairs(a, b, s.depth))
		case l.gpu.Matrix == target.CDNA4:
			l.addFloats(routes, c, termsOf(a.factor, b.factor), s.depth, unpublishedSums)
		case l.mfma == FastMFMA:
			l.addFloats(routes, c, termsOf(a.factor, b.factor), s.depth, fastSums)
		case l.gpu.Matrix == target.CDNA2:
			accumulate(l, routes, c, func(c F32) F32 { return pairwiseSums(s, a, b, c) })
		default:
			accumulate(l, routes, c, func(c F32) F32 { return alignedSums(s, a, b, c) })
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
	signed  bool // of an integer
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

func ofI8(*lifter) elementType { return integerElements(8, true) }

func integerElements(bits int, signed bool) elementType {
	return elementType{bits: bits, integer: true, signed: signed, element: func(dwords []U32, i int) F32 {
		return ir.FloatOf[float32](integerField(dwords[i*bits/32], i*bits%32, bits, signed))
	}}
}

func (l *lifter) floatElements(f minifloat) elementType {
	element := func(dwords []U32, i int) F32 { return l.asFactor(f, f.element(dwords, i)) }
	if l.gpu.Matrix == target.CDNA2 { // which always flushes, and has only floats of 16 bits
		element = func(dwords []U32, i int) F32 { return f.element([]U32{flushPairToPlusZero(f, dwords[i/2])}, i%2) }
	}
	return elementType{bits: f.bits, bias: f.bias, element: element}
}

// asFactor flushes a denormal where Radeon does, which MODE has no say in.
func (l *lifter) asFactor(f minifloat, x F32) F32 {
	if l.gpu.Matrix == target.RDNA3 && f == bfloat16 {
		return flush(x)
	}
	return x
}

// read decodes the operand that holds A or B.
func (t elementType) read(l *lifter, m ir.Matrix, s shape, blgp uint8) fragment {
	dword := func(i int) U32 { return l.broadcast(blgp, matrixItem[U32](l, l.in.Src[m], i)) }
	return t.fragment(m, tabulate(s.inputItems()*t.bits/32, dword), s.arrangement(s.inputRun(t.bits)))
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

// terms gives the two factors of term k of a sum.
type terms[T ir.Real] func(k int) (a, b ir.Float[T])

func termsOf[T ir.Real](a, b factor[ir.Float[T]]) terms[T] {
	return func(k int) (_, _ ir.Float[T]) { return a.at(k), b.at(k) }
}

// chain adds the terms from first up to end to sum, one FMA at a time.
func (t terms[T]) chain(first, end int, sum ir.Float[T]) ir.Float[T] {
	for k := first; k < end; k++ {
		a, b := t(k)
		sum = b.FMA(a, sum) // a is a broadcast, which x86 can take from memory in this position
	}
	return sum
}

// integerTerms are the products of some integers, as the sums of some equal shares of them.
type integerTerms struct {
	shares int
	share  func(i int) I32
}

func (t integerTerms) addTo(c I32) I32 { return fold(c, t.shares, t.share, I32.Add) }

func productsOfPairs(a, b fragment, depth int) integerTerms {
	x, y := a.integerPairs(), b.integerPairs()
	return integerTerms{depth / 2, func(k int) I32 { return ir.DotPairs(y.at(k), x.at(k)) }}
}

// inHalves takes the products of integers that are held as singles. Those are exact up to 2²⁴, which is
// more than 64 products of bytes come to.
func inHalves(products terms[float32], depth int, zero F32) integerTerms {
	return integerTerms{2, func(i int) I32 { return products.chain(i*depth/2, (i+1)*depth/2, zero).Truncate() }}
}

// accumulate sets each element of D to a function of that element of C.
func accumulate[T ir.Typed](l *lifter, routes ir.Routes, c isa.Operand, f func(c T) T) {
	if l.mode.has(gprIndexing) {
		l.refuse("indexing on")
	}
	if l.mode.has(halfOverflow) && formatOf[T]() == formatOf[F32]() {
		l.approximation = unclampedSums
	}
	elements := tabulate(len(routes[ir.A]), func(n int) T { return matrixItem[T](l, c, n) })
	l.write(l.in.Dst, l.allLanes(), ir.Accumulate(routes, elements, f)...)
}

// addFloats stands a chain of FMAs in for the hardware's rounding.
func (l *lifter) addFloats(routes ir.Routes, c isa.Operand, products terms[float32], depth int, why approximation) {
	l.approximation = why
	accumulate(l, routes, c, func(c F32) F32 { return products.chain(0, depth, c) })
}

func (l *lifter) addIntegers(routes ir.Routes, c isa.Operand, products integerTerms) {
	add := products.addTo
	if l.mode.has(halfOverflow) {
		if l.gpu.Matrix == target.CDNA2 { // for which nothing is documented
			l.approximation = unclampedSums
		} else {
			add = func(c I32) I32 { return signedSat(addOverflow[int32])(c, products.addTo(c.Const(0))) }
		}
	}
	accumulate(l, routes, c, add)
}
