package jit

import (
	"slices"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

// GPU code makes a 64-bit address from an index with shifts, and sums that
// carry from one register to the next. Undoing that leaves the guards one dword
// to look at, and the arithmetic is then often needed by nothing at all.

// linearForm is a 64-bit value as uniform + scale*varying. Where it can, varying
// has a high dword of zero.
type linearForm struct {
	uniform, varying ref
	scale            uint64
}

// highDword is a sum, sorted into its kinds of term.
type highDword struct {
	uniform ref
	carries []ref // masks, which each count 1
	varying []ref
	opened  int // sums that were taken apart
}

// maxOpened bounds how far a sum is taken apart. Terms may be shared, so the work can double at each level.
const maxOpened = 256

// maxScale keeps the product of a scale and an index, or a stride, far from overflowing.
const maxScale = 1 << 16

// linearFormOf takes a varying word apart. The result equals it in the lanes of mask.
func (g *graph) linearFormOf(x, mask ref) linearForm {
	high := highDword{uniform: g.dword(0)}
	g.collect(&high, g.high(x))
	return g.unpack(g.low(x), high, mask)
}

func (g *graph) collect(sum *highDword, x ref) {
	switch {
	case !g.varies(x):
		sum.uniform = g.add(sum.uniform, x)
	case g.opOf(x) == ir.OpAdd && sum.opened < maxOpened:
		sum.opened++
		g.collect(sum, g.arg(x, 0))
		g.collect(sum, g.arg(x, 1))
	case g.opOf(x) == opIncrement:
		g.collect(sum, g.arg(x, 0))
		sum.carries = append(sum.carries, g.arg(x, 1))
	case g.isOneIf(x):
		sum.carries = append(sum.carries, g.arg(x, 2))
	default:
		sum.varying = append(sum.varying, x)
	}
}

func (g *graph) unpack(low ref, high highDword, mask ref) linearForm {
	// Whatever a is, low with the carry low < a is the sum of a and low - a.
	for i, carry := range high.carries {
		c := g.nodes[g.within(carry, mask)]
		if c.op != ir.OpLessU || c.imm != 0 || c.args[0] != low {
			continue
		}
		a := g.arg(g.within(carry, mask), 1)
		b := g.sub(low, a)
		if g.varies(b) {
			a, b = b, a
		}
		if g.varies(a) && !g.varies(b) {
			high.carries = slices.Delete(high.carries, i, i+1)
			form := g.unpack(a, high, mask)
			form.uniform = g.add(form.uniform, g.extend(b))
			return form
		}
	}

	form, ok := linearForm{g.constant(ir.B64, 0), g.extend(low), 1}, len(high.carries) == 0
	if ok && len(high.varying) > 0 {
		form, ok = g.unpackProduct(low, high.varying, mask)
	}
	if !ok {
		rest := g.dword(0)
		for _, x := range high.varying {
			rest = g.add(rest, x)
		}
		for _, carry := range high.carries {
			rest = g.add(rest, g.oneIf(carry))
		}
		form = linearForm{g.constant(ir.B64, 0), g.pack(low, rest), 1}
	}
	form.uniform = g.add(form.uniform, g.pack(g.dword(0), high.uniform))
	return form
}

// unpackProduct recognises an index that was extended by its sign, multiplied or shifted.
func (g *graph) unpackProduct(low ref, high []ref, mask ref) (linearForm, bool) {
	// With its top bit flipped, a signed index is an unsigned one that is 2³¹ too great.
	signed := func(index ref, scale uint64) linearForm {
		return linearForm{g.constant(ir.B64, -(scale << 31)), g.extend(g.add(index, g.dword(1<<31))), scale}
	}
	if len(high) != 1 {
		return linearForm{}, false
	} else if high[0] == g.signOf(low) {
		return signed(low, 1), true
	}
	index := g.arg(low, 0)
	c, constant := g.known(g.arg(low, 1))
	switch {
	case !constant || c >= maxScale:
	case g.opOf(low) == ir.OpMul && high[0] == g.binary(ir.OpMulHighU, index, g.arg(low, 1)):
		return linearForm{g.constant(ir.B64, 0), g.extend(index), c}, true
	case g.opOf(low) == ir.OpMul && high[0] == g.binary(ir.OpMulHighS, index, g.arg(low, 1)):
		return signed(index, c), true
	case g.opOf(low) == ir.OpShl:
		if above, ok := g.beforeShift(high[0], index, int(c)); ok {
			sum := highDword{uniform: g.dword(0)}
			g.collect(&sum, above)
			inner := g.unpack(index, sum, mask)
			form := linearForm{g.shl(inner.uniform, int(c)), inner.varying, inner.scale << c}
			return form, form.scale < maxScale
		}
	}
	return linearForm{}, false
}

// beforeShift returns the high dword that, with low, gives high when both are shifted left.
func (g *graph) beforeShift(high, low ref, count int) (ref, bool) {
	crossing := g.shr(low, 32-count)
	if high == crossing {
		return g.dword(0), true
	}
	for i := range 2 {
		if own := g.arg(high, i); g.opOf(high) == ir.OpOr && g.arg(high, 1-i) == crossing &&
			g.opOf(own) == ir.OpShl && g.is(g.arg(own, 1), uint64(count)) {
			return g.arg(own, 0), true
		}
	}
	return 0, false
}

// within returns a mask that equals x in the lanes of another.
func (g *graph) within(x, mask ref) ref {
	for i := range 2 {
		if g.opOf(x) == ir.OpAnd && g.implies(mask, g.arg(x, i)) {
			return g.arg(x, 1-i)
		}
	}
	return x
}

// withoutUniform splits a varying dword into a sum, of which the second term is uniform.
func (g *graph) withoutUniform(x ref, opened *int) (varying, uniform ref) {
	if g.opOf(x) != ir.OpAdd || *opened == maxOpened {
		return x, g.dword(0)
	}
	*opened++
	var parts [2][2]ref
	for i := range parts {
		parts[i] = [2]ref{g.dword(0), g.arg(x, i)}
		if g.varies(g.arg(x, i)) {
			parts[i][0], parts[i][1] = g.withoutUniform(g.arg(x, i), opened)
		}
	}
	return g.add(parts[0][0], parts[1][0]), g.add(parts[0][1], parts[1][1])
}
