package layout

import "github.com/wavetank/wavetank/internal/amdgpu/target"

// An ImageEncoding is a format of image instruction. The widths of their operands follow from the modifiers, so they
// need no table of shapes. A field that an encoding lacks has no bits, and so reads as zero.
type ImageEncoding struct {
	Size        int
	Mask, Match uint64
	// Samples and Fetches say whether it holds the operations with a sampler, and those without.
	Samples, Fetches bool

	Op, Data, Resource, Sampler Bits
	// Addr has a register for each dword of the address. The last starts a range with all that are left.
	Addr []Bits
	// ScalarUnit is how many registers a step of Resource or Sampler stands for.
	ScalarUnit uint32

	Channels, Dim                             Bits
	Unnormalized, Array, A16, D16, R128, AGPR Bits
	TFE, LWE                                  Bits
	Policy                                    []Slot // in the order in which it is printed
}

// Matches reports whether w has the encoding's identifying bits.
func (e *ImageEncoding) Matches(w Word) bool { return w[0]&e.Mask == e.Match }

// ImagesOf returns the encodings of a generation's image instructions.
func ImagesOf(g target.Generation) []ImageEncoding { return imageEncodings[g] }

var imageEncodings = map[target.Generation][]ImageEncoding{
	target.GFX9:  {mimg9},
	target.GFX11: {mimg11(8, 0, bits(32, 8)), mimg11(12, 1, append([]Bits{bits(32, 8)}, thirdDword...)...)},
	target.GFX12: {vimage, vsample},
}

var (
	thirdDword = []Bits{bits(64, 8), bits(72, 8), bits(80, 8), bits(88, 8)}

	mimg9 = ImageEncoding{
		Size: 8, Mask: 0xfc00_0001, Match: 0xf000_0000, Samples: true, Fetches: true,
		Op: bits(18, 7), Data: bits(40, 8), Resource: bits(48, 5), Sampler: bits(53, 5), Addr: []Bits{bits(32, 8)},
		ScalarUnit: 4, Channels: bits(8, 4), Unnormalized: Bit(12), Array: Bit(14), A16: Bit(15), AGPR: Bit(16),
		LWE: Bit(17), D16: Bit(63), Policy: join(flag(GLC, 13), flag(SLC, 25), flag(SCC, 7)),
	}
	vimage = ImageEncoding{
		Size: 12, Mask: 0xfc00_0000, Match: 0xd000_0000, Fetches: true,
		Op: bits(14, 8), Data: bits(32, 8), Resource: bits(41, 9), Addr: append(thirdDword[:4:4], bits(56, 8)),
		ScalarUnit: 1, Channels: bits(22, 4), Dim: bits(0, 3), R128: Bit(4), D16: Bit(5), A16: Bit(6), TFE: Bit(55),
		Policy: policy12,
	}
	vsample = ImageEncoding{
		Size: 12, Mask: 0xfc00_0000, Match: 0xe400_0000, Samples: true,
		Op: bits(14, 8), Data: bits(32, 8), Resource: bits(41, 9), Sampler: bits(55, 9), Addr: thirdDword,
		ScalarUnit: 1, Channels: bits(22, 4), Dim: bits(0, 3), TFE: Bit(3), R128: Bit(4), D16: Bit(5), A16: Bit(6),
		Unnormalized: Bit(13), LWE: Bit(40), Policy: policy12,
	}
)

// mimg11 returns RDNA3's encoding. With nsa, the registers of the address need not follow each other.
func mimg11(size int, nsa uint64, addr ...Bits) ImageEncoding {
	return ImageEncoding{
		Size: size, Mask: 0xfc00_0001, Match: 0xf000_0000 | nsa, Samples: true, Fetches: true,
		Op: bits(18, 8), Data: bits(40, 8), Resource: bits(48, 5), Sampler: bits(58, 5), Addr: addr,
		ScalarUnit: 4, Channels: bits(8, 4), Dim: bits(2, 3), Unnormalized: Bit(7), R128: Bit(15), A16: Bit(16),
		D16: Bit(17), TFE: Bit(53), LWE: Bit(54), Policy: policy11(14, 12, 13),
	}
}
