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
	return func(l *lifter) elementType {
		signed := l.takeSignedness(source)
		return elementType{bits: bits, integer: true, element: func(dwords []U32, i int) F32 {
			return ir.FloatOf[float32](integerField(dwords[i*bits/32], i*bits%32, bits, signed))
		}}
	}
}

func wmma(mnemonic string, sums format, depth int, ofA, ofB func(*lifter) elementType) def {
	return define(mnemonic, func(l *lifter) {
		a, b := l.fragment(0, ofA(l), depth, denseRun), l.fragment(1, ofB(l), depth, denseRun)
		l.sumInto(sums, &l.in.Src[2], a, depth, func(f func(elementType, F32) F32) terms[float32] {
			a, b := a.converted(f), b.converted(f)
			return func(n, k int) (_, _ F32) { return a.ofRow(n, k), b.ofColumn(k) }
		})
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

		a, b := l.fragment(0, typeA, depth/2, denseRun), l.fragment(1, typeB, depth, 2*denseRun)
		indices := shr(matrixItem[U32](l, src[2], 0), int(take(&l.in.Matrix.IndexKey))*2*len(a.items)%32)
		l.sumInto(sums, &c, a, depth/2, func(f func(elementType, F32) F32) terms[float32] {
			a, b := a.converted(f), b.converted(f)
			return func(n, i int) (_, _ F32) {
				group, item := a.place(i)
				index := ir.Shuffle(indices, l.rowLanes(n, group))
				return a.ofRow(n, i), oneOfFour(index, 2*item, func(j int) F32 { return b.ofColumn(i/2*4 + j) })
			}
		})
	})
}

// denseRun is how many bits of a row a lane holds before the next group takes its turn, on RDNA4.
const denseRun = 64

// A fragment is A or B, as the lanes of a wave hold it.
// Lane i of each group of 16 holds items of row i of A, or of column i of B.
type fragment struct {
	*lifter
	elements elementType
	items    []F32
	place    func(k int) (group, item int)
}

// ownCopy stands for the group that a lane takes its copy of the matrix from, on RDNA3. Only the
// first two are read, so in a wave of 64 they serve the last two as well.
const ownCopy = -1

// fragment decodes a source. On RDNA4 two groups take turns. Where there are four,
// the last two hold the second half of the items, if there is more than a register's worth.
func (l *lifter) fragment(source int, t elementType, depth, runBits int) fragment {
	m := fragment{lifter: l, elements: t, place: func(k int) (_, _ int) { return ownCopy, k }}
	held := depth
	if l.gpu.Matrix == target.RDNA4 {
		held = depth / 2
		if l.gpu.Lanes == 64 && held*t.bits > 32 {
			held /= 2
		}
		run := min(runBits/t.bits, depth/2)
		m.place = func(k int) (group, item int) {
			item = k/run/2*run + k%run
			return k/run%2 + item/held*2, item % held
		}
	}
	o := &l.in.Src[source]
	dwords := tabulate(held*t.bits/32, func(i int) U32 { return matrixItem[U32](l, *o, i) })
	var negated [2]bool
	if t.bits == 16 {
		negated = [2]bool{take(&o.Neg), take(&o.NegHi)}
	}
	o.OpSel, o.OpSelHi = false, false // these select nothing
	m.items = tabulate(held, func(i int) F32 {
		if negated[i%2] {
			return t.element(dwords, i).Neg()
		}
		return t.element(dwords, i)
	})
	return m
}

// converted applies a function to each element.
func (m fragment) converted(f func(elementType, F32) F32) fragment {
	m.items = convertEach(m.items, m.elements, f)
	return m
}

// ofRow gives each lane element k of the row of its item n of D.
func (m fragment) ofRow(n, k int) F32 {
	group, item := m.place(k)
	return shuffle(m.items[item], m.rowLanes(n, group))
}

// ofColumn gives each lane element k of its column.
func (m fragment) ofColumn(k int) F32 {
	group, item := m.place(k)
	switch {
	case group != ownCopy:
		return shuffle(m.items[item], m.PerLane(func(lane int) uint32 { return uint32(group*row + lane%row) }))
	case m.gpu.Lanes > 2*row:
		return shuffle(m.items[item], m.PerLane(func(lane int) uint32 { return uint32(lane % (2 * row)) }))
	}
	return m.items[item]
}

// rowLanes names the lane of a group that has the row of each lane's item n of D.
func (l *lifter) rowLanes(n, group int) U32 {
	return l.PerLane(func(lane int) uint32 {
		own := lane % l.gpu.Lanes / row
		if group == ownCopy { // RDNA3 deals the rows to the groups in turn
			return uint32(own%2*row + n*l.gpu.Lanes/row + own)
		}
		return uint32(group*row + own%2*8 + own/2*4 + n)
	})
}

// sumInto sets D to C and the sums of some terms. RDNA4 packs items of 16 bits,
// and RDNA3 keeps each in the half of a register that op_sel names.
func (l *lifter) sumInto(f format, c *isa.Operand, a fragment, depth int, route router) {
	stride, high := 32, 0
	take(&c.OpSelHi)
	switch {
	case l.gpu.Matrix == target.RDNA4:
		stride = f.bits
		c.OpSel = false
	case f.bits == 16:
		high = 16 * takePart(16, c, nil)
	}
	add := l.addend(f, c, a.elements, depth, route)
	d := make([]U32, l.in.Dst.Dwords)
	for n := range row * row / l.gpu.Lanes {
		i, at := n*stride/32, n*stride%32+high
		x := l.dword(*c, f, 0, l.allLanes()) // a constant fills every item
		if isVector(*c) {
			x = shr(l.dword(*c, f, i, l.allLanes()), at)
		}
		x = add(n, x)
		switch {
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

// addend returns the function from item n of C to that of D. Of a float, neg_hi takes the magnitude.
// Products of 8-bit floats ignore C's modifiers.
func (l *lifter) addend(f format, c *isa.Operand, t elementType, depth int, route router) func(n int, c U32) U32 {
	clamps := take(&l.in.Clamp) // floats ignore it
	if f == integers {
		return l.integerSums(route.values(), t, depth, clamps)
	}
	sum, signs := l.radeonSums(route, t, f, depth), isa.Operand{Neg: take(&c.Neg), Abs: take(&c.NegHi)}
	if t.bits == 8 {
		signs = isa.Operand{}
	}
	return func(n int, c U32) U32 {
		c = modifySign(new(signs), c, 1<<(f.bits-1))
		switch f {
		case halves:
			return ir.ToHalf(l.clampToHalves(sum(n, ir.FromHalf(c))), ir.NearestEven)
		case brains:
			return l.encode(bfloat16, sum(n, bfloat16.decode(c, 0)), nil)
		}
		return U32(sum(n, F32(c)))
	}
}

// integerSums is [lifter.addend] for integers. Under clamp the hardware saturates after each step. A sum is too small
// to reach both bounds, so that is the same as first moving C to where no step overflows.
func (l *lifter) integerSums(products terms[float32], t elementType, depth int, clamps bool) func(n int, c U32) U32 {
	if !clamps {
		return func(n int, c U32) U32 { return c.Add(U32(products.chain(n, 0, depth, l.F32(0)).Truncate())) }
	}
	step := 16 / t.bits
	if l.gpu.Matrix == target.RDNA4 {
		step = depth / 2
	}
	return func(n int, c U32) U32 {
		sum := l.F32(0)
		least, most := I32(l.U32(0)), I32(l.U32(0))
		for first := 0; first < depth; first += step {
			sum = products.chain(n, first, first+step, sum)
			least, most = least.Min(sum.Truncate()), most.Max(sum.Truncate())
		}
		c = U32(I32(c).Min(most.Const(math.MaxInt32).Sub(most)).Max(least.Const(math.MinInt32).Sub(least)))
		return c.Add(U32(sum.Truncate()))
	}
}
