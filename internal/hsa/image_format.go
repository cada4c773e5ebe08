package hsa

import (
	"encoding/binary"
	"math"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/format/number"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// geometries has the one that instructions see. To them, a buffer image is a typed buffer.
var geometries = map[abi.Geometry]texture.Geometry{
	abi.EXT_IMAGE_GEOMETRY_1D: texture.Image1D, abi.EXT_IMAGE_GEOMETRY_1DB: texture.Image1D,
	abi.EXT_IMAGE_GEOMETRY_2D: texture.Image2D, abi.EXT_IMAGE_GEOMETRY_2DDEPTH: texture.Image2D,
	abi.EXT_IMAGE_GEOMETRY_3D:  texture.Image3D,
	abi.EXT_IMAGE_GEOMETRY_1DA: texture.Image1DArray,
	abi.EXT_IMAGE_GEOMETRY_2DA: texture.Image2DArray, abi.EXT_IMAGE_GEOMETRY_2DADEPTH: texture.Image2DArray,
}

// A channelType has a data format for each number of components that it allows.
type channelType struct {
	number texture.NumberFormat
	data   map[int]texture.DataFormat
}

var (
	ofBytes  = map[int]texture.DataFormat{1: texture.Data8, 2: texture.Data8x2, 4: texture.Data8x4}
	ofShorts = map[int]texture.DataFormat{1: texture.Data16, 2: texture.Data16x2, 4: texture.Data16x4}
	ofDwords = map[int]texture.DataFormat{1: texture.Data32, 2: texture.Data32x2, 4: texture.Data32x4}

	channelTypes = map[abi.ChannelType]channelType{
		abi.EXT_IMAGE_CHANNEL_TYPE_SNORM_INT8:         {texture.SNorm, ofBytes},
		abi.EXT_IMAGE_CHANNEL_TYPE_SNORM_INT16:        {texture.SNorm, ofShorts},
		abi.EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8:         {texture.UNorm, ofBytes},
		abi.EXT_IMAGE_CHANNEL_TYPE_UNORM_INT16:        {texture.UNorm, ofShorts},
		abi.EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_555:    {texture.UNorm, map[int]texture.DataFormat{3: texture.Data1_5_5_5}},
		abi.EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_565:    {texture.UNorm, map[int]texture.DataFormat{3: texture.Data5_6_5}},
		abi.EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_101010: {texture.UNorm, map[int]texture.DataFormat{3: texture.Data2_10_10_10}},
		abi.EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT8:        {texture.SInt, ofBytes},
		abi.EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT16:       {texture.SInt, ofShorts},
		abi.EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT32:       {texture.SInt, ofDwords},
		abi.EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8:      {texture.UInt, ofBytes},
		abi.EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16:     {texture.UInt, ofShorts},
		abi.EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32:     {texture.UInt, ofDwords},
		abi.EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT:         {texture.Float, ofShorts},
		abi.EXT_IMAGE_CHANNEL_TYPE_FLOAT:              {texture.Float, ofDwords},
	}
)

// A channelOrder says which components a texel has.
type channelOrder struct {
	components int
	swizzle    texture.Swizzle
	allows     func(texture.Format) bool // nil for any
	sRGB       bool
}

var channelOrders = func() map[abi.ChannelOrder]channelOrder {
	const x, y, z, w, zero, one = texture.X, texture.Y, texture.Z, texture.W, texture.Zero, texture.One
	fourBytes := func(f texture.Format) bool { return f.Data == texture.Data8x4 }
	fourFractions := func(f texture.Format) bool { return fourBytes(f) && f.Number == texture.UNorm }
	noIntegers := func(f texture.Format) bool { return !f.Number.Integer() }
	depths := func(f texture.Format) bool {
		return f == texture.Format{Data: texture.Data16} || f == texture.Format{Data: texture.Data32, Number: texture.Float}
	}
	return map[abi.ChannelOrder]channelOrder{
		abi.EXT_IMAGE_CHANNEL_ORDER_A:         {1, texture.Swizzle{zero, zero, zero, x}, nil, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_R:         {1, texture.Swizzle{x, zero, zero, one}, nil, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_RG:        {2, texture.Swizzle{x, y, zero, one}, nil, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_RA:        {2, texture.Swizzle{x, zero, zero, y}, nil, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_RGB:       {3, texture.Swizzle{z, y, x, one}, nil, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_RGBA:      {4, texture.Swizzle{x, y, z, w}, nil, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_BGRA:      {4, texture.Swizzle{z, y, x, w}, fourBytes, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_ARGB:      {4, texture.Swizzle{y, z, w, x}, fourBytes, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_SRGBA:     {4, texture.Swizzle{x, y, z, w}, fourFractions, true},
		abi.EXT_IMAGE_CHANNEL_ORDER_INTENSITY: {1, texture.Swizzle{x, x, x, x}, noIntegers, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_LUMINANCE: {1, texture.Swizzle{x, x, x, one}, noIntegers, false},
		abi.EXT_IMAGE_CHANNEL_ORDER_DEPTH:     {1, texture.Swizzle{x, zero, zero, zero}, depths, false},
	}
}()

// formatOf translates a format, if the GPU has it for a geometry. The formats are those that ROCr has.
func formatOf(gpu *target.GPU, g abi.Geometry, f abi.ImageFormat) (_ texture.Format, _ texture.Swizzle, exists bool) {
	order, kind := channelOrders[f.ChannelOrder], channelTypes[f.ChannelType]
	data, exists := kind.data[order.components]
	format := texture.Format{Data: data, Number: kind.number}
	exists = exists && gpu.Has(target.Images) && (order.allows == nil || order.allows(format))
	if order.sRGB {
		format.Number = texture.SRGB
	}
	switch g {
	case abi.EXT_IMAGE_GEOMETRY_1DB:
		exists = exists && format.SuitsBuffers()
	case abi.EXT_IMAGE_GEOMETRY_2DDEPTH, abi.EXT_IMAGE_GEOMETRY_2DADEPTH:
		exists = exists && f.ChannelOrder == abi.EXT_IMAGE_CHANNEL_ORDER_DEPTH
	default:
	}
	return format, order.swizzle, exists
}

// ImageCapability returns what a GPU can do with the images of a geometry and a format, in either layout.
func (r *Runtime) ImageCapability(
	agent abi.Handle, g abi.Geometry, f abi.ImageFormat, layout abi.DataLayout,
) (abi.Capability, error) {
	a, err := r.agents.get(agent)
	if err != nil {
		return 0, err
	}
	if geometries[g] == 0 || layout > abi.EXT_IMAGE_DATA_LAYOUT_LINEAR {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	if a == r.cpu {
		return abi.EXT_IMAGE_CAPABILITY_NOT_SUPPORTED, nil
	}
	const reading = abi.EXT_IMAGE_CAPABILITY_READ_ONLY | abi.EXT_IMAGE_CAPABILITY_ACCESS_INVARIANT_DATA_LAYOUT
	switch format, _, exists := formatOf(a.card.GPU, g, f); {
	case !exists:
		return abi.EXT_IMAGE_CAPABILITY_NOT_SUPPORTED, nil
	case format.Number == texture.SRGB:
		return reading, nil
	}
	return reading | abi.EXT_IMAGE_CAPABILITY_WRITE_ONLY | abi.EXT_IMAGE_CAPABILITY_READ_WRITE, nil
}

// texelOf returns the bytes for a colour. Its channels are integers or singles, as the format says.
func texelOf(m *texture.Image, color []uint32) []byte {
	var dwords [4]uint32
	for i, c := range m.Components() {
		if channel, fed := m.Feeds(i); fed {
			dwords[c.Offset/32] |= codeOf(c, color[channel]) & (1<<c.Width - 1) << (c.Offset % 32)
		}
	}
	var texel []byte
	for _, dword := range dwords {
		texel = binary.LittleEndian.AppendUint32(texel, dword)
	}
	return texel[:m.Format.Size()]
}

func codeOf(c texture.Component, channel uint32) uint32 {
	x, greatest := float64(math.Float32frombits(channel)), c.Greatest()
	switch c.Number {
	case texture.UInt:
		return min(channel, greatest)
	case texture.SInt:
		return uint32(max(min(int32(channel), int32(greatest)), ^int32(greatest)))
	case texture.SNorm:
		return scaled(x, -1, greatest)
	case texture.UNorm:
		return scaled(x, 0, greatest)
	case texture.SRGB:
		return scaled(texture.ToSRGB(x), 0, greatest)
	default:
		if c.Width == 16 {
			return uint32(number.F16.Bits(x))
		}
		return channel
	}
}

// scaled returns the code of a normalized number.
func scaled(x, least float64, greatest uint32) uint32 {
	if math.IsNaN(x) {
		return 0
	}
	return uint32(int32(math.RoundToEven(max(least, min(x, 1)) * float64(greatest))))
}
