package texture

import (
	"strings"
	"testing"
)

// A damage sets one field of a sound descriptor, and names the reason for which that is refused.
type damage struct {
	Field
	value  uint32
	reason string
}

func (d damage) apply(dwords []uint32) {
	dwords[d.Dword] &^= d.Mask()
	d.set(dwords, d.value)
}

func (d damage) check(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), d.reason) {
		t.Errorf("with %#x in %v: got the error %v, want %q", d.value, d.Field, err, d.reason)
	}
}

func TestMalformedImagesAreRefused(t *testing.T) {
	sound := Image{
		Format: Format{Data32, Float}, Swizzle: Swizzle{X, Zero, Zero, One}, Geometry: Image2DArray, Levels: 1,
		Base: 0x7f12_3456_7800, Size: [3]uint32{5, 3, 2}, RowPitch: 20, SlicePitch: 3,
	}
	if got, err := ImageOf(sound.Descriptor()); got != sound || err != nil {
		t.Fatalf("got %+v and the error %v, want %+v", got, err, sound)
	}
	for _, damage := range []damage{
		{signature, 0, "the runtime did not make it"},
		{geometry, 11, "no type of image"}, // a cube map
		{swizzle, 2, "reserved selector"},
		{dataFormat, 0, "no format"},
		{numberFormat, uint32(SRGB), "no format"},
		{RowPitch, 19, "pitches"},
		{SlicePitch, 2, "pitches"},
		{lastLevel, 1, "pitches"},
	} {
		d := sound.Descriptor()
		damage.apply(d[:])
		_, err := ImageOf(d)
		damage.check(t, err)
	}
}

func TestUnsupportedSamplersAreRefused(t *testing.T) {
	sound := Sampler{Modes: [3]AddressMode{Mirror, ClampToBorder, Repeat}, Filter: Linear, Border: OpaqueWhite}
	if got, err := SamplerOf(sound.Descriptor()); got != sound || err != nil {
		t.Fatalf("got %+v and the error %v, want %+v", got, err, sound)
	}
	for _, damage := range []damage{
		{addressModes[2], 3, "address mode 3"},
		{minFilter, uint32(Nearest), "another to minify"},
		{magFilter, 3, "anisotropic"},
		{mipFilter, 3, "reserved filter"},
		{borderColor, 3, "from a table"},
	} {
		d := sound.Descriptor()
		damage.apply(d[:])
		_, err := SamplerOf(d)
		damage.check(t, err)
	}
}
