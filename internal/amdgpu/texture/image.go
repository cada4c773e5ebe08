package texture

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
)

// A Field is some bits of one dword of a descriptor.
type Field struct{ Dword, Low, Width int }

// Mask returns the field's bits, in their place.
func (f Field) Mask() uint32 { return (1<<f.Width - 1) << f.Low }

func (f Field) get(dwords []uint32) uint32    { return dwords[f.Dword] & f.Mask() >> f.Low }
func (f Field) set(dwords []uint32, x uint32) { dwords[f.Dword] |= x << f.Low & f.Mask() }

// ImageDwords is the length of an image's descriptor.
const ImageDwords = 8

// The fields of an image's descriptor. Programs only pass descriptors on, so all GPUs share one layout, which is
// Wavetank's own. It agrees with the hardware's in what AMD's device library reads: LastY, LastZ and the last level.
var (
	BaseLow    = Field{0, 0, 32}
	BaseHigh   = Field{1, 0, 16}
	LastX      = Field{2, 0, 14}
	LastY      = Field{2, 14, 14}
	LastZ      = Field{4, 0, 13} // or the last layer
	RowPitch   = Field{5, 0, 32} // in bytes
	SlicePitch = Field{6, 0, 32} // in rows

	dataFormat   = Field{1, 20, 6}
	numberFormat = Field{1, 26, 4}
	swizzle      = Field{3, 0, 12}
	lastLevel    = Field{3, 16, 4}
	geometry     = Field{3, 28, 4}
	large        = Field{7, 0, 1}
	signature    = Field{7, 1, 31}
)

// ours is the signature. With it, a descriptor in the hardware's layout is a fault, and is never misread.
const ours = 0x57617665

// KindBits has, for each dword of a descriptor, the bits that [KindOf] reads.
var KindBits = func() (masks [ImageDwords]uint32) {
	for _, f := range []Field{dataFormat, numberFormat, swizzle, lastLevel, geometry, large, signature} {
		masks[f.Dword] |= f.Mask()
	}
	return masks
}()

// The limits of an image, in texels. They are the hardware's.
const (
	MaxWidth = 1 << 14 // and the greatest height
	MaxDepth = 1 << 13 // and the most layers
)

// Geometry says which coordinates an image has. Its values are the hardware's.
type Geometry uint8

// The geometries.
const (
	Image1D      Geometry = 8
	Image2D      Geometry = 9
	Image3D      Geometry = 10
	Image1DArray Geometry = 12
	Image2DArray Geometry = 13
)

var axes = map[Geometry]int{Image1D: 1, Image2D: 2, Image3D: 3, Image1DArray: 1, Image2DArray: 2}

// Axes returns the number of dimensions, of which the layer is none.
func (g Geometry) Axes() int { return axes[g] }

// Layered reports whether an image is an array of layers.
func (g Geometry) Layered() bool { return g == Image1DArray || g == Image2DArray }

// A Kind is all of an image but its address and its size. It decides what steps an instruction takes.
type Kind struct {
	Format
	Swizzle
	Geometry
	Levels int  // of its mipmap; at least 1
	Large  bool // its offsets need more than 32 bits
}

// KindOf reads a descriptor.
func KindOf(d [ImageDwords]uint32) (Kind, error) {
	k := Kind{
		Format:  Format{DataFormat(dataFormat.get(d[:])), NumberFormat(numberFormat.get(d[:]))},
		Swizzle: swizzleOf(swizzle.get(d[:])), Geometry: Geometry(geometry.get(d[:])),
		Levels: int(lastLevel.get(d[:])) + 1, Large: large.get(d[:]) != 0,
	}
	switch {
	case signature.get(d[:]) != ours:
		return k, errors.New("the runtime did not make it")
	case k.Axes() == 0:
		return k, fmt.Errorf("%d is no type of image", k.Geometry)
	case slices.ContainsFunc(k.Swizzle[:], func(s Selector) bool { return One < s && s < X }):
		return k, fmt.Errorf("the swizzle %#o has a reserved selector", swizzleBits(k.Swizzle))
	}
	return k, k.validate()
}

// An Image is texels in memory, in rows, in slices of rows. The layers of an array are its slices.
//
// All levels of a mipmap have the same pitches, and lie below each other within each slice: see [FirstRow].
type Image struct {
	Format
	Swizzle
	Geometry
	Levels int

	Base       uint64
	Size       [3]uint32 // in texels, of the first level
	RowPitch   uint64    // in bytes
	SlicePitch uint64    // in rows
}

// ImageOf is the inverse of [Image.Descriptor].
func ImageOf(d [ImageDwords]uint32) (Image, error) {
	k, err := KindOf(d)
	m := Image{
		Format: k.Format, Swizzle: k.Swizzle, Geometry: k.Geometry, Levels: k.Levels,
		Base:     uint64(BaseHigh.get(d[:]))<<32 | uint64(BaseLow.get(d[:])),
		Size:     [3]uint32{LastX.get(d[:]) + 1, LastY.get(d[:]) + 1, LastZ.get(d[:]) + 1},
		RowPitch: uint64(RowPitch.get(d[:])), SlicePitch: uint64(SlicePitch.get(d[:])),
	}
	if err == nil && (m.RowPitch < uint64(m.Size[0])*uint64(m.Format.Size()) || m.SlicePitch < m.Rows()) {
		err = ErrPitches
	}
	return m, err
}

// ErrPitches says that a descriptor's rows or slices would overlap.
var ErrPitches = errors.New("its pitches do not suit its size")

// FirstRow returns the row of a slice at which a level starts. It is a simple formula, since lanes evaluate it.
func FirstRow(height uint32, level int) uint32 { return 2*height - 2*height>>level + uint32(level) }

// MaxLevels returns how many levels it takes to reach a single texel.
func (m *Image) MaxLevels() int { return bits.Len32(slices.Max(m.Size[:m.Axes()])) }

// Rows returns how many of a slice its levels take.
func (m *Image) Rows() uint64 {
	last := m.Levels - 1
	return uint64(FirstRow(m.Size[1], last) + max(m.Size[1]>>last, 1))
}

// Level returns one level of a mipmap, as an image that shares its memory.
func (m *Image) Level(level int) Image {
	view := *m
	view.Levels = 1
	view.Base += uint64(FirstRow(m.Size[1], level)) * m.RowPitch
	for axis := range m.Axes() {
		view.Size[axis] = max(m.Size[axis]>>level, 1)
	}
	return view
}

// Descriptor returns what image instructions take.
func (m *Image) Descriptor() (d [ImageDwords]uint32) {
	for f, x := range map[Field]uint32{
		BaseLow: uint32(m.Base), BaseHigh: uint32(m.Base >> 32),
		LastX: m.Size[0] - 1, LastY: m.Size[1] - 1, LastZ: m.Size[2] - 1,
		RowPitch: uint32(m.RowPitch), SlicePitch: uint32(m.SlicePitch),
		dataFormat: uint32(m.Data), numberFormat: uint32(m.Number), swizzle: swizzleBits(m.Swizzle),
		lastLevel: uint32(m.Levels - 1), geometry: uint32(m.Geometry), signature: ours,
	} {
		f.set(d[:], x)
	}
	if uint64(m.Size[2])*m.SlicePitch*m.RowPitch >= 1<<32 {
		large.set(d[:], 1)
	}
	return d
}
