package lift

import (
	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// These are the hardware's estimates, bit for bit: see [cubic]. They ignore MODE's rounding. In single precision all
// but the sine and cosine flush denormals, whatever MODE says.
var transcendentalDefs = []def{
	halfEstimate("v_rcp_f16", reciprocal).also("v_s_rcp_f16"),
	commonEstimate("v_rcp_f32", reciprocal, dividedReciprocal).with(flushes).also("v_rcp_iflag_f32", "v_s_rcp_f32"),
	estimate("v_rcp_f64", doubleReciprocal),
	halfEstimate("v_sqrt_f16", root).also("v_s_sqrt_f16"),
	commonEstimate("v_sqrt_f32", root, roundedRoot).also("v_s_sqrt_f32"),
	estimate("v_sqrt_f64", doubleRoot),
	halfEstimate("v_rsq_f16", reciprocalRoot).also("v_s_rsq_f16"),
	commonEstimate("v_rsq_f32", reciprocalRoot, dividedReciprocalRoot).also("v_s_rsq_f32"),
	estimate("v_rsq_f64", doubleReciprocalRoot),
	halfEstimate("v_exp_f16", exp2ForHalf).also("v_s_exp_f16"),
	estimate("v_exp_f32", exp2).also("v_exp_legacy_f32", "v_s_exp_f32"),
	halfEstimate("v_log_f16", log2).also("v_s_log_f16"),
	estimate("v_log_f32", log2).also("v_log_legacy_f32", "v_s_log_f32"),
	halfEstimate("v_sin_f16", sine), estimate("v_sin_f32", sine),
	halfEstimate("v_cos_f16", cosine), estimate("v_cos_f32", cosine),
	operation("v_trig_preop_f64", twoOverPiSegment).with(roundsToNearest),
}

const (
	radeonEstimate approximation = "it has the bits that Radeon GPUs give; those of Instinct are not published"
	hostEstimate   approximation = "within 1 ULP of the true value; the bits that Instinct gives are not published"
)

func estimate[T ir.Real](mnemonic string, f func(ir.Float[T]) ir.Float[T]) def {
	return unary(mnemonic, f).with(estimates).after(prepareEstimate)
}

// commonEstimate is one of those that inner loops are full of. Radeon's bits take twice as long as the host's own
// division and root, so Instinct, which is not known to share them, gets those.
func commonEstimate(mnemonic string, radeon, instinct func(F32) F32) def {
	return operation(mnemonic, func(l *lifter) F32 {
		if l.gpu.Generation == target.GFX9 {
			l.approximation = hostEstimate
			return instinct(source[F32](l, 0))
		}
		return radeon(source[F32](l, 0))
	}).with(estimates).after(prepareEstimate)
}

func prepareEstimate(l *lifter) {
	l.mode = l.mode.roundingToNearest()
	if l.gpu.Generation == target.GFX9 {
		l.approximation = radeonEstimate
	}
}

// halfEstimate rounds to a half before the output modifiers. Under FP16_OVFL a pole is clamped too.
func halfEstimate(mnemonic string, f func(F32) F32) def {
	return operation(mnemonic, func(l *lifter) F32 {
		x := source[F32](l, 0)
		y := ir.FromHalf(ir.ToHalf(f(x), ir.NearestEven))
		if !l.mode.has(halfOverflow) {
			return y
		}
		overflows := isFinite(x).And(y.Abs().Equal(infinity(y)))
		return ir.Select(overflows, orBits(signOf(y), y.Const(greatestHalf)), y)
	}).with(narrow).after(prepareEstimate)
}

// The bits of some singles.
const (
	bitsOfOne   = 0x3f800000
	leastNormal = 1 << singleFraction
)

// isPositiveNormal relies on an infinity's exponent carrying into the sign.
func isPositiveNormal(x F32) Bool {
	next := plus(I32(x), leastNormal)
	return next.Const(2*leastNormal - 1).Less(next)
}

// timesTwoToThe adds n to the exponent of x. Both x and the result must be normal.
func timesTwoToThe(x F32, n I32) F32 { return F32(I32(x).Add(shl(n, singleFraction))) }
