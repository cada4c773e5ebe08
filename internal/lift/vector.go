package lift

import (
	"github.com/wavetank/wavetank/internal/ir"
	"github.com/wavetank/wavetank/internal/isa"
	"github.com/wavetank/wavetank/internal/target"
	"github.com/wavetank/wavetank/internal/wave"
)

// The shapes of vector operations. They serve RDNA's scalar ones on floats too, since all lanes then agree.

func unary[A, R ir.Typed](mnemonic string, f func(A) R) def {
	return operation(mnemonic, func(l *lifter) R { return f(source[A](l, 0)) })
}

func binary[A, B, R ir.Typed](mnemonic string, f func(A, B) R) def {
	return operation(mnemonic, func(l *lifter) R { return f(source[A](l, 0), source[B](l, 1)) })
}

func ternary[A, B, C, R ir.Typed](mnemonic string, f func(A, B, C) R) def {
	return operation(mnemonic, func(l *lifter) R { return f(source[A](l, 0), source[B](l, 1), source[C](l, 2)) })
}

// operation yields what f computes. If that is a float, f's arithmetic rounds as MODE says.
func operation[R ir.Typed](mnemonic string, f func(*lifter) R) def {
	return define(mnemonic, func(l *lifter) {
		if result := slotFormat[R](l, dstSlot); result.class == float && !l.traits.has(roundsToNearest) {
			l.Rounding = l.mode.rounding(result.bits)
		}
		yield(l, f(l))
	})
}

func identity[T ir.Typed](x T) T { return x }

func reversed[A, B, R ir.Typed](f func(A, B) R) func(B, A) R {
	return func(b B, a A) R { return f(a, b) }
}

// inTurn and twice make an operation on three values from those on two.
func inTurn[T ir.Typed](first, second func(a, b T) T) func(a, b, c T) T {
	return func(a, b, c T) T { return second(first(a, b), c) }
}

func twice[T ir.Typed](f func(a, b T) T) func(a, b, c T) T { return inTurn(f, f) }

// dstSlot numbers the destination after the three sources, as traits and M0 do.
const dstSlot = 3

func slotFormat[T ir.Typed](l *lifter, slot int) format {
	f := formatOf[T]()
	if l.traits.has(narrow0<<slot) && f.bits == 32 {
		f.bits = 16
		if f.class == float && l.traits.has(brainFloats) {
			f.class = brainFloat
		}
	}
	return f
}

// source reads source i of a vector operation, with all of its modifiers.
func source[T ir.Typed](l *lifter, i int) T {
	f, o := slotFormat[T](l, i), &l.in.Src[i]
	switch {
	case f.class == laneMask && l.gpu.Lanes == 32:
		return T(ir.Lanes(uniform[U32](l, *o).Extend()))
	case f.class == laneMask:
		return T(ir.Lanes(uniform[U64](l, *o)))
	case i == 2 && l.traits.has(accumulates):
		i, o = dstSlot, &isa.Operand{Kind: l.in.Dst.Kind, Reg: l.in.Dst.Reg, OpSel: l.in.Dst.OpSel && f.bits == 16}
	}
	asBits := l.traits.has(floatBits)
	if asBits {
		f.class = float
	}

	var dwords []U32
	if i == 0 && l.in.DPP.Kind != isa.NoDPP {
		dwords = l.fromOtherLanes(l.slot(*o, i, f, l.allLanes()))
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
	case f == format{float, 16}:
		return T(floatSource(l, o, 16, ir.FromHalf(dwords[0])))
	case f.class == brainFloat:
		return T(floatSource(l, o, 32, bfloat16.decode(dwords[0], 0)))
	case f == format{float, 32}:
		return T(floatSource(l, o, 32, F32(dwords[0])))
	case f == format{float, 64}:
		return T(floatSource(l, o, 64, ir.FromDwords[F64](dwords...)))
	}
	return ir.FromDwords[T](dwords...)
}

// slot reads the dwords of a vector operation's operand.
func (l *lifter) slot(o isa.Operand, slot int, f format, mask Bool) []U32 {
	return tabulate((f.bits+31)/32, func(i int) U32 {
		if l.indexed(o, slot) {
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
		if take(&o.OpSel) {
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
	if take(&o.Abs) {
		x = x.And(x.Const(^sign))
	}
	if take(&o.Neg) {
		x = x.Xor(x.Const(sign))
	}
	return x
}

// floatSource applies MODE and the modifiers to a float whose register had the given bits.
func floatSource[T ir.Real](l *lifter, o *isa.Operand, bits int, x ir.Float[T]) ir.Float[T] {
	if l.traits.has(flushes) || l.mode.flushesSources(bits) && !l.traits.has(readsDenormals) {
		x = flushAs(layoutFor(bits), x)
	}
	if l.traits.has(ordersNaNs) && !l.mode.has(ieee) {
		x = quiet(x)
	}
	if take(&o.Abs) {
		x = x.Abs()
	}
	if take(&o.Neg) {
		x = x.Neg()
	}
	return x
}

// yield makes x, with the output modifiers, the result of a vector operation.
func yield[T ir.Typed](l *lifter, x T) {
	switch slotFormat[T](l, dstSlot) {
	case format{float, 16}:
		l.result = []U32{l.toHalf(floatResult(l, 16, F32(x)), l.mode.rounding(16))}
	case format{brainFloat, 16}:
		l.result = []U32{l.encode(bfloat16, F32(x), nil)}
	case format{float, 32}:
		l.result = ir.Dwords(flushResult(l, floatResult(l, 32, F32(x))))
	case format{float, 64}:
		l.result = ir.Dwords(flushResult(l, floatResult(l, 64, F64(x))))
	case format{unsigned, 16}, format{signed, 16}:
		l.yieldBits(field(U32(x), 0, 16))
	default:
		l.yieldBits(ir.Dwords(x)...)
	}
}

// yieldBits makes dwords the result. Output modifiers do nothing to integers
// and bits, so an operation that saturates under clamp has to do so itself.
func (l *lifter) yieldBits(dwords ...U32) {
	l.result, l.in.Clamp, l.in.OMod = dwords, false, isa.NoOMod
}

// floatResult applies the output modifiers to a float that is bound for a register of the given bits.
func floatResult[T ir.Real](l *lifter, bits int, x ir.Float[T]) ir.Float[T] {
	// The hardware scales only where it also flushes, and then loses the sign of zero.
	if omod := take(&l.in.OMod); omod != isa.NoOMod && !l.mode.has(ieee) && l.flushesResult(bits) {
		x = x.FMA(x.Const([...]T{isa.Mul2: 2, isa.Mul4: 4, isa.Div2: 0.5}[omod]), x.Const(0))
	}
	if take(&l.in.Clamp) {
		return clampToUnit(l, x)
	}
	return x
}

func clampToUnit[T ir.Real](l *lifter, x ir.Float[T]) ir.Float[T] {
	zero, one := x.Const(0), x.Const(1)
	x = ir.Select(one.Less(x), one, x)
	if l.mode.has(dx10Clamp) {
		return ir.Select(zero.Less(x), x, zero)
	}
	return ir.Select(x.LessEqual(zero), zero, x)
}

func (l *lifter) flushesResult(bits int) bool {
	return l.traits.has(flushes) || l.mode.flushesResults(bits)
}

func flushResult[T ir.Real](l *lifter, x ir.Float[T]) ir.Float[T] {
	if l.flushesResult(formatOf[ir.Float[T]]().bits) {
		return flush(x)
	}
	return x
}

// toHalf rounds a result to half precision, as MODE asks.
func (l *lifter) toHalf(x F32, r ir.Rounding) U32 {
	if l.mode.has(halfOverflow) {
		greatest := x.Const(65504)
		x = ir.Select(isFinite(x).And(greatest.Less(x.Abs())), orBits(greatest, signOf(x)), x)
	}
	half := ir.ToHalf(x, r)
	if l.flushesResult(16) {
		return flushHalf(half)
	}
	return half
}

// yieldMask writes the lane mask that a vector operation gives beside, or instead of, its result.
func (l *lifter) yieldMask(c Bool) U64 {
	bits := c.And(l.written()).Ballot()
	if present(l.in.SDst) { // RDNA's v_cmpx has none
		l.write(l.in.SDst, l.allLanes(), l.laneDwords(bits)...)
	}
	return bits
}

// writeResult puts a vector operation's result in its part of the destination.
func (l *lifter) writeResult() {
	dst := &l.in.Dst
	if len(l.result) == 1 {
		l.result[0] = l.placePart(dst, l.result[0])
	}
	if !l.indexed(*dst, dstSlot) {
		l.write(*dst, l.written(), l.result...)
		return
	}
	for i, x := range l.result {
		l.SetVectorAt(register(*dst, i), l.gprIndex(dstSlot), x, l.written())
	}
}

func (l *lifter) placePart(dst *isa.Operand, x U32) U32 {
	part, unused := take(&dst.Sel), take(&l.in.Unused)
	if l.traits.has(narrowResult) && part == isa.Dword {
		if take(&dst.OpSel) {
			part, unused = isa.Word1, isa.UnusedPreserve
		} else if l.traits.has(keepsHigh) || l.gpu.Has(target.True16) && isVector(*dst) {
			part, unused = isa.Word0, isa.UnusedPreserve
		}
	}
	offset, width := part.Field()
	switch {
	case part == isa.Dword:
		return x
	case unused == isa.UnusedPreserve:
		old := l.slot(*dst, dstSlot, formatOf[U32](), l.exec())[0]
		return insert(old, x, offset, width)
	case unused == isa.UnusedSext:
		return shl(U32(field(I32(x), 0, width)), offset)
	default:
		return shl(field(x, 0, width), offset)
	}
}
