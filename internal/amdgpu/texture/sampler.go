package texture

import "fmt"

// SamplerDwords is the length of a sampler's descriptor. It has the hardware's layout, because AMD's OpenCL
// library holds descriptors as constants. The fields here are the same from GFX9 to GFX12.
const SamplerDwords = 4

var (
	addressModes = [3]Field{{0, 0, 3}, {0, 3, 3}, {0, 6, 3}}
	unnormalized = Field{0, 15, 1}
	truncates    = Field{0, 27, 1}
	magFilter    = Field{2, 20, 2}
	minFilter    = Field{2, 22, 2}
	mipFilter    = Field{2, 26, 2}
	borderColor  = Field{3, 30, 2}

	// Neither HSA nor OpenCL can ask for these, so they must be zero.
	unsupported = []struct {
		Field
		name string
	}{
		{Field{0, 9, 3}, "anisotropic filtering"}, {Field{0, 20, 1}, "forced sRGB"},
		{Field{0, 29, 2}, "a filter that takes minima or maxima"}, {Field{1, 0, 12}, "a least level of detail"},
		{Field{2, 0, 14}, "a bias of the level of detail"}, {Field{2, 21, 1}, "anisotropic filtering"},
	}
)

// AddressMode says what a coordinate outside the image leads to.
type AddressMode uint8

// The address modes.
const (
	Repeat        AddressMode = 0
	Mirror        AddressMode = 1
	ClampToEdge   AddressMode = 2
	ClampToBorder AddressMode = 6
)

// Filter says how the texels around a point give its value.
type Filter uint8

// The filters.
const (
	Nearest Filter = iota
	Linear
)

// MipFilter says which levels of a mipmap are read.
type MipFilter uint8

// The filters between levels.
const (
	FirstLevel MipFilter = iota
	NearestLevel
	TwoLevels
)

// Border is the colour outside an image, under [ClampToBorder].
type Border uint8

// The colours.
const (
	TransparentBlack Border = iota
	OpaqueBlack
	OpaqueWhite
)

// A Sampler says how coordinates choose texels.
type Sampler struct {
	Modes        [3]AddressMode // by axis
	Unnormalized bool           // coordinates count texels, and do not run from 0 to 1
	Truncates    bool           // the nearest texel is found without rounding the coordinate first
	Filter       Filter
	MipFilter    MipFilter
	Border       Border
}

// SamplerOf reads a descriptor.
func SamplerOf(d [SamplerDwords]uint32) (Sampler, error) {
	s := Sampler{
		Unnormalized: unnormalized.get(d[:]) != 0, Truncates: truncates.get(d[:]) != 0,
		Filter: Filter(magFilter.get(d[:])), MipFilter: MipFilter(mipFilter.get(d[:])), Border: Border(borderColor.get(d[:])),
	}
	asksFor := func(what string) (Sampler, error) { return s, fmt.Errorf("it asks for %s", what) }
	for axis, f := range addressModes {
		s.Modes[axis] = AddressMode(f.get(d[:]))
		if s.Modes[axis] > ClampToEdge && s.Modes[axis] != ClampToBorder {
			return asksFor(fmt.Sprint("address mode ", s.Modes[axis]))
		}
	}
	for _, feature := range unsupported {
		if feature.get(d[:]) != 0 {
			return asksFor(feature.name)
		}
	}
	switch {
	case Filter(minFilter.get(d[:])) != s.Filter:
		return asksFor("one filter to magnify and another to minify")
	case s.MipFilter > TwoLevels:
		return asksFor("a reserved filter between levels")
	case s.Border > OpaqueWhite:
		return asksFor("a border colour from a table")
	}
	return s, nil
}

// Descriptor is the inverse of [SamplerOf].
func (s *Sampler) Descriptor() (d [SamplerDwords]uint32) {
	for axis, f := range addressModes {
		f.set(d[:], uint32(s.Modes[axis]))
	}
	if s.Unnormalized {
		unnormalized.set(d[:], 1)
	}
	if s.Truncates {
		truncates.set(d[:], 1)
	}
	magFilter.set(d[:], uint32(s.Filter))
	minFilter.set(d[:], uint32(s.Filter))
	mipFilter.set(d[:], uint32(s.MipFilter))
	borderColor.set(d[:], uint32(s.Border))
	return d
}
