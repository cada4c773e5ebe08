package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// Conversions of a number of values to and from the smallest floats. Values
// that fill only a byte or a half of a register lie where op_sel says.
var minifloatDefs = []def{
	widening("v_cvt_f32_fp8", fp8, singles, 1),
	widening("v_cvt_pk_f32_fp8", fp8, singles, 2),
	widening("v_cvt_f32_bf8", bf8, singles, 1),
	widening("v_cvt_pk_f32_bf8", bf8, singles, 2),
	narrowing("v_cvt_pk_fp8_f32", singles, fp8, 2),
	stochastic("v_cvt_sr_fp8_f32", singles, fp8, 1),
	narrowing("v_cvt_pk_bf8_f32", singles, bf8, 2),
	stochastic("v_cvt_sr_bf8_f32", singles, bf8, 1),
	stochastic("v_cvt_sr_f16_f32", singles, fixed(binary16), 1),
	stochastic("v_cvt_sr_bf16_f32", singles, fixed(bfloat16), 1),

	widening("v_cvt_scalef32_f32_fp8", fp8, singles, 1).with(scaled),
	widening("v_cvt_scalef32_f16_fp8", fp8, halves, 1).with(scaled),
	widening("v_cvt_scalef32_f32_bf8", bf8, singles, 1).with(scaled),
	widening("v_cvt_scalef32_f16_bf8", bf8, halves, 1).with(scaled),
	widening("v_cvt_scalef32_pk_f32_fp8", fp8, singles, 2).with(scaled),
	widening("v_cvt_scalef32_pk_f16_fp8", fp8, halves, 2).with(scaled),
	widening("v_cvt_scalef32_pk_bf16_fp8", fp8, brains, 2).with(scaled),
	widening("v_cvt_scalef32_pk_f32_bf8", bf8, singles, 2).with(scaled),
	widening("v_cvt_scalef32_pk_f16_bf8", bf8, halves, 2).with(scaled),
	widening("v_cvt_scalef32_pk_bf16_bf8", bf8, brains, 2).with(scaled),
	widening("v_cvt_scalef32_pk_f32_fp4", fp4, singles, 2).with(scaled),
	widening("v_cvt_scalef32_pk_f16_fp4", fp4, halves, 2).with(scaled),
	widening("v_cvt_scalef32_pk_bf16_fp4", fp4, brains, 2).with(scaled),
	widening("v_cvt_scalef32_pk32_f32_fp6", fp6, singles, 32).with(scaled),
	widening("v_cvt_scalef32_pk32_f16_fp6", fp6, halves, 32).with(scaled),
	widening("v_cvt_scalef32_pk32_bf16_fp6", fp6, brains, 32).with(scaled),
	widening("v_cvt_scalef32_pk32_f32_bf6", bf6, singles, 32).with(scaled),
	widening("v_cvt_scalef32_pk32_f16_bf6", bf6, halves, 32).with(scaled),
	widening("v_cvt_scalef32_pk32_bf16_bf6", bf6, brains, 32).with(scaled),

	narrowing("v_cvt_scalef32_pk_fp8_f32", singles, fp8, 2).with(scaled),
	narrowing("v_cvt_scalef32_pk_fp8_f16", halves, fp8, 2).with(scaled),
	narrowing("v_cvt_scalef32_pk_fp8_bf16", brains, fp8, 2).with(scaled),
	narrowing("v_cvt_scalef32_pk_bf8_f32", singles, bf8, 2).with(scaled),
	narrowing("v_cvt_scalef32_pk_bf8_f16", halves, bf8, 2).with(scaled),
	narrowing("v_cvt_scalef32_pk_bf8_bf16", brains, bf8, 2).with(scaled),
	narrowing("v_cvt_scalef32_pk_fp4_f32", singles, fp4, 2).with(scaled),
	narrowing("v_cvt_scalef32_pk_fp4_f16", halves, fp4, 2).with(scaled),
	narrowing("v_cvt_scalef32_pk_fp4_bf16", brains, fp4, 2).with(scaled),
	narrowing("v_cvt_scalef32_2xpk16_fp6_f32", singles, fp6, 32).with(scaled),
	narrowing("v_cvt_scalef32_pk32_fp6_f16", halves, fp6, 32).with(scaled),
	narrowing("v_cvt_scalef32_pk32_fp6_bf16", brains, fp6, 32).with(scaled),
	narrowing("v_cvt_scalef32_2xpk16_bf6_f32", singles, bf6, 32).with(scaled),
	narrowing("v_cvt_scalef32_pk32_bf6_f16", halves, bf6, 32).with(scaled),
	narrowing("v_cvt_scalef32_pk32_bf6_bf16", brains, bf6, 32).with(scaled),

	stochastic("v_cvt_scalef32_sr_fp8_f32", singles, fp8, 1).with(scaled),
	stochastic("v_cvt_scalef32_sr_fp8_f16", halves, fp8, 1).with(scaled),
	stochastic("v_cvt_scalef32_sr_fp8_bf16", brains, fp8, 1).with(scaled),
	stochastic("v_cvt_scalef32_sr_bf8_f32", singles, bf8, 1).with(scaled),
	stochastic("v_cvt_scalef32_sr_bf8_f16", halves, bf8, 1).with(scaled),
	stochastic("v_cvt_scalef32_sr_bf8_bf16", brains, bf8, 1).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk_fp4_f32", singles, fp4, 2).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk_fp4_f16", halves, fp4, 2).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk_fp4_bf16", brains, fp4, 2).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk32_fp6_f32", singles, fp6, 32).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk32_fp6_f16", halves, fp6, 32).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk32_fp6_bf16", brains, fp6, 32).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk32_bf6_f32", singles, bf6, 32).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk32_bf6_f16", halves, bf6, 32).with(scaled),
	stochastic("v_cvt_scalef32_sr_pk32_bf6_bf16", brains, bf6, 32).with(scaled),
}

// A flavour is what a processor means by the name of a format.
type flavour func(*lifter) minifloat

func fixed(f minifloat) flavour { return func(*lifter) minifloat { return f } }

var (
	fp8, bf8      flavour = (*lifter).fp8, (*lifter).bf8
	fp6, bf6, fp4         = fixed(e2m3), fixed(e3m2), fixed(e2m1)

	singles, halves, brains = format{float, 32}, format{float, 16}, format{brainFloat, 16}
)

func widening(mnemonic string, from flavour, to format, n int) def {
	return define(mnemonic, func(l *lifter) {
		f, sources := from(l), l.sourceCount()
		var codes []U32
		if bits := n * f.bits; bits < 32 {
			part := takePart(bits, &l.in.Src[0], &l.in.Src[1])
			codes = []U32{shr(source[U32](l, 0), part*bits)}
		} else {
			codes = l.slot(l.in.Src[0], 0, format{unsigned, bits}, l.exec())
		}

		values := tabulate(n, func(i int) F32 { return f.element(codes, i) })
		if l.traits.has(scaled) {
			scale := l.scale(sources - 1)
			values = tabulate(n, func(i int) F32 { return values[i].Mul(scale) })
		}
		l.yieldFields(to.bits, tabulate(n, func(i int) U32 {
			switch to {
			case halves:
				return l.toHalf(values[i], ir.NearestEven)
			case brains:
				return l.encode(bfloat16, values[i], nil)
			}
			return U32(flushResult(l, values[i]))
		}))
	})
}

func narrowing(mnemonic string, from format, to flavour, n int) def {
	return define(mnemonic, func(l *lifter) {
		values := l.valuesToNarrow(from, n, 0)
		l.yieldFields(to(l).bits, tabulate(n, func(i int) U32 { return l.encode(to(l), values[i], nil) }))
	})
}

// stochastic takes a seed as its second source, and advances it from value to value.
func stochastic(mnemonic string, from format, to flavour, n int) def {
	return define(mnemonic, func(l *lifter) {
		values, seed := l.valuesToNarrow(from, n, 1), source[U32](l, 1)
		l.yieldFields(to(l).bits, tabulate(n, func(i int) U32 {
			code := l.encode(to(l), values[i], &seed)
			seed = nextRandom(seed)
			return code
		}))
	})
}

// valuesToNarrow deals n values in turn from the sources that are no seed or scale, and scales them.
func (l *lifter) valuesToNarrow(f format, n, seeds int) []F32 {
	sources := l.sourceCount() - seeds
	if l.traits.has(scaled) {
		sources--
	}
	values := make([]F32, n)
	for i := range sources {
		for j, x := range l.floatsIn(i, f, n/sources) {
			values[j*sources+i] = x
		}
	}
	if !l.traits.has(scaled) {
		return values
	}
	scale := l.scale(sources + seeds)
	return tabulate(n, func(i int) F32 { return values[i].Div(scale) })
}

// floatsIn reads the n floats of source i. Only a lone one can have modifiers.
func (l *lifter) floatsIn(i int, f format, n int) []F32 {
	if f == brains {
		l.traits |= brainFloats
	}
	if n == 1 {
		if f != singles {
			l.traits |= narrow0 << i
		}
		return []F32{source[F32](l, i)}
	}
	o := l.in.Src[i]
	dwords := l.slot(o, i, format{f.class, n * f.bits}, l.exec())
	if !isVector(o) { // a constant has the type of one value
		dwords = l.slot(o, i, f, l.exec())
	}
	return tabulate(n, func(j int) F32 {
		switch f {
		case halves:
			return floatSource(l, new(isa.Operand), 16, binary16.element(dwords, j))
		case brains:
			return floatSource(l, new(isa.Operand), 32, bfloat16.element(dwords, j))
		}
		return floatSource(l, new(isa.Operand), 32, F32(dwords[j]))
	})
}

func (l *lifter) sourceCount() (n int) {
	for n < len(l.in.Src) && present(l.in.Src[n]) {
		n++
	}
	return n
}

// scale reads a source of which only the exponent counts.
func (l *lifter) scale(i int) F32 {
	l.in.Src[i].Neg, l.in.Src[i].Abs = false, false
	return decodeScale(source[U32](l, i), singleFraction)
}

// takePart returns the number of a register's byte, from two bits of op_sel, or of its half, from the first.
func takePart(bits int, first, second *isa.Operand) (part int) {
	firstHigh := take(&first.OpSel)
	if firstHigh {
		part = 1
	}
	if bits != 8 {
		return part
	}
	secondHigh := take(&second.OpSel)
	if secondHigh {
		part += 2
	}
	return part
}

// yieldFields packs the results. If they do not fill the register, the rest of it is kept.
func (l *lifter) yieldFields(width int, values []U32) {
	dst := &l.in.Dst
	switch width * len(values) {
	case 8:
		dst.Sel, l.in.Unused = isa.Byte0+isa.Sel(takePart(8, &l.in.Src[2], dst)), isa.UnusedPreserve
	case 16:
		dst.Sel, l.in.Unused = isa.Word0+isa.Sel(takePart(16, dst, nil)), isa.UnusedPreserve
	}
	l.yieldBits(packFields(width, values)...)
}
