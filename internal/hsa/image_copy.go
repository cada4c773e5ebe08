package hsa

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// A window is a region of an image, in the terms of a copy.
type window struct {
	*image
	place Place
	size  Extent
}

// windowOf checks a region. In an array of one dimension, HSA numbers the layers by y.
func (r *Runtime) windowOf(agent, h abi.Handle, region abi.ImageRegion) (window, error) {
	m, err := r.imageOf(agent, h)
	if err != nil {
		return window{}, err
	}
	sides, place := m.Size, Place{Pitch: m.RowPitch, Slice: m.SlicePitch * m.RowPitch, Agent: m.owner.handle}
	if m.Geometry == texture.Image1DArray {
		sides[1], sides[2], place.Pitch = sides[2], 1, place.Slice
	}
	at, count := region.Offset, region.Range
	fits := func(at, count, side uint32) bool { return uint64(at)+uint64(count) <= uint64(side) }
	if !fits(at.X, count.X, sides[0]) || !fits(at.Y, count.Y, sides[1]) || !fits(at.Z, count.Z, sides[2]) {
		return window{}, r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT,
			fmt.Errorf("the %v texels from %v on are not all in an image of %v", count, at, sides))
	}
	texel := uint64(m.Format.Size())
	place.Base, place.Offset = unsafe.Add(m.data, uint64(at.X)*texel), abi.Dim3{Y: at.Y, Z: at.Z}
	return window{m, place, Extent{uint64(count.X) * texel, uint64(count.Y), uint64(count.Z)}}, nil
}

// hostPlace returns the other end of an import or an export. A pitch that is too small stands for the least.
func (r *Runtime) hostPlace(w window, memory unsafe.Pointer, rowPitch, slicePitch uint64) Place {
	p := Place{Base: memory, Pitch: max(rowPitch, w.size.Bytes), Agent: r.cpu.handle}
	if w.Geometry == texture.Image1DArray {
		p.Pitch = max(p.Pitch, slicePitch)
	}
	p.Slice = max(slicePitch, p.Pitch*w.size.Rows)
	return p
}

// ImportImage copies linear memory into a region of an image.
func (r *Runtime) ImportImage(
	agent, h abi.Handle, region abi.ImageRegion, memory unsafe.Pointer, rowPitch, slicePitch uint64,
) error {
	w, err := r.windowOf(agent, h, region)
	if err != nil {
		return err
	}
	return r.moveTexels(transfer{w.place, r.hostPlace(w, memory, rowPitch, slicePitch), w.size})
}

// ExportImage is the inverse of [Runtime.ImportImage].
func (r *Runtime) ExportImage(
	agent, h abi.Handle, region abi.ImageRegion, memory unsafe.Pointer, rowPitch, slicePitch uint64,
) error {
	w, err := r.windowOf(agent, h, region)
	if err != nil {
		return err
	}
	return r.moveTexels(transfer{r.hostPlace(w, memory, rowPitch, slicePitch), w.place, w.size})
}

func (r *Runtime) moveTexels(t transfer) error {
	if err := r.move(t); err != nil {
		return r.refuseCopy(err)
	}
	return nil
}

// CopyImage copies between images of one format, or between sRGB and its linear twin.
func (r *Runtime) CopyImage(agent, dst, src abi.Handle, dstOffset, srcOffset, count abi.Dim3) error {
	to, err := r.windowOf(agent, dst, abi.ImageRegion{Offset: dstOffset, Range: count})
	if err != nil {
		return err
	}
	from, err := r.windowOf(agent, src, abi.ImageRegion{Offset: srcOffset, Range: count})
	if err != nil {
		return err
	}
	var convert func(float64) float64
	switch [2]abi.ImageFormat{from.format, to.format} {
	case [2]abi.ImageFormat{from.format, from.format}:
	case [2]abi.ImageFormat{linearBytes, sRGBBytes}:
		convert = texture.ToSRGB
	case [2]abi.ImageFormat{sRGBBytes, linearBytes}:
		convert = texture.FromSRGB
	default:
		return r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT,
			errors.New("images of two formats cannot be copied: export the one, and import the other"))
	}
	if err := r.moveTexels(transfer{to.place, from.place, to.size}); err != nil || convert == nil {
		return err
	}
	var converted [256]byte
	for code := range converted {
		converted[code] = byte(scaled(convert(float64(code)/255), 0, 255))
	}
	return r.changeRows(to, func(row []byte) {
		for texel := range slices.Chunk(row, 4) {
			texel[0], texel[1], texel[2] = converted[texel[0]], converted[texel[1]], converted[texel[2]]
		}
	})
}

var (
	linearBytes = abi.ImageFormat{
		ChannelType: abi.EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8, ChannelOrder: abi.EXT_IMAGE_CHANNEL_ORDER_RGBA,
	}
	sRGBBytes = abi.ImageFormat{ChannelType: linearBytes.ChannelType, ChannelOrder: abi.EXT_IMAGE_CHANNEL_ORDER_SRGBA}
)

// ClearImage gives a region one colour, which has four dwords, or one if it is a depth.
func (r *Runtime) ClearImage(agent, h abi.Handle, region abi.ImageRegion, color *uint32) error {
	w, err := r.windowOf(agent, h, region)
	if err != nil {
		return err
	}
	channels := len(w.Swizzle)
	if w.format.ChannelOrder == abi.EXT_IMAGE_CHANNEL_ORDER_DEPTH {
		channels = 1
	}
	texel := texelOf(&w.Image, unsafe.Slice(color, channels))
	return r.changeRows(w, func(row []byte) {
		for filled := copy(row, texel); filled < len(row); filled *= 2 {
			copy(row[filled:], row[:filled])
		}
		r.tools.copied(r.space.Load().root, row, nil)
	})
}

func (r *Runtime) changeRows(w window, change func(row []byte)) error {
	err := r.with(transfer{w.place, w.place, w.size}, func(all, _ []byte) {
		for z := range w.size.Slices {
			for y := range w.size.Rows {
				change(all[z*w.place.Slice+y*w.place.Pitch:][:w.size.Bytes])
			}
		}
	})
	if err != nil {
		return r.refuseCopy(err)
	}
	return nil
}
