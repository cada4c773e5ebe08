package lift

import (
	"math/bits"

	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A sampler works on coordinates in fixed point. AMD's device library counts on their being rounded: for the nearest
// texel it passes the very edge of one, which a division may have left slightly short.
const (
	fractionBits  = 8
	stepsPerTexel = 1 << fractionBits
)

// wholeQuad is a gather's filter. It is like the linear one, but also reads the texels that have no weight.
const wholeQuad = texture.Linear + 1

// A tap is the position of a texel along one axis.
type tap struct {
	index  U32
	inside Bool // unset if the texel always is, and otherwise false for the border
}

// A span is the one or two texels that a filter reads along an axis.
type span struct {
	taps   []tap
	weight F32 // of the second
}

// A color has the four channels of a sample.
type color [4]U32

// sampleImage reads up to two levels, with up to two texels along each axis. Integers cannot be blended.
func sampleImage(a *imageAccess) {
	at, given := a.coordinates()
	filter, mipFilter := a.sampler.Filter, a.sampler.MipFilter
	if a.Number.Integer() {
		filter, mipFilter = texture.Nearest, min(mipFilter, texture.NearestLevel)
	}
	levels := a.levelSpan(given, mipFilter)
	result := a.blend(levels, func(t tap) color {
		m := a.level(t.index)
		spans := a.spans(m, at, filter)
		return a.blend(spans[2], func(z tap) color {
			return a.blend(spans[1], func(y tap) color {
				return a.blend(spans[0], func(x tap) color { return a.fetchTexel(m, x, y, z) })
			})
		})
	})
	a.deliverMasked(a.codec, func(i int) U32 { return result[i] })
}

// gatherQuad returns one channel of the four texels that a linear filter would read, anticlockwise from the lower left.
func gatherQuad(a *imageAccess) {
	at, given := a.coordinates()
	m := a.level(a.levelSpan(given, min(a.sampler.MipFilter, texture.NearestLevel)).taps[0].index)
	spans := a.spans(m, at, wholeQuad)
	end := func(axis, which int) tap { return spans[axis].taps[min(which, len(spans[axis].taps)-1)] }
	var quad []U32
	for _, corner := range [][2]int{{0, 1}, {1, 1}, {1, 0}, {0, 0}} {
		quad = append(quad, a.fetchTexel(m, end(0, corner[0]), end(1, corner[1]), end(2, 0))[bits.TrailingZeros8(a.Channels)])
	}
	a.deliverChannels(a.codec, quad, a.D16)
}

// blend returns the weighted sum of the colours at the taps of a span.
func (a *imageAccess) blend(s span, colorAt func(tap) color) color {
	first := colorAt(s.taps[0])
	if len(s.taps) == 1 {
		return first
	}
	second := colorAt(s.taps[1])
	for i := range first {
		if _, stored := a.codec.source(i); !stored {
			continue
		}
		x := s.weight.FMA(F32(second[i]), s.weight.Const(1).Sub(s.weight).Mul(F32(first[i])))
		if a.Number == texture.Float { // zero times an infinity would be a NaN
			x = ir.Select(s.weight.Equal(s.weight.Const(0)), F32(first[i]), x)
		}
		first[i] = U32(x)
	}
	return first
}

// fetchTexel returns the colour of a texel, or of the border. A channel that the image lacks is the same in both.
func (a *imageAccess) fetchTexel(m mipLevel, x, y, z tap) (c color) {
	const alpha = 3
	inside := a.exec()
	for _, t := range []tap{x, y, z} {
		if t.inside != (Bool{}) {
			inside = inside.And(t.inside)
		}
	}
	texel := a.Load(a.place, a.address(m, [3]U32{x.index, y.index, z.index}), a.Size(), inside)
	for i := range c {
		c[i] = a.codec.channel(texel, i)
		if _, stored := a.codec.source(i); stored && inside != a.exec() {
			isOne := a.sampler.Border == texture.OpaqueWhite || a.sampler.Border == texture.OpaqueBlack && i == alpha
			c[i] = ir.Select(inside, c[i], a.codec.constant(c[i], isOne))
		}
	}
	return c
}

// spans returns what a filter reads of a level, along each axis.
func (a *imageAccess) spans(m mipLevel, at [3]U32, filter texture.Filter) (spans [3]span) {
	for axis, x := range at {
		switch {
		case x == U32{}:
			spans[axis].taps = []tap{{}}
		case axis >= a.Axes():
			layer := clampSingle(F32(x), 0, texture.MaxDepth).Round(ir.NearestEven).Truncate()
			spans[axis].taps = []tap{{index: U32(layer).Min(plus(m.size[axis], -1))}}
		default:
			spans[axis] = a.spanAlong(F32(x), I32(m.size[axis]), a.sampler.Modes[axis], filter)
		}
	}
	return spans
}

func (a *imageAccess) spanAlong(x F32, size I32, mode texture.AddressMode, filter texture.Filter) span {
	scale, farAbove := x.Const(stepsPerTexel), x.Const(2*texture.MaxWidth)
	if !a.sampler.Unnormalized {
		scale, farAbove = ir.FloatOf[float32](shl(size, fractionBits)), x.Const(2)
	} else if mode != texture.ClampToBorder { // only normalized coordinates repeat
		mode = texture.ClampToEdge
	}
	switch mode {
	case texture.Repeat:
		x = x.Sub(x.Round(ir.Down))
	case texture.Mirror:
		x = x.Mul(x.Const(0.5)).Round(ir.Down).FMA(x.Const(-2), x)
	default: // a NaN, or a coordinate far below the image, needs no limit: it becomes the least integer
		x = ir.Select(farAbove.Less(x), farAbove, x)
	}
	if filter == texture.Nearest {
		rounding := ir.NearestEven
		if a.sampler.Truncates {
			rounding = ir.Down
		}
		return span{taps: []tap{tapAt(shr(x.Mul(scale).Round(rounding).Truncate(), fractionBits), size, mode)}}
	}
	fixed := x.FMA(scale, x.Const(-stepsPerTexel/2)).Round(ir.NearestEven).Truncate() // from the centre of a texel
	first, second := shr(fixed, fractionBits), roundedUp(fixed)
	if filter == wholeQuad {
		second = plus(first, 1)
	}
	return span{[]tap{tapAt(first, size, mode), tapAt(second, size, mode)}, weightOf(fixed)}
}

// clampSingle gives the lower limit for a NaN.
func clampSingle(x F32, low, high float32) F32 {
	x = ir.Select(x.Const(low).Less(x), x, x.Const(low))
	return ir.Select(x.Less(x.Const(high)), x, x.Const(high))
}

// roundedUp returns the second index of a span. If that has no weight it is the first again, so that the checks see
// no access to a texel that does not count.
func roundedUp(fixed I32) I32 { return shr(plus(fixed, stepsPerTexel-1), fractionBits) }

// weightOf returns the fraction of a number in fixed point.
func weightOf(fixed I32) F32 {
	steps := ir.FloatOf[float32](fixed.And(fixed.Const(stepsPerTexel - 1)))
	return steps.Mul(steps.Const(1.0 / stepsPerTexel))
}

// tapAt applies an address mode to an index. Where the image repeats, only a NaN is more than one texel outside.
func tapAt(i, size I32, mode texture.AddressMode) tap {
	wrapped := func(period I32) I32 {
		return ir.Select(i.Less(i.Const(0)), plus(period, -1), ir.Select(i.Less(period), i, i.Const(0)))
	}
	switch mode {
	case texture.Repeat:
		return tap{index: U32(wrapped(size))}
	case texture.Mirror:
		period := shl(size, 1)
		return tap{index: U32(wrapped(period).Min(plus(period, -1).Sub(wrapped(period))))}
	case texture.ClampToBorder:
		return tap{U32(i), U32(i).Less(U32(size))}
	default:
		return tap{index: U32(i.Max(i.Const(0)).Min(plus(size, -1)))}
	}
}

// levelSpan returns the levels to read. The index of its tap is unset if that is always the first.
func (a *imageAccess) levelSpan(given U32, filter texture.MipFilter) span {
	if a.levels == noLevel || a.Levels == 1 || filter == texture.FirstLevel {
		return span{taps: []tap{{}}}
	}
	detail, last := F32(given), a.Levels-1
	if a.levels != givenLevel {
		detail = a.detailOfGradients()
	}
	fixed := clampSingle(detail, 0, float32(last)).Mul(detail.Const(stepsPerTexel)).Round(ir.NearestEven).Truncate()
	if filter == texture.NearestLevel {
		return span{taps: []tap{{index: U32(shr(plus(fixed, stepsPerTexel/2), fractionBits))}}}
	}
	return span{[]tap{{index: U32(shr(fixed, fractionBits))}, {index: U32(roundedUp(fixed))}}, weightOf(fixed)}
}

// gradientDwords returns how many dwords each of the two gradients takes, at the start of the address.
func (a *imageAccess) gradientDwords() int {
	switch a.levels {
	case fromGradients:
		return a.axes()
	case fromHalfGradients:
		return (a.axes() + 1) / 2
	default:
		return 0
	}
}

// detailOfGradients returns the logarithm of the length of the longer gradient, in texels.
func (a *imageAccess) detailOfGradients() F32 {
	squaredLength := func(first int) F32 {
		sum := a.F32(0)
		for axis := range min(a.axes(), a.Axes()) {
			x := F32(a.number(first, axis, a.levels == fromHalfGradients))
			if !a.sampler.Unnormalized {
				x = x.Mul(ir.FloatOf[float32](I32(a.size[axis])))
			}
			sum = x.FMA(x, sum)
		}
		return sum
	}
	return log2(larger(squaredLength(0), squaredLength(a.gradientDwords()))).Mul(a.F32(0.5))
}
