package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// RDNA's products, D = A×B + C, in which D has 16 rows and columns. They ignore EXEC, and all of MODE but FP16_OVFL.
var waveMatrixDefs = []def{
	wmma("v_wmma_f32_16x16x16_f16", singles, 16, ofF16, ofF16),
	wmma("v_wmma_f16_16x16x16_f16", halves, 16, ofF16, ofF16),
	wmma("v_wmma_f32_16x16x16_bf16", singles, 16, ofBF16, ofBF16),
	wmma("v_wmma_bf16_16x16x16_bf16", brains, 16, ofBF16, ofBF16),
	wmma("v_wmma_f32_16x16x16_fp8_fp8", singles, 16, ofFP8, ofFP8),
	wmma("v_wmma_f32_16x16x16_fp8_bf8", singles, 16, ofFP8, ofBF8),
	wmma("v_wmma_f32_16x16x16_bf8_fp8", singles, 16, ofBF8, ofFP8),
	wmma("v_wmma_f32_16x16x16_bf8_bf8", singles, 16, ofBF8, ofBF8),
	wmma("v_wmma_i32_16x16x16_iu8", integers, 16, ofEitherSign(8, 0), ofEitherSign(8, 1)),
	wmma("v_wmma_i32_16x16x16_iu4", integers, 16, ofEitherSign(4, 0), ofEitherSign(4, 1)),
	wmma("v_wmma_i32_16x16x32_iu4", integers, 32, ofEitherSign(4, 0), ofEitherSign(4, 1)),

	swmmac("v_swmmac_f32_16x16x32_f16", singles, 32, ofF16, ofF16),
	swmmac("v_swmmac_f16_16x16x32_f16", halves, 32, ofF16, ofF16),
	swmmac("v_swmmac_f32_16x16x32_bf16", singles, 32, ofBF16, ofBF16),
	swmmac("v_swmmac_bf16_16x16x32_bf16", brains, 32, ofBF16, ofBF16),
	swmmac("v_swmmac_f32_16x16x32_fp8_fp8", singles, 32, ofFP8, ofFP8),
	swmmac("v_swmmac_f32_16x16x32_fp8_bf8", singles, 32, ofFP8, ofBF8),
	swmmac("v_swmmac_f32_16x16x32_bf8_fp8", singles, 32, ofBF8, ofFP8),
	swmmac("v_swmmac_f32_16x16x32_bf8_bf8", singles, 32, ofBF8, ofBF8),
	swmmac("v_swmmac_i32_16x16x32_iu8", integers, 32, ofEitherSign(8, 0), ofEitherSign(8, 1)),
	swmmac("v_swmmac_i32_16x16x32_iu4", integers, 32, ofEitherSign(4, 0), ofEitherSign(4, 1)),
	swmmac("v_swmmac_i32_16x16x64_iu4", integers, 64, ofEitherSign(4, 0), ofEitherSign(4, 1)),
}

var integers = format{signed, 32}

// ofEitherSign is the type of a source's integers, which are signed if it has neg_lo.
func ofEitherSign(bits, source int) func(*lifter) elementType {
	return func(l *lifter) elementType { return integerElements(bits, l.takeSignedness(source)) }
}

func wmma(mnemonic string, sums format, depth int, ofA, ofB func(*lifter) elementType) def {
	return define(mnemonic, func(l *lifter) {
		a, b := l.fragment(ir.A, ofA(l), depth, denseRun), l.fragment(ir.B, ofB(l), depth, denseRun)
		c := &l.in.Src[2]
		if sums == integers {
			l.sumInto(sums, c, l.integerSums(a.elements, productsOfPairs(a, b, depth)))
			return
		}
		l.sumInto(sums, c, l.floatSums(sums, c, a.elements, depth, func(f func(elementType, F32) F32) terms[float32] {
			return termsOf(a.converted(f), b.converted(f))
		}))
	})
}

// swmmac is sparse as [sparseProduct] is. A lane has the indices of the elements of A that it holds.
func swmmac(mnemonic string, sums format, depth int, ofA, ofB func(*lifter) elementType) def {
	return define(mnemonic, func(l *lifter) {
		typeA, typeB, src := ofA(l), ofB(l), &l.in.Src
		// B's signs go by the place of the term, as A's do, and those of the third source are C's.
		src[0].Neg = src[0].Neg != take(&src[1].Neg)
		src[0].NegHi = src[0].NegHi != take(&src[1].NegHi)
		c := l.in.Dst
		c.Neg, c.NegHi = take(&src[2].Neg), take(&src[2].NegHi)
		take(&src[2].OpSelHi)

		a, b := l.fragment(ir.A, typeA, depth/2, denseRun), l.fragment(ir.B, typeB, depth, 2*denseRun)
		indices := shr(matrixItem[U32](l, src[2], 0), int(take(&l.in.Matrix.IndexKey))*2*len(a.items)%32)
		route := router(func(f func(elementType, F32) F32) terms[float32] {
			a, b := a.converted(f), b.converted(f)
			return func(i int) (_, _ F32) {
				item, lane := a.place(i)
				return a.at(i), oneOfFour(ir.TermOf(ir.A, indices, lane), 2*item, func(j int) F32 { return b.at(i/2*4 + j) })
			}
		})
		if sums == integers {
			l.sumInto(sums, &c, l.integerSums(typeA, inHalves(route.values(), depth/2, l.F32(0))))
		} else {
			l.sumInto(sums, &c, l.floatSums(sums, &c, typeA, depth/2, route))
		}
	})
}

// denseRun is how many bits of a row a lane holds before the next group takes its turn, on RDNA4.
const denseRun = 64

// fragment decodes a source. Lane i of each group of 16 holds items of row i of A, or of column i of B.
// On RDNA3 it holds all of them. On RDNA4 two groups take turns. Where there are four,
// the last two hold the second half of the items, if there is more than a register's worth.
func (l *lifter) fragment(matrix ir.Matrix, t elementType, depth, runBits int) fragment {
	held, place := depth, func(k int) (item, lane int) { return k, 0 }
	if l.gpu.Matrix == target.RDNA4 {
		held = depth / 2
		if l.gpu.Lanes == 64 && held*t.bits > 32 {
			held /= 2
		}
		run := min(runBits/t.bits, depth/2)
		place = func(k int) (item, lane int) {
			item = k/run/2*run + k%run
			return item % held, (k/run%2 + item/held*2) * row
		}
	}
	o := &l.in.Src[matrix]
	m := t.fragment(matrix, tabulate(held*t.bits/32, func(i int) U32 { return matrixItem[U32](l, *o, i) }), place)
	var negated [2]bool
	if t.bits == 16 {
		negated = [2]bool{take(&o.Neg), take(&o.NegHi)}
	}
	o.OpSel, o.OpSelHi = false, false // these select nothing
	for i, x := range m.items {
		if negated[i%2] {
			m.items[i] = x.Neg()
		}
	}
	return m
}

// waveRoutes returns the routes of every product. RDNA3 deals the rows to the groups in turn, and each takes its own
// copy of A and B. Only the first two copies are read, so in a wave of 64 they serve the last two groups as well.
func (l *lifter) waveRoutes() ir.Routes {
	groups := l.gpu.Lanes / row
	return routesOf(row/groups, l.gpu.Lanes, func(n, lane int) (toRow, toColumn int) {
		own := lane / row
		if l.gpu.Matrix == target.RDNA4 {
			return own%2*8 + own/2*4 + n, lane % row
		}
		return own%2*row + n*groups + own, lane % (2 * row)
	})
}

// sumInto sets each element of D to a function of that of C. RDNA4 packs elements of 16 bits,
// and RDNA3 keeps each in the half of a register that op_sel names.
func (l *lifter) sumInto(f format, c *isa.Operand, sum func(c U32) U32) {
	stride, high := 32, 0
	take(&c.OpSelHi)
	switch {
	case l.gpu.Matrix == target.RDNA4:
		stride = f.bits
		c.OpSel = false
	case f.bits == 16:
		high = 16 * takePart(16, c, nil)
	}
	routes := l.waveRoutes()
	elements := tabulate(len(routes[ir.A]), func(n int) U32 {
		if !isVector(*c) {
			return l.dword(*c, f, 0, l.allLanes()) // a constant fills every item
		}
		return shr(l.dword(*c, f, n*stride/32, l.allLanes()), n*stride%32+high)
	})
	d := make([]U32, l.in.Dst.Dwords)
	for n, x := range ir.Accumulate(routes, elements, sum) {
		switch i, at := n*stride/32, n*stride%32+high; {
		case f.bits < stride:
			d[i] = insert(l.dword(l.in.Dst, f, i, l.allLanes()), x, at, f.bits)
		case at > 0:
			d[i] = joinHalves(d[i], x)
		default:
			d[i] = x
		}
	}
	l.write(l.in.Dst, l.allLanes(), d...)
}

// floatSums returns the function from an element of C to that of D. neg_hi takes C's magnitude.
// Products of 8-bit floats ignore C's modifiers.
func (l *lifter) floatSums(f format, c *isa.Operand, t elementType, depth int, route router) func(c U32) U32 {
	take(&l.in.Clamp) // floats ignore it
	signs := isa.Operand{Neg: take(&c.Neg), Abs: take(&c.NegHi)}
	if t.bits == 8 {
		signs = isa.Operand{}
	}
	sum := func(c F32) F32 { return dotUnit{l, t, f, l.allLanes()}.sum(route, depth, c) }
	return func(c U32) U32 {
		c = modifySign(&signs, c, 1<<(f.bits-1))
		switch f {
		case halves:
			return ir.ToHalf(l.clampToHalves(sum(ir.FromHalf(c))), ir.NearestEven)
		case brains:
			return l.encode(bfloat16, sum(bfloat16.decode(c, 0)), nil)
		}
		return U32(sum(F32(c)))
	}
}

// integerSums is [lifter.floatSums] for integers. Under clamp the hardware saturates after each step. A sum is too
// small to reach both bounds, so that is the same as first moving C to where no step overflows.
func (l *lifter) integerSums(t elementType, products integerTerms) func(c U32) U32 {
	clamps := take(&l.in.Clamp)
	if !clamps {
		return func(c U32) U32 { return U32(products.addTo(I32(c))) }
	}
	step := 8 / t.bits // in pairs, which is 16 bits of each factor
	if l.gpu.Matrix == target.RDNA4 {
		step = products.shares / 2
	}
	return func(c U32) U32 {
		unclamped := products.addTo(I32(c))
		sum, least, most := I32(l.U32(0)), I32(l.U32(0)), I32(l.U32(0))
		for first := 0; first < products.shares; first += step {
			sum = fold(sum, step, func(i int) I32 { return products.share(first + i) }, I32.Add)
			least, most = least.Min(sum), most.Max(sum)
		}
		moved := I32(c).Min(most.Const(math.MaxInt32).Sub(most)).Max(least.Const(math.MinInt32).Sub(least))
		farFromBounds := negative(plus(c, 1<<30)).Not()
		return U32(ir.Select(ir.Usually(farFromBounds, l.allLanes()), unclamped, moved.Add(sum)))
	}
}
