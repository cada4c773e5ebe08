// Package texture describes the formats of texels, and the descriptors through which instructions find images and
// samplers. The HSA runtime writes those descriptors, and the meanings of instructions read them.
package texture

import "fmt"

// A Format says how the bits of a texel, or of an element of a typed buffer, hold up to four components.
type Format struct {
	Data   DataFormat
	Number NumberFormat
}

// DataFormat gives the widths of the components. Its values are GFX9's.
type DataFormat uint8

// The data formats. As in AMD's manuals, a name starts from the highest bits.
const (
	Data8 DataFormat = iota + 1
	Data16
	Data8x2
	Data32
	Data16x2
	Data10_11_11
	Data11_11_10
	Data10_10_10_2
	Data2_10_10_10
	Data8x4
	Data32x2
	Data16x4
	Data32x3
	Data32x4
	_
	Data5_6_5
	Data1_5_5_5
)

var widths = map[DataFormat][]int{
	Data8: {8}, Data8x2: {8, 8}, Data8x4: {8, 8, 8, 8},
	Data16: {16}, Data16x2: {16, 16}, Data16x4: {16, 16, 16, 16},
	Data32: {32}, Data32x2: {32, 32}, Data32x3: {32, 32, 32}, Data32x4: {32, 32, 32, 32},
	Data10_11_11: {11, 11, 10}, Data11_11_10: {10, 11, 11},
	Data10_10_10_2: {2, 10, 10, 10}, Data2_10_10_10: {10, 10, 10, 2},
	Data5_6_5: {5, 6, 5}, Data1_5_5_5: {5, 5, 5, 1},
}

// NumberFormat says what the bits of a component stand for. Its values are GFX9's.
type NumberFormat uint8

// The number formats.
const (
	UNorm   NumberFormat = iota // a float from 0 to 1
	SNorm                       // a float from -1 to 1
	UScaled                     // the same number, as a float
	SScaled
	UInt
	SInt
	Float NumberFormat = 7 // one of 10 or 11 bits has no sign
	SRGB  NumberFormat = 9 // like UNorm, but the first three components are not linear
)

// Signed reports whether the bits are an integer in two's complement.
func (n NumberFormat) Signed() bool { return n == SNorm || n == SScaled || n == SInt }

// Integer reports whether registers hold the components as integers, and not as floats.
func (n NumberFormat) Integer() bool { return n == UInt || n == SInt }

// A Component is one number of a texel. None straddles two dwords.
type Component struct {
	Offset, Width int // in bits
	Number        NumberFormat
}

// Greatest returns the greatest integer that the component holds.
func (c Component) Greatest() uint32 {
	if c.Number.Signed() {
		return 1<<(c.Width-1) - 1
	}
	return 1<<c.Width - 1
}

// Components lists those of a texel, from its lowest bits. An invalid data format has none.
func (f Format) Components() (all []Component) {
	const alpha = 3
	offset := 0
	for i, width := range widths[f.Data] {
		c := Component{offset, width, f.Number}
		if f.Number == SRGB && i == alpha {
			c.Number = UNorm
		}
		all = append(all, c)
		offset += width
	}
	return all
}

// Size returns the bytes of a texel.
func (f Format) Size() int {
	bits := 0
	for _, width := range widths[f.Data] {
		bits += width
	}
	return bits / 8
}

func (f Format) validate() error {
	valid := f.Size() > 0
	switch f.Number {
	case UNorm, SNorm, UScaled, SScaled, UInt, SInt:
	case Float:
		valid = valid && (widths[f.Data][0] >= 16 || f.Data == Data10_11_11 || f.Data == Data11_11_10)
	case SRGB:
		valid = valid && widths[f.Data][0] == 8
	default:
		valid = false
	}
	if !valid {
		return fmt.Errorf("data format %d with number format %d is no format", f.Data, f.Number)
	}
	return nil
}

// A Selector names what a load puts in one of the four channels of its result.
type Selector uint8

// The selectors: a constant, or a component of the texel.
const (
	Zero Selector = 0
	One  Selector = 1
	X    Selector = 4
	Y    Selector = 5
	Z    Selector = 6
	W    Selector = 7
)

// A Swizzle has the selectors of red, green, blue and alpha.
type Swizzle [4]Selector

// InOrder leaves the components as they are.
var InOrder = Swizzle{X, Y, Z, W}

// Feeds returns the channel that a store puts in a component, if there is one.
func (s Swizzle) Feeds(component int) (channel int, found bool) {
	for channel, selector := range s {
		if selector == X+Selector(component) {
			return channel, true
		}
	}
	return 0, false
}

func swizzleOf(bits uint32) (s Swizzle) {
	for i := range s {
		s[i] = Selector(bits >> (3 * i) & 7)
	}
	return s
}

func swizzleBits(s Swizzle) (bits uint32) {
	for i, selector := range s {
		bits |= uint32(selector) << (3 * i)
	}
	return bits
}
