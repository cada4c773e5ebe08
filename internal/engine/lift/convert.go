package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/engine/ir"
)

var conversionDefs = []def{
	unary("v_cvt_f16_f32", identity[F32]).with(narrowResult).also("s_cvt_f16_f32"),
	unary("v_cvt_f32_f16", identity[F32]).with(narrow0).also("s_cvt_f32_f16"),
	unary("s_cvt_hi_f32_f16", identity[F32]).with(narrow0).after(func(l *lifter) { l.in.Src[0].OpSel = true }),
	unary("v_cvt_f32_bf16", identity[F32]).with(narrow0 | brainFloats),
	operation("v_cvt_f32_f64", narrowDouble),
	unary("v_cvt_f64_f32", ir.Widen),

	unary("v_cvt_i32_i16", identity[I32]).with(narrow0),
	unary("v_cvt_u32_u16", identity[U32]).with(narrow0),
	unary("v_cvt_f16_i16", ir.FloatOf[float32]).with(narrow),
	unary("v_cvt_f16_u16", smallToFloat).with(narrow),
	unary("v_cvt_f32_i32", ir.FloatOf[float32]).also("s_cvt_f32_i32"),
	unary("v_cvt_f64_i32", ir.FloatOf[float64]),
	unary("v_cvt_f32_u32", unsignedToSingle).also("s_cvt_f32_u32"),
	unary("v_cvt_f64_u32", unsignedToDouble).with(roundsToNearest),
	unary("v_cvt_f32_ubyte0", byteToFloat(0)),
	unary("v_cvt_f32_ubyte1", byteToFloat(1)),
	unary("v_cvt_f32_ubyte2", byteToFloat(2)),
	unary("v_cvt_f32_ubyte3", byteToFloat(3)),
	unary("v_cvt_off_f32_i4", func(x I32) F32 {
		sixteenths := ir.FloatOf[float32](field(x, 0, 4))
		return sixteenths.Mul(sixteenths.Const(1.0 / 16))
	}),

	// Conversions to integers saturate, and make a NaN zero.
	unary("v_cvt_i16_f16", toShort).with(narrow),
	unary("v_cvt_u16_f16", toUnsignedShort).with(narrow),
	unary("v_cvt_i32_f32", toSigned[float32]).also("s_cvt_i32_f32"),
	unary("v_cvt_i32_f64", toSigned[float64]),
	unary("v_cvt_u32_f32", toUnsigned[float32]).also("s_cvt_u32_f32"),
	unary("v_cvt_u32_f64", toUnsigned[float64]),
	unary("v_cvt_flr_i32_f32", func(x F32) I32 { return toSigned(x.Round(ir.Down)) }).also("v_cvt_floor_i32_f32"),
	unary("v_cvt_rpi_i32_f32", func(x F32) I32 { return toSigned(roundHalfUp(x)) }).also("v_cvt_nearest_i32_f32"),
	unary("v_cvt_norm_i16_f16", toNorm(-1, math.MaxInt16)).with(narrow),
	unary("v_cvt_norm_u16_f16", toNorm(0, math.MaxUint16)).with(narrow),

	binary("v_pack_b32_f16", pairOf(identity[U32])).with(narrow0 | narrow1 | floatBits),
	binary("v_cvt_pk_i16_i32", pairOf(func(x I32) I32 { return saturateTo(16, x) })),
	binary("v_cvt_pk_u16_u32", pairOf(func(x U32) U32 { return saturateTo(16, x) })),
	binary("v_cvt_pk_i16_f32", pairOf(toShort)),
	binary("v_cvt_pk_u16_f32", pairOf(toUnsignedShort)),
	binary("v_cvt_pknorm_i16_f32", pairOf(toNorm(-1, math.MaxInt16))).also("v_cvt_pk_norm_i16_f32"),
	binary("v_cvt_pknorm_u16_f32", pairOf(toNorm(0, math.MaxUint16))).also("v_cvt_pk_norm_u16_f32"),
	binary("v_cvt_pknorm_i16_f16", pairOf(toNorm(-1, math.MaxInt16))).with(narrow0 | narrow1).
		also("v_cvt_pk_norm_i16_f16"),
	binary("v_cvt_pknorm_u16_f16", pairOf(toNorm(0, math.MaxUint16))).with(narrow0 | narrow1).
		also("v_cvt_pk_norm_u16_f16"),
	roundPair("v_cvt_pkrtz_f16_f32", func(l *lifter, x F32) U32 { return l.halfResult(x, ir.TowardZero) }).
		also("v_cvt_pk_rtz_f16_f32", "s_cvt_pk_rtz_f16_f32"),
	roundPair("v_cvt_pk_f16_f32", func(l *lifter, x F32) U32 { return l.halfResult(x, ir.NearestEven) }),
	roundPair("v_cvt_pk_bf16_f32", func(l *lifter, x F32) U32 { return l.encode(bfloat16, floatResult(l, 32, x), nil) }),
	operation("v_cvt_pk_u8_f32", insertAsByte),
	operation("v_cvt_pkaccum_u8_f32", insertAsByte).with(accumulates),
	unary("v_sat_pk_u8_i16", func(x I32) I32 {
		return clampTo(field(x, 0, 16), 0, math.MaxUint8).Or(shl(clampTo(field(x, 16, 16), 0, math.MaxUint8), 8))
	}).with(narrowResult),
}

// narrowDouble follows the rounding of doubles, as LLVM takes it to.
func narrowDouble(l *lifter) F32 {
	l.Rounding = l.mode.rounding(64)
	if l.Rounding != l.mode.rounding(32) {
		l.approximation = "rounds as MODE says for f64; only LLVM says so"
	}
	return ir.Narrow(source[F64](l, 0))
}

// smallToFloat converts an integer whose top bit is clear.
func smallToFloat(x U32) F32 { return ir.FloatOf[float32](I32(x)) }

func byteToFloat(i int) func(U32) F32 {
	return func(x U32) F32 { return smallToFloat(field(x, 8*i, 8)) }
}

func unsignedToSingle(x U32) F32 {
	high := smallToFloat(shr(x, 16))
	return high.FMA(high.Const(1<<16), smallToFloat(field(x, 0, 16)))
}

func unsignedToDouble(x U32) F64 {
	biased := ir.FloatOf[float64](I32(x.Xor(x.Const(1 << 31))))
	return biased.Add(biased.Const(1 << 31))
}

func toSigned[T ir.Real](x ir.Float[T]) I32 {
	n := x.Truncate()
	return ir.Select(x.Const(1<<31).LessEqual(x), n.Const(math.MaxInt32), ir.Select(isNaN(x), n.Const(0), n))
}

func toUnsigned[T ir.Real](x ir.Float[T]) U32 {
	n, half := x.Truncate(), x.Const(1<<31)
	large := ir.Select(x.Less(x.Const(1<<32)), x.Sub(half).Truncate().Or(n), n.Const(-1))
	return U32(ir.Select(half.LessEqual(x), large, n.Max(n.Const(0))))
}

func toShort(x F32) I32         { return saturateTo(16, toSigned(x)) }
func toUnsignedShort(x F32) I32 { return clampTo(toSigned(x), 0, math.MaxUint16) }

// roundHalfUp is floor(x + 0.5) with an exact sum.
func roundHalfUp(x F32) F32 {
	floor := x.Round(ir.Down)
	return ir.Select(x.Sub(floor).Less(x.Const(0.5)), floor, floor.Add(x.Const(1)))
}

// toNorm maps the numbers from low to 1 onto the integers up to scale.
func toNorm(low, scale int32) func(F32) I32 {
	return func(x F32) I32 {
		wide := ir.Widen(x) // so that the product is exact
		return clampTo(toSigned(wide.Mul(wide.Const(float64(scale))).Round(ir.NearestEven)), low*scale, scale)
	}
}

// roundPair packs two floats of 16 bits, to each of which round applies the output modifiers.
// MODE's rounding has no say.
func roundPair(mnemonic string, round func(*lifter, F32) U32) def {
	return define(mnemonic, func(l *lifter) {
		clamp, omod := l.in.Clamp, l.in.OMod
		l.result = packFields(16, tabulate(2, func(i int) U32 {
			l.in.Clamp, l.in.OMod = clamp, omod
			return round(l, source[F32](l, i))
		}))
	})
}

// insertAsByte rounds as MODE says and saturates. The second source says which byte of the third to replace.
func insertAsByte(l *lifter) U32 {
	n := clampTo(toSigned(source[F32](l, 0).Round(l.mode.rounding(32))), 0, math.MaxUint8)
	offset := shl(source[U32](l, 1), 3)
	return andNot(source[U32](l, 2), l.U32(0xff).Shl(offset)).Or(U32(n).Shl(offset))
}

// pairOf converts two values to 16 bits each, and packs them.
func pairOf[A, R ir.Typed](convert func(A) R) func(low, high A) U32 {
	return func(low, high A) U32 { return joinHalves(field(U32(convert(low)), 0, 16), U32(convert(high))) }
}
