package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

var dotDefs = []def{
	define("v_dot2_f32_f16", dotHalves),
	define("v_dot2c_f32_f16", dotHalves).after(spellOutAccumulation).also("v_dot2acc_f32_f16"),
	define("v_dual_dot2acc_f32_f16", dotHalves).after(spellOutAccumulation).after(repeatConstants),
	define("v_dot2_f32_bf16", dotHalves).with(brainFloats),
	define("v_dot2c_f32_bf16", dotHalves).with(brainFloats).after(spellOutAccumulation).also("v_dual_dot2acc_f32_bf16"),
	define("v_dot2_u32_u16", dotShorts[uint32]),
	define("v_dot2_i32_i16", dotShorts[int32]),
	define("v_dot2c_i32_i16", dotShorts[int32]).after(spellOutAccumulation),
	dotFields[uint32]("v_dot4_u32_u8", 8),
	dotFields[int32]("v_dot4_i32_i8", 8),
	dotFields[int32]("v_dot4c_i32_i8", 8).with(accumulates),
	dotFields[uint32]("v_dot8_u32_u4", 4),
	dotFields[int32]("v_dot8_i32_i4", 4),
	dotFields[int32]("v_dot8c_i32_i4", 4).with(accumulates),
	dotEitherSign("v_dot4_i32_iu8", 8),
	dotEitherSign("v_dot8_i32_iu4", 4),

	define("v_dot2_f16_f16", dotHalves).with(narrow2 | narrowResult).after(negateBothHalves),
	define("v_dot2_bf16_bf16", dotHalves).with(narrow2 | narrowResult | brainFloats).after(negateBothHalves),
	dotBytes("v_dot4_f32_fp8_fp8", fp8, fp8), dotBytes("v_dot4_f32_fp8_bf8", fp8, bf8),
	dotBytes("v_dot4_f32_bf8_fp8", bf8, fp8), dotBytes("v_dot4_f32_bf8_bf8", bf8, bf8),
}

const fusedDot approximation = "a fused multiply-add for each term; the hardware's rounding is not published"

// packedFactors reads a source that holds bytes or nibbles. On Radeon op_sel and op_sel_hi choose its halves, as they
// do for a packed operation.
func packedFactors(l *lifter, i int) U32 {
	o := &l.in.Src[i]
	lowFromHigh, highFromHigh := false, take(&o.OpSelHi)
	if l.gpu.Generation == target.GFX9 {
		highFromHigh = true
	} else {
		lowFromHigh = take(&o.OpSel)
	}
	x := source[U32](l, i)
	if !lowFromHigh && highFromHigh {
		return x
	}
	half := map[bool]U32{false: field(x, 0, 16), true: shr(x, 16)}
	return joinHalves(half[lowFromHigh], half[highFromHigh])
}

// dotAddend reads the third source. A whole dword has no halves to choose from, and Radeon ignores the choice.
func dotAddend[T ir.Typed](l *lifter) T {
	o := &l.in.Src[2]
	o.OpSelHi = false
	if l.gpu.Generation != target.GFX9 && !l.traits.has(narrow2) {
		o.OpSel = false
	}
	return source[T](l, 2)
}

// repeatConstants gives an inline constant to both halves of a factor, whatever op_sel says.
func repeatConstants(l *lifter) {
	for i := range 2 {
		if o := &l.in.Src[i]; o.Kind == isa.InlineInt || o.Kind == isa.InlineFloat {
			o.OpSel, o.OpSelHi = false, false
		}
	}
}

func negateBothHalves(l *lifter) {
	for i := range 2 {
		l.in.Src[i].NegHi = l.in.Src[i].Neg
	}
}

// dotSources reads the two halves of the first two sources, and the whole of the third.
func dotSources[T ir.Typed](l *lifter) (a, b []T, sum T) {
	sum = dotAddend[T](l)
	l.traits |= narrow0 | narrow1
	l.forEachHalf(func() { a, b = append(a, source[T](l, 0)), append(b, source[T](l, 1)) })
	return a, b, sum
}

func dotHalves(l *lifter) {
	if l.gpu.Matrix == target.CDNA2 {
		l.traits |= flushes
	}
	if l.gpu.Generation == target.GFX9 {
		l.approximation = fusedDot
		a, b, sum := dotSources[F32](l)
		yield(l, a[1].FMA(b[1], a[0].FMA(b[0], sum)))
		return
	}

	f := binary16
	if l.traits.has(brainFloats) {
		f = bfloat16
	}
	if f == bfloat16 && !l.traits.has(narrowResult) {
		repeatConstants(l)
	}
	l.mode = l.mode.roundingToNearest().keepingDenormals()
	l.in.Clamp = false
	l.in.Src[2].Abs = take(&l.in.Src[2].NegHi) || l.in.Src[2].Abs
	a, b, sum := dotSources[F32](l)
	for i := range a {
		a[i], b[i] = l.asFactor(f, a[i]), l.asFactor(f, b[i])
	}
	l.yieldRadeonDot(l.floatElements(f), l.floatElements(f), a, b, sum)
}

func (l *lifter) yieldRadeonDot(ofA, ofB elementType, a, b []F32, c F32) {
	route := func(f func(elementType, F32) F32) terms[float32] {
		return func(k int) (_, _ F32) { return f(ofA, a[k]), f(ofB, b[k]) }
	}
	yield(l, dotUnit{l, ofA, slotFormat[F32](l, dstSlot), l.exec()}.sum(route, len(a), c))
}

func dotShorts[T dword](l *lifter) {
	a, b, sum := dotSources[ir.Int[T]](l)
	if !isSigned[T]() || l.in.Clamp {
		yieldSumOfProducts(l, a, b, sum)
		return
	}
	yield(l, ir.DotPairs(packPair(U32(a[0]), U32(a[1])), packPair(U32(b[0]), U32(b[1]))).Add(I32(sum)))
}

func dotFields[T dword](mnemonic string, width int) def {
	return define(mnemonic, func(l *lifter) {
		if l.gpu.Generation == target.GFX12 {
			for i := range l.in.Src { // these bits have a meaning only in the products of either sign
				l.in.Src[i].Neg, l.in.Src[i].NegHi = false, false
			}
		}
		yieldDotOfFields[T](l, width, [2]bool{isSigned[T](), isSigned[T]()})
	})
}

// dotEitherSign takes a source's elements as signed if it has neg_lo.
func dotEitherSign(mnemonic string, width int) def {
	return define(mnemonic, func(l *lifter) {
		yieldDotOfFields[int32](l, width, [2]bool{l.takeSignedness(0), l.takeSignedness(1)})
	})
}

// yieldDotOfFields multiplies bytes or nibbles. Their sum is too small to overflow before the addend joins it.
func yieldDotOfFields[T dword](l *lifter, width int, signed [2]bool) {
	var signs ir.Signs
	for i, sign := range [...]ir.Signs{ir.FirstSigned, ir.SecondSigned} {
		if signed[i] {
			signs |= sign
		}
	}
	a, b := packedFactors(l, 0), packedFactors(l, 1)
	dot := ir.DotBytes(a, b, signs)
	if width == 4 { // at the top of its byte, a nibble is 16 times as great
		atTop := func(x U32, shift int) U32 { return shl(x, shift).And(x.Const(0xf0f0f0f0)) }
		dot = shr(ir.DotBytes(atTop(a, 0), atTop(b, 0), signs).Add(ir.DotBytes(atTop(a, 4), atTop(b, 4), signs)), 8)
	}

	addend, clamps := dotAddend[ir.Int[T]](l), take(&l.in.Clamp)
	switch {
	case !clamps:
		yield(l, ir.Int[T](dot).Add(addend))
	case isSigned[T]():
		yield(l, signedSat(addOverflow[int32])(I32(addend), dot))
	default:
		yield(l, addSat(U32(addend), U32(dot)))
	}
}

// takeSignedness reports whether a factor of an integer product is signed, which neg_lo says. The hardware ignores
// neg_hi, and both bits of the addend, and Tensile's kernels set them.
func (l *lifter) takeSignedness(factor int) bool {
	l.in.Src[factor].NegHi = false
	l.in.Src[2].Neg, l.in.Src[2].NegHi = false, false
	return take(&l.in.Src[factor].Neg)
}

func integerField(x U32, offset, width int, signed bool) I32 {
	if signed {
		return field(I32(x), offset, width)
	}
	return I32(field(x, offset, width))
}

// dotBytes takes the magnitude of its addend under neg_hi.
func dotBytes(mnemonic string, ofA, ofB flavour) def {
	return define(mnemonic, func(l *lifter) {
		l.mode = l.mode.roundingToNearest().keepingDenormals()
		l.in.Src[2].Abs = take(&l.in.Src[2].NegHi)
		elements := func(i int, f minifloat) []F32 {
			x := packedFactors(l, i)
			return tabulate(4, func(j int) F32 { return f.decode(x, 8*j) })
		}
		a, b := ofA(l), ofB(l)
		l.yieldRadeonDot(l.floatElements(a), l.floatElements(b), elements(0, a), elements(1, b), dotAddend[F32](l))
	})
}
