package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// source reads source i of a vector operation, with all of its modifiers.
func source[T ir.Typed](l *lifter, i int) T {
	f, o := slotFormat[T](l, i), &l.in.Src[i]
	switch {
	case f.class == laneMask && l.gpu.Lanes == 32:
		return T(ir.Lanes(uniform[U32](l, *o).Extend()))
	case f.class == laneMask:
		return T(ir.Lanes(uniform[U64](l, *o)))
	case i == 2 && l.traits.has(accumulates):
		i = dstSlot
		o = &isa.Operand{Kind: l.in.Dst.Kind, Reg: l.in.Dst.Reg, OpSel: l.in.Dst.OpSel && f.bits == 16}
	}
	asBits := l.traits.has(floatBits)
	if asBits {
		f.class = float
	}

	var dwords []U32
	if i == 0 && l.in.DPP.Kind != isa.NoDPP {
		dwords = l.fromOtherLanes(l.slot(*o, i, f, l.fetchable(l.in.DPP)))
	} else {
		dwords = l.slot(*o, i, f, l.exec())
	}
	if f.bits <= 32 {
		dwords[0] = selectPart(o, f, dwords[0])
	}

	switch {
	case asBits:
		top := &dwords[len(dwords)-1]
		*top = modifySign(o, *top, 1<<((f.bits-1)%32))
	case f == format{float, 16} && l.traits.has(ordersNaNs) && l.mode.has(ieee):
		return T(floatSource(l, o, 16, fromSignallingHalf(dwords[0])))
	case f == format{float, 16}:
		return T(floatSource(l, o, 16, ir.FromHalf(dwords[0])))
	case f.class == brainFloat:
		return T(floatSource(l, o, 32, bfloat16.decode(dwords[0], 0)))
	case f == format{float, 32}:
		return T(floatSource(l, o, 32, F32(dwords[0])))
	case f == format{float, 64}:
		return T(floatSource(l, o, 64, ir.FromDwords[F64](dwords...)))
	case f.bits <= 32 && l.gpu.Generation == target.GFX12:
		dwords[0] = modifyIntegerSign(o, f, dwords[0])
	}
	return ir.FromDwords[T](dwords...)
}

// slot reads the dwords of a vector operation's operand.
func (l *lifter) slot(o isa.Operand, slot int, f format, mask Bool) []U32 {
	return tabulate((f.bits+31)/32, func(i int) U32 {
		isIndexed := l.indexed(o, slot)
		if isIndexed {
			return l.VectorAt(register(o, i), l.gprIndex(slot), mask)
		}
		return l.dword(o, f, i, mask)
	})
}

// indexed reports whether M0 may be added to the number of the register in a slot.
func (l *lifter) indexed(o isa.Operand, slot int) bool {
	if !l.mode.has(gprIndexing) {
		return false
	}
	if o.Kind == isa.AGPR {
		l.Require(isZero(l.gprIndex(slot)), "an AGPR is indexed, for which AMD documents no meaning")
	}
	return o.Kind == isa.VGPR
}

// gprIndex returns what M0 adds to the number of the VGPR in a slot.
func (l *lifter) gprIndex(slot int) U32 {
	m0 := l.Scalar(wave.M0)
	return ir.Select(hasBit(m0, indexedSlotsAt+slot), field(m0, 0, indexBits), l.U32(0))
}

// selectPart applies SDWA's and op_sel's choice of a part of a register.
func selectPart(o *isa.Operand, f format, x U32) U32 {
	offset, width := take(&o.Sel).Field()
	extendSign := take(&o.Sext)
	if f.bits == 16 && width >= 16 {
		high := take(&o.OpSel)
		if high {
			offset = 16
		}
		if f.class == float || f.class == brainFloat {
			return shr(x, offset) // nothing reads the bits above a half
		}
		width, extendSign = 16, f.class == signed
	}
	if !extendSign {
		return field(x, offset, width)
	}
	x = U32(field(I32(x), offset, width))
	if f == (format{unsigned, 16}) {
		return field(x, 0, 16)
	}
	return x
}

func modifySign(o *isa.Operand, x U32, sign uint32) U32 {
	absolute := take(&o.Abs)
	if absolute {
		x = x.And(x.Const(^sign))
	}
	negated := take(&o.Neg)
	if negated {
		x = x.Xor(x.Const(sign))
	}
	return x
}

// modifyIntegerSign applies neg and abs as RDNA4 does to an integer: to its top bit, as if it were a float.
func modifyIntegerSign(o *isa.Operand, f format, x U32) U32 {
	sign := uint32(1) << (f.bits - 1)
	if f.class == signed {
		sign = -sign // and the bits that extend it
	}
	return modifySign(o, x, sign)
}

// floatSource applies MODE and the modifiers to a float whose register had the given bits.
func floatSource[T ir.Real](l *lifter, o *isa.Operand, bits int, x ir.Float[T]) ir.Float[T] {
	if l.traits.has(flushes) || l.mode.flushesSources(bits) && !l.traits.has(readsDenormals) {
		x = flushAs(layoutFor(bits), x)
	}
	if l.traits.has(ordersNaNs) && !l.mode.has(ieee) {
		x = quiet(x)
	}
	absolute := take(&o.Abs)
	if absolute {
		x = x.Abs()
	}
	negated := take(&o.Neg)
	if negated {
		x = x.Neg()
	}
	return x
}
