package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// yield makes x, with the output modifiers, the result of a vector operation.
func yield[T ir.Typed](l *lifter, x T) {
	switch slotFormat[T](l, dstSlot) {
	case format{float, 16}:
		l.result = []U32{l.halfResult(F32(x), l.mode.rounding(16))}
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
	l.result = dwords
	l.in.Clamp, l.in.OMod = false, isa.NoOMod
}

// floatResult applies the output modifiers to a float that is bound for a register of the given bits.
func floatResult[T ir.Real](l *lifter, bits int, x ir.Float[T]) ir.Float[T] {
	if l.scalesResult(bits) {
		x = scaleResult(layoutFor(bits), x, l.in.OMod)
	}
	take(&l.in.OMod)
	clamps := take(&l.in.Clamp)
	if clamps {
		return clampToUnit(l, x)
	}
	return x
}

// halfResult applies the output modifiers to a half, and returns its bits. What they scale is already rounded.
func (l *lifter) halfResult(x F32, r ir.Rounding) U32 {
	if l.scalesResult(16) {
		x = ir.FromHalf(l.toHalf(x, r))
	}
	return l.toHalf(floatResult(l, 16, x), r)
}

// scalesResult reports whether there is an omod that counts. Before RDNA4, MODE can turn it off.
func (l *lifter) scalesResult(bits int) bool {
	if l.in.OMod == isa.NoOMod {
		return false
	}
	flushed := l.flushesResult(bits) || bits == 32 && l.traits.has(estimates)
	return l.gpu.Generation == target.GFX12 || !l.mode.has(ieee) && flushed
}

// scaleResult applies omod, which knows no denormals. A zero or a denormal becomes +0, and a
// number too small to be halved becomes the zero of its sign.
func scaleResult[T ir.Real](f layout, x ir.Float[T], omod isa.OMod) ir.Float[T] {
	product := x.Mul(x.Const([...]T{isa.Mul2: 2, isa.Mul4: 4, isa.Div2: 0.5}[omod]))
	if omod == isa.Div2 {
		product = ir.Select(x.Abs().Less(power(x, 2-f.bias)), signOf(x), product)
	}
	return ir.Select(x.Abs().Less(power(x, 1-f.bias)), x.Const(0), product)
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
	if l.traits.has(selects|ordersNaNs) && l.gpu.Generation == target.GFX12 {
		return false
	}
	return l.traits.has(flushes) || l.mode.flushesResults(bits)
}

func flushResult[T ir.Real](l *lifter, x ir.Float[T]) ir.Float[T] {
	if !l.flushesResult(formatOf[ir.Float[T]]().bits) {
		return x
	}
	if l.traits.has(multiplies) {
		l.approximation = lateFlush
	}
	return flush(x)
}

// The hardware rounds to full precision before it decides to flush. To do so would take a second product.
const lateFlush approximation = "a result just below the least normal number may round up to it, " +
	"where the hardware flushes it"

// toHalf rounds a result to half precision, as MODE asks.
func (l *lifter) toHalf(x F32, r ir.Rounding) U32 {
	half := ir.ToHalf(l.clampToHalves(x), r)
	if l.flushesResult(16) {
		return flushHalf(half)
	}
	return half
}

const greatestHalf = 65504

// clampToHalves keeps a finite x from overflowing a half, if MODE asks for that.
func (l *lifter) clampToHalves(x F32) F32 {
	if !l.mode.has(halfOverflow) {
		return x
	}
	greatest := x.Const(greatestHalf)
	return ir.Select(isFinite(x).And(greatest.Less(x.Abs())), orBits(greatest, signOf(x)), x)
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
	isIndexed := l.indexed(*dst, dstSlot)
	if !isIndexed {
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
		high := take(&dst.OpSel)
		if high {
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
