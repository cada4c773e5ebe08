package hsa

import (
	"cmp"
	"fmt"
	"math"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// imageAlignment is that of an image's memory and of its pitch, as on the hardware. HIP assumes it.
const imageAlignment = 256

// An ImageRequest describes an image to the calls that measure or create one.
type ImageRequest struct {
	Agent abi.Handle
	abi.MipmapDescriptor
	Access abi.Permission

	Layout               abi.DataLayout
	RowPitch, SlicePitch uint64 // of a linear layout, in bytes; 0 for the least
}

// An image is a view of the program's memory. It never changes.
type image struct {
	texture.Image
	owner    *agent
	data     unsafe.Pointer
	geometry abi.Geometry
	format   abi.ImageFormat
}

// ImageDataInfo returns what memory an image needs.
func (r *Runtime) ImageDataInfo(request ImageRequest) (abi.ImageDataInfo, error) {
	m, err := r.layOut(request)
	if err != nil {
		return abi.ImageDataInfo{}, err
	}
	return abi.ImageDataInfo{Size: uint64(m.Size[2]) * m.SlicePitch * m.RowPitch, Alignment: imageAlignment}, nil
}

// CreateImage makes an image of some memory, which stays the program's.
func (r *Runtime) CreateImage(request ImageRequest, data unsafe.Pointer) (abi.Handle, error) {
	m, err := r.layOut(request)
	if err != nil {
		return 0, err
	}
	return r.placeImage(m, data)
}

// CreateVendorImage is like [Runtime.CreateImage], but takes the layout from the descriptor of another image.
func (r *Runtime) CreateVendorImage(
	request ImageRequest, vendor *abi.VendorDescriptor, data unsafe.Pointer,
) (abi.Handle, error) {
	m, err := r.layOut(request)
	if err != nil {
		return 0, err
	}
	other, err := texture.ImageOf(vendor.Data)
	if err == nil && (other.Size != m.Size || other.Format.Size() != m.Format.Size()) {
		err = fmt.Errorf("it is for %v texels of %d bytes", other.Size, other.Format.Size())
	}
	if err != nil {
		return 0, r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT, fmt.Errorf("hsa_amd_image_create cannot use the layout: "+
			"%w. Pass the descriptor of an equal image of Wavetank's, which has no tiled layouts", err))
	}
	m.Levels, m.RowPitch, m.SlicePitch = other.Levels, other.RowPitch, other.SlicePitch
	return r.placeImage(m, data)
}

// ImageLevel makes an image of one level of a mipmap. If there is a descriptor, it gives that its format.
func (r *Runtime) ImageLevel(agent, mipmap abi.Handle, level uint32, as *abi.MipmapDescriptor) (abi.Handle, error) {
	parent, err := r.imageOf(agent, mipmap)
	if err != nil {
		return 0, err
	}
	if level >= uint32(parent.Levels) {
		return 0, r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT,
			fmt.Errorf("the image has the levels 0 to %d, and no level %d", parent.Levels-1, level))
	}
	m := *parent
	m.Image = parent.Level(int(level))
	m.data = unsafe.Add(parent.data, m.Base-parent.Base)
	if as != nil {
		format, swizzle, exists := formatOf(m.owner.card.GPU, m.geometry, as.Format)
		if !exists || format.Size() != m.Format.Size() {
			return 0, r.refuse(abi.EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED,
				fmt.Errorf("a level of the image needs a format with texels of %d bytes", m.Format.Size()))
		}
		m.Format, m.Swizzle, m.format = format, swizzle, as.Format
	}
	return r.addImage(&m)
}

// DestroyImage leaves its memory as it is.
func (r *Runtime) DestroyImage(agent, h abi.Handle) error {
	if _, err := r.imageOf(agent, h); err != nil {
		return err
	}
	return r.descriptors.remove(h)
}

func (r *Runtime) imageOf(agent, h abi.Handle) (*image, error) {
	if _, err := r.gpuOf(agent); err != nil {
		return nil, err
	}
	if m, found := r.descriptors.find(h); found && m != nil {
		return m, nil
	}
	return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
}

func (r *Runtime) placeImage(m *image, data unsafe.Pointer) (abi.Handle, error) {
	m.data, m.Base = data, uint64(uintptr(data))
	if m.Base%imageAlignment != 0 && m.geometry != abi.EXT_IMAGE_GEOMETRY_1DB {
		return 0, r.refuse(abi.STATUS_ERROR_INVALID_ARGUMENT,
			fmt.Errorf("an image cannot start at %p: align it to %d bytes", data, imageAlignment))
	}
	return r.addImage(m)
}

// addImage writes the descriptor, and after it what AMD's device library reads.
func (r *Runtime) addImage(m *image) (abi.Handle, error) {
	dwords := m.Descriptor()
	if m.geometry == abi.EXT_IMAGE_GEOMETRY_1DB {
		buffer := m.BufferDescriptor(m.owner.card.GPU.Generation)
		clear(dwords[:])
		copy(dwords[:], buffer[:])
	}
	return r.addDescriptor(m, append(dwords[:], uint32(m.format.ChannelType), uint32(m.format.ChannelOrder), m.Size[0]))
}

// texturingGPU finds an agent that must have a texture unit.
func (r *Runtime) texturingGPU(agent abi.Handle) (*agent, error) {
	a, err := r.gpuOf(agent)
	if err == nil && !a.card.GPU.Has(target.Images) {
		err = r.refuse(abi.STATUS_ERROR_INVALID_AGENT,
			fmt.Errorf("%s has no images: choose another GPU with --gpu", a.card.GPU))
	}
	return a, err
}

// layOut returns an image that has no memory yet.
func (r *Runtime) layOut(request ImageRequest) (*image, error) {
	owner, err := r.texturingGPU(request.Agent)
	if err != nil {
		return nil, err
	}
	m := &image{owner: owner, geometry: request.Geometry, format: request.Format}
	m.Geometry = geometries[request.Geometry]
	if m.Geometry == 0 || request.Layout > abi.EXT_IMAGE_DATA_LAYOUT_LINEAR ||
		request.Access == abi.ACCESS_PERMISSION_NONE || request.Access > abi.ACCESS_PERMISSION_RW {
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	var exists bool
	m.Format, m.Swizzle, exists = formatOf(owner.card.GPU, m.geometry, m.format)
	if !exists {
		return nil, r.refuse(abi.EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED, fmt.Errorf(
			"no image of geometry %d has channel order %d and channel type %d: hsa_ext_image_get_capability says which do",
			m.geometry, m.format.ChannelOrder, m.format.ChannelType))
	}
	if err := m.setSize(request.MipmapDescriptor); err != nil {
		return nil, r.refuse(abi.EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED, err)
	}
	if err := m.setPitches(request); err != nil {
		return nil, r.refuse(abi.EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED, err)
	}
	return m, nil
}

// setSize ignores the dimensions that the geometry lacks.
func (m *image) setSize(d abi.MipmapDescriptor) error {
	size, limits := [3]uint64{d.Width, 1, 1}, [3]uint64{texture.MaxWidth, texture.MaxWidth, texture.MaxDepth}
	if m.Axes() > 1 {
		size[1] = d.Height
	}
	if m.Axes() > 2 {
		size[2] = d.Depth
	} else if m.Layered() {
		size[2] = max(d.ArraySize, 1)
	}
	if m.geometry == abi.EXT_IMAGE_GEOMETRY_1DB {
		limits[0] = maxBufferTexels
	}
	for axis, n := range size {
		if n == 0 || n > limits[axis] {
			return fmt.Errorf("an image cannot have %v texels: each side must have from 1 to %v", size, limits)
		}
		m.Size[axis] = uint32(n)
	}
	most := uint64(m.MaxLevels())
	if m.geometry == abi.EXT_IMAGE_GEOMETRY_1DB {
		most = 1
	}
	if d.MipmapLevels > most {
		return fmt.Errorf("an image of %v texels has at most %d levels, and not %d", size, most, d.MipmapLevels)
	}
	m.Levels = int(max(d.MipmapLevels, 1))
	return nil
}

// setPitches leaves no gaps in an opaque image. Its layout thus depends only on the sizes of the image and of a
// texel, which HIP counts on when it views the same memory in another format.
func (m *image) setPitches(request ImageRequest) error {
	rowBytes := uint64(m.Size[0]) * uint64(m.Format.Size())
	m.RowPitch, m.SlicePitch = rowBytes, m.Rows()
	if request.Layout == abi.EXT_IMAGE_DATA_LAYOUT_OPAQUE || m.Geometry == texture.Image1D {
		return nil
	}
	m.RowPitch = cmp.Or(request.RowPitch, rowBytes)
	if m.RowPitch < rowBytes || m.RowPitch%imageAlignment != 0 || m.RowPitch > math.MaxUint32 {
		return fmt.Errorf("rows of %d bytes cannot have a pitch of %d: it must be a multiple of %d that holds them",
			rowBytes, m.RowPitch, imageAlignment)
	}
	if request.SlicePitch == 0 || m.Geometry == texture.Image2D {
		return nil
	}
	m.SlicePitch = request.SlicePitch / m.RowPitch
	if m.SlicePitch < m.Rows() || request.SlicePitch%m.RowPitch != 0 || request.SlicePitch > maxSliceBytes {
		return fmt.Errorf("slices of %d rows cannot have a pitch of %d: it must be a multiple of %d that holds them",
			m.Rows(), request.SlicePitch, m.RowPitch)
	}
	return nil
}

// maxSliceBytes keeps the rows of a slice within a dword.
const maxSliceBytes = math.MaxUint32 * imageAlignment
