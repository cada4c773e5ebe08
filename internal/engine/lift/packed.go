package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

var packedDefs = []def{
	pairwise("v_pk_add_u16", unsignedPair.Add, unsignedPair.AddSat),
	pairwise("v_pk_sub_u16", unsignedPair.Sub, unsignedPair.SubSat),
	pairwise("v_pk_add_i16", pair.Add, pair.AddSat),
	pairwise("v_pk_sub_i16", pair.Sub, pair.SubSat),
	pairwise("v_pk_mul_lo_u16", unsignedPair.Mul, unsignedPair.Mul), // which ignores clamp
	sumOfProducts("v_pk_mad_u16", whole[uint32]).packed16(),
	sumOfProducts("v_pk_mad_i16", whole[int32]).packed16(),
	pairwise("v_pk_min_u16", unsignedPair.Min, unsignedPair.Min),
	pairwise("v_pk_min_i16", pair.Min, pair.Min),
	pairwise("v_pk_max_u16", unsignedPair.Max, unsignedPair.Max),
	pairwise("v_pk_max_i16", pair.Max, pair.Max),
	binary("v_pk_lshlrev_b16", shift16(U32.Shl)).packed16(),
	binary("v_pk_lshrrev_b16", shift16(U32.Shr)).packed16(),
	binary("v_pk_ashrrev_i16", shift16(I32.Shr)).packed16(),

	binary("v_pk_add_f16", F32.Add).packed16(),
	binary("v_pk_mul_f16", F32.Mul).packed16(),
	ternary("v_pk_fma_f16", fmaForHalf).packed16(),
	ternary("v_pk_fmac_f16", fmaForHalf).packed16().after(spellOutAccumulation).after(repeatConstant),
	binary("v_pk_min_f16", minimum[float32]).with(ordersNaNs).packed16().also("v_pk_min_num_f16"),
	binary("v_pk_max_f16", maximum[float32]).with(ordersNaNs).packed16().also("v_pk_max_num_f16"),
	binary("v_pk_minimum_f16", leastOrNaN).with(selects).packed16(),
	binary("v_pk_maximum_f16", mostOrNaN).with(selects).packed16(),
	ternary("v_pk_minimum3_f16", twice(leastOrNaN)).with(selects).packed16(),
	ternary("v_pk_maximum3_f16", twice(mostOrNaN)).with(selects).packed16(),

	binary("v_pk_add_f32", F32.Add).packed32(),
	binary("v_pk_mul_f32", F32.Mul).with(multiplies).packed32(),
	ternary("v_pk_fma_f32", F32.FMA).with(multiplies).packed32(),
	define("v_pk_mov_b32", movePair),

	define("v_fma_mix_f32", mixedFMA).with(multiplies),
	define("v_fma_mixlo_f16", mixedFMA).with(narrowResult | keepsHigh),
	define("v_fma_mixhi_f16", mixedFMA).with(narrowResult).after(func(l *lifter) { l.in.Dst.OpSel = true }),
}

// forEachHalf runs f twice, on the ordinary instructions that compute the low
// and the high half of a packed one. Their OpSel says which half they read.
func (l *lifter) forEachHalf(f func()) {
	packed := l.in
	for _, high := range []bool{false, true} {
		l.in = packed
		for i := range l.in.Src {
			o := &l.in.Src[i]
			opSel, neg := take(&o.OpSelHi), take(&o.NegHi)
			if high {
				o.OpSel, o.Neg = opSel, neg
			}
		}
		f()
	}
}

// packed16 applies an operation to both halves of its registers.
func (d def) packed16() def {
	each := d.meaning
	d.meaning = func(l *lifter) {
		var halves []U32
		l.forEachHalf(func() {
			each(l)
			l.refuseLeftovers()
			halves = append(halves, l.result...)
		})
		l.result = []U32{joinHalves(halves[0], halves[1])}
		l.traits &^= narrowResult
	}
	return d.with(narrow)
}

type unsignedPair = ir.Pair[uint16]

// pairwise is the shape of an operation that takes both halves at once. It uses its second function under clamp.
func pairwise[T ir.Short](mnemonic string, wrap, saturate func(a, b ir.Pair[T]) ir.Pair[T]) def {
	return define(mnemonic, func(l *lifter) {
		f := wrap
		clamps := take(&l.in.Clamp)
		if clamps {
			f = saturate
		}
		var a, b []U32
		l.forEachHalf(func() {
			a, b = append(a, source[U32](l, 0)), append(b, source[U32](l, 1))
			l.refuseLeftovers()
		})
		l.yieldBits(U32(f(ir.Pair[T](joinHalves(a[0], a[1])), ir.Pair[T](joinHalves(b[0], b[1])))))
	}).with(narrow0 | narrow1)
}

// packed32 applies an operation to both registers of its pairs.
func (d def) packed32() def {
	each := d.meaning
	d.meaning = func(l *lifter) {
		var pair []U32
		l.forEachHalf(func() {
			for i := range l.in.Src {
				l.pickDword(&l.in.Src[i])
			}
			each(l)
			l.refuseLeftovers()
			pair = append(pair, l.result...)
		})
		l.result = pair
	}
	return d
}

// pickDword turns a pair into the dword that its OpSel names. A constant fills
// only the low one, and is extended into the other.
func (l *lifter) pickDword(o *isa.Operand) {
	high := take(&o.OpSel)
	if !high {
		return
	}
	switch o.Kind {
	case isa.SGPR, isa.VGPR, isa.AGPR:
		o.Reg++
	case isa.Special:
		l.refuse(partModifier)
	case isa.None:
	default:
		o.Kind, o.Value = isa.Literal, uint32(constant(*o, formatOf[U32]())>>32)
	}
}

// movePair takes one dword from each source. Only op_sel chooses which.
func movePair(l *lifter) {
	l.yieldBits(tabulate(2, func(i int) U32 {
		take(&l.in.Src[i].OpSelHi)
		l.pickDword(&l.in.Src[i])
		return source[U32](l, i)
	})...)
}

// spellOutAccumulation rewrites the short form of a packed operation as the long one.
func spellOutAccumulation(l *lifter) {
	for _, o := range append(l.in.Src[:2:2], l.in.Dst) { // these could be for either half, or both
		if o.Neg || o.Abs {
			l.refuse(signModifier)
		}
		if o.Sel != isa.Dword || l.in.Unused != isa.UnusedPad {
			l.refuse("SDWA")
		}
	}
	l.in.Src[2] = isa.Operand{Kind: l.in.Dst.Kind, Reg: l.in.Dst.Reg, Dwords: 1, OpSelHi: true}
}

// repeatConstant gives an inline constant to both halves, as RDNA does for one instruction.
func repeatConstant(l *lifter) {
	if o := &l.in.Src[0]; l.gpu.Generation != target.GFX9 && o.Kind == isa.InlineFloat {
		o.OpSelHi = false
	}
}

// mixedFMA works in single precision, on sources that may each be a half.
func mixedFMA(l *lifter) {
	for i := range l.in.Src {
		o := &l.in.Src[i]
		high := take(&o.OpSelHi)
		if high {
			l.traits |= narrow0 << i
		} else {
			take(&o.OpSel) // a single has no halves to choose from
		}
	}
	l.Rounding = l.mode.rounding(slotFormat[F32](l, dstSlot).bits)
	yield(l, source[F32](l, 0).FMA(source[F32](l, 1), source[F32](l, 2)))
}
