package lift

import (
	"math"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/engine/ir"
)

// A codec converts between a texel, or an element of a typed buffer, and the channels that registers hold. Those
// are singles or dwords, as the number format says, and shrink to halves only at the end of an instruction.
type codec struct {
	texture.Format
	texture.Swizzle
}

// channel returns one of red, green, blue and alpha from the dwords of a texel.
func (c codec) channel(texel []U32, i int) U32 {
	if component, stored := c.source(i); stored {
		return decodeComponent(component, texel[component.Offset/32])
	}
	return c.constant(texel[0], c.Swizzle[i] == texture.One)
}

// source returns the component from which a channel comes, unless that is a constant.
func (c codec) source(channel int) (_ texture.Component, stored bool) {
	components, at := c.Components(), int(c.Swizzle[channel])-int(texture.X)
	if at < 0 || at >= len(components) {
		return texture.Component{}, false
	}
	return components[at], true
}

// constant returns a channel that is zero or one.
func (c codec) constant(like U32, isOne bool) U32 {
	switch {
	case !isOne:
		return like.Const(0)
	case c.Number.Integer():
		return like.Const(1)
	}
	return U32(F32(like).Const(1))
}

// texel returns the dwords for four channels. A component that none of them feeds is zero.
func (c codec) texel(channels [4]U32) []U32 {
	dwords := tabulate(max((c.Size()+3)/4, 1), func(int) U32 { return channels[0].Const(0) })
	for i, component := range c.Components() {
		if channel, fed := c.Feeds(i); fed {
			at := component.Offset / 32
			dwords[at] = dwords[at].Or(shl(encodeComponent(component, channels[channel]), component.Offset%32))
		}
	}
	return dwords
}

// toHalf cuts a channel down to 16 bits.
func (c codec) toHalf(channel U32) U32 {
	switch {
	case c.Number.Integer():
		return field(channel, 0, 16)
	case c.Number == texture.Float:
		return ir.ToHalf(F32(channel), ir.TowardZero)
	}
	return ir.ToHalf(F32(channel), ir.NearestEven)
}

// fromHalf is the inverse of toHalf.
func (c codec) fromHalf(half U32) U32 {
	switch c.Number {
	case texture.UInt:
		return half
	case texture.SInt:
		return U32(field(I32(half), 0, 16))
	default:
		return U32(ir.FromHalf(half))
	}
}

// deliverChannels writes what a load has read, as dwords or as packed halves.
func (l *lifter) deliverChannels(c codec, channels []U32, halves bool) {
	if !halves {
		l.deliver(channels)
		return
	}
	packed := tabulate(len(channels), func(i int) U32 { return c.toHalf(channels[i]) })
	if len(packed)%2 != 0 {
		packed = append(packed, shr(l.otherHalf(), 16))
	}
	l.deliver(packFields(16, packed))
}

// sentChannels returns the four channels of a store, which has data for those in a mask.
func (l *lifter) sentChannels(c codec, data []U32, mask uint8, halves bool) (channels [4]U32) {
	sent := func(i int) U32 {
		if halves {
			return c.fromHalf(unpackField(data, 16, i))
		}
		return data[i]
	}
	next := 0
	for i := range channels {
		switch {
		case mask>>i&1 != 0:
			channels[i] = sent(next)
			next++
		case l.gpu.Has(target.StoresRepeatFirst):
			channels[i] = sent(0)
		default:
			channels[i] = l.U32(0)
		}
	}
	return channels
}

// linearOfSRGB has the single for each code of 8 bits.
var linearOfSRGB = ir.NewROM(256, func(code int) ir.Row {
	return ir.Row{math.Float32bits(float32(texture.FromSRGB(float64(code) / 255)))}
})

// decodeComponent returns the channel for a component that lies in a dword.
func decodeComponent(c texture.Component, dword U32) U32 {
	n := field(dword, c.Offset%32, c.Width)
	if c.Number.Signed() {
		n = U32(field(I32(dword), c.Offset%32, c.Width))
	}
	x := ir.FloatOf[float32](I32(n))
	if c.Width == 32 && !c.Number.Signed() {
		x = unsignedToSingle(n)
	}
	switch greatest := x.Const(float32(c.Greatest())); c.Number {
	case texture.UInt, texture.SInt:
		return n
	case texture.UScaled, texture.SScaled:
		return U32(x)
	case texture.UNorm:
		return U32(x.Div(greatest))
	case texture.SNorm:
		return U32(ir.FloatOf[float32](I32(n).Max(I32(n.Const(-c.Greatest())))).Div(greatest))
	case texture.SRGB:
		return linearOfSRGB.LookUp(n)[0]
	default:
		if c.Width == 32 {
			return n
		}
		return U32(ir.FromHalf(shl(n, shiftToHalf(c))))
	}
}

// shiftToHalf is how far left a float of 10 or 11 bits, which has no sign, must be shifted to become a half.
func shiftToHalf(c texture.Component) int { return max(15-c.Width, 0) }

// encodeComponent is the inverse of decodeComponent. What is out of range saturates.
func encodeComponent(c texture.Component, channel U32) U32 {
	n := channel
	switch x := F32(channel); c.Number {
	case texture.UInt, texture.SInt:
	case texture.UScaled:
		n = toUnsigned(x)
	case texture.SScaled:
		n = U32(toSigned(x))
	case texture.UNorm:
		n = toUnsigned(timesGreatest(c, x))
	case texture.SNorm:
		n = U32(toSigned(timesGreatest(c, x)).Max(I32(n.Const(-c.Greatest()))))
	default:
		return encodeFloat(c, x)
	}
	switch {
	case c.Width == 32:
		return n
	case c.Number.Signed():
		return field(U32(saturateTo(c.Width, I32(n))), 0, c.Width)
	}
	return saturateTo(c.Width, n)
}

// timesGreatest scales a normalized number to the nearest integer. In double precision, the product is exact.
func timesGreatest(c texture.Component, x F32) F64 {
	wide := ir.Widen(x)
	return wide.Mul(wide.Const(float64(c.Greatest()))).Round(ir.NearestEven)
}

func encodeFloat(c texture.Component, x F32) U32 {
	switch c.Width {
	case 32:
		return U32(x)
	case 16:
		return ir.ToHalf(x, ir.TowardZero)
	}
	unsigned := ir.Select(x.Less(x.Const(0)), x.Const(0), x.Abs())
	return shr(ir.ToHalf(unsigned, ir.TowardZero), shiftToHalf(c))
}
