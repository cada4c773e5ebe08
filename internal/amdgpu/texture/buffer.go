package texture

import (
	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

// BufferDwords is the length of a buffer's descriptor, which has the hardware's layout.
const BufferDwords = 4

// The fields of that descriptor which make it a typed one. Its address and swizzle lie where an image's do.
var (
	stride  = Field{1, 16, 14}
	records = Field{2, 0, 32}

	splitNumberFormat, splitDataFormat = Field{3, 12, 3}, Field{3, 15, 4} // on GFX9
	unifiedFormat                      = Field{3, 12, 6}                  // later
)

// ElementsOf reads how a buffer's descriptor types its elements.
func ElementsOf(g target.Generation, d [BufferDwords]uint32) (Format, Swizzle) {
	data, number := uint8(splitDataFormat.get(d[:])), uint8(splitNumberFormat.get(d[:]))
	if g != target.GFX9 {
		data, number = isa.SplitFormat(uint8(unifiedFormat.get(d[:])))
	}
	return Format{DataFormat(data), NumberFormat(number)}, swizzleOf(swizzle.get(d[:]))
}

// unified returns the number that stands for a format from GFX11 on, if a buffer can have it.
func (f Format) unified() (code uint32, found bool) {
	for code := range uint32(1) << unifiedFormat.Width {
		if data, number := isa.SplitFormat(uint8(code)); f == (Format{DataFormat(data), NumberFormat(number)}) {
			return code, true
		}
	}
	return 0, false
}

// SuitsBuffers reports whether the elements of a typed buffer can have the format on every GPU.
func (f Format) SuitsBuffers() bool {
	_, found := f.unified()
	return found
}

// BufferDescriptor returns what typed buffer instructions take, for an image of one row.
func (m *Image) BufferDescriptor(g target.Generation) (d [BufferDwords]uint32) {
	BaseLow.set(d[:], uint32(m.Base))
	BaseHigh.set(d[:], uint32(m.Base>>32))
	stride.set(d[:], uint32(m.Format.Size()))
	records.set(d[:], m.Size[0])
	swizzle.set(d[:], swizzleBits(m.Swizzle))
	if g == target.GFX9 {
		splitDataFormat.set(d[:], uint32(m.Data))
		splitNumberFormat.set(d[:], uint32(m.Number))
	} else {
		code, _ := m.unified()
		unifiedFormat.set(d[:], code)
	}
	return d
}
