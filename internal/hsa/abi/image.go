package abi

// The statuses of images.
const (
	EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED Status = 0x3000
	EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED   Status = 0x3001
	EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED  Status = 0x3002
)

// Geometry is hsa_ext_image_geometry_t.
type Geometry uint32

// Values of [Geometry].
const (
	EXT_IMAGE_GEOMETRY_1D       Geometry = 0
	EXT_IMAGE_GEOMETRY_2D       Geometry = 1
	EXT_IMAGE_GEOMETRY_3D       Geometry = 2
	EXT_IMAGE_GEOMETRY_1DA      Geometry = 3
	EXT_IMAGE_GEOMETRY_2DA      Geometry = 4
	EXT_IMAGE_GEOMETRY_1DB      Geometry = 5
	EXT_IMAGE_GEOMETRY_2DDEPTH  Geometry = 6
	EXT_IMAGE_GEOMETRY_2DADEPTH Geometry = 7
)

// ChannelType is hsa_ext_image_channel_type_t.
type ChannelType uint32

// Values of [ChannelType].
const (
	EXT_IMAGE_CHANNEL_TYPE_SNORM_INT8         ChannelType = 0
	EXT_IMAGE_CHANNEL_TYPE_SNORM_INT16        ChannelType = 1
	EXT_IMAGE_CHANNEL_TYPE_UNORM_INT8         ChannelType = 2
	EXT_IMAGE_CHANNEL_TYPE_UNORM_INT16        ChannelType = 3
	EXT_IMAGE_CHANNEL_TYPE_UNORM_INT24        ChannelType = 4
	EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_555    ChannelType = 5
	EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_565    ChannelType = 6
	EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_101010 ChannelType = 7
	EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT8        ChannelType = 8
	EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT16       ChannelType = 9
	EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT32       ChannelType = 10
	EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT8      ChannelType = 11
	EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT16     ChannelType = 12
	EXT_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32     ChannelType = 13
	EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT         ChannelType = 14
	EXT_IMAGE_CHANNEL_TYPE_FLOAT              ChannelType = 15
)

// ChannelOrder is hsa_ext_image_channel_order_t.
type ChannelOrder uint32

// Values of [ChannelOrder].
const (
	EXT_IMAGE_CHANNEL_ORDER_A             ChannelOrder = 0
	EXT_IMAGE_CHANNEL_ORDER_R             ChannelOrder = 1
	EXT_IMAGE_CHANNEL_ORDER_RX            ChannelOrder = 2
	EXT_IMAGE_CHANNEL_ORDER_RG            ChannelOrder = 3
	EXT_IMAGE_CHANNEL_ORDER_RGX           ChannelOrder = 4
	EXT_IMAGE_CHANNEL_ORDER_RA            ChannelOrder = 5
	EXT_IMAGE_CHANNEL_ORDER_RGB           ChannelOrder = 6
	EXT_IMAGE_CHANNEL_ORDER_RGBX          ChannelOrder = 7
	EXT_IMAGE_CHANNEL_ORDER_RGBA          ChannelOrder = 8
	EXT_IMAGE_CHANNEL_ORDER_BGRA          ChannelOrder = 9
	EXT_IMAGE_CHANNEL_ORDER_ARGB          ChannelOrder = 10
	EXT_IMAGE_CHANNEL_ORDER_ABGR          ChannelOrder = 11
	EXT_IMAGE_CHANNEL_ORDER_SRGB          ChannelOrder = 12
	EXT_IMAGE_CHANNEL_ORDER_SRGBX         ChannelOrder = 13
	EXT_IMAGE_CHANNEL_ORDER_SRGBA         ChannelOrder = 14
	EXT_IMAGE_CHANNEL_ORDER_SBGRA         ChannelOrder = 15
	EXT_IMAGE_CHANNEL_ORDER_INTENSITY     ChannelOrder = 16
	EXT_IMAGE_CHANNEL_ORDER_LUMINANCE     ChannelOrder = 17
	EXT_IMAGE_CHANNEL_ORDER_DEPTH         ChannelOrder = 18
	EXT_IMAGE_CHANNEL_ORDER_DEPTH_STENCIL ChannelOrder = 19
)

// Capability is hsa_ext_image_capability_t.
type Capability uint32

// Values of [Capability].
const (
	EXT_IMAGE_CAPABILITY_NOT_SUPPORTED                Capability = 0x0
	EXT_IMAGE_CAPABILITY_READ_ONLY                    Capability = 0x1
	EXT_IMAGE_CAPABILITY_WRITE_ONLY                   Capability = 0x2
	EXT_IMAGE_CAPABILITY_READ_WRITE                   Capability = 0x4
	EXT_IMAGE_CAPABILITY_READ_MODIFY_WRITE            Capability = 0x8
	EXT_IMAGE_CAPABILITY_ACCESS_INVARIANT_DATA_LAYOUT Capability = 0x10
)

// DataLayout is hsa_ext_image_data_layout_t.
type DataLayout uint32

// Values of [DataLayout].
const (
	EXT_IMAGE_DATA_LAYOUT_OPAQUE DataLayout = 0x0
	EXT_IMAGE_DATA_LAYOUT_LINEAR DataLayout = 0x1
)

// AddressingMode is hsa_ext_sampler_addressing_mode_t.
type AddressingMode uint32

// Values of [AddressingMode].
const (
	EXT_SAMPLER_ADDRESSING_MODE_UNDEFINED       AddressingMode = 0
	EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE   AddressingMode = 1
	EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER AddressingMode = 2
	EXT_SAMPLER_ADDRESSING_MODE_REPEAT          AddressingMode = 3
	EXT_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT AddressingMode = 4
)

// CoordinateMode is hsa_ext_sampler_coordinate_mode_t.
type CoordinateMode uint32

// Values of [CoordinateMode].
const (
	EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED CoordinateMode = 0
	EXT_SAMPLER_COORDINATE_MODE_NORMALIZED   CoordinateMode = 1
)

// FilterMode is hsa_ext_sampler_filter_mode_t.
type FilterMode uint32

// Values of [FilterMode].
const (
	EXT_SAMPLER_FILTER_MODE_NEAREST FilterMode = 0
	EXT_SAMPLER_FILTER_MODE_LINEAR  FilterMode = 1
)

// ImageFormat is hsa_ext_image_format_t.
type ImageFormat struct {
	ChannelType  ChannelType
	ChannelOrder ChannelOrder
}

// ImageDescriptor is hsa_ext_image_descriptor_t.
type ImageDescriptor struct {
	Geometry                        Geometry
	Width, Height, Depth, ArraySize uint64
	Format                          ImageFormat
}

// MipmapDescriptor is the second version of an [ImageDescriptor]. It is newer than the headers of ROCm 7.2.
type MipmapDescriptor struct {
	ImageDescriptor
	MipmapLevels uint64
}

// VendorDescriptor is the start of an image's layout in AMD's terms, with the descriptor that instructions take.
type VendorDescriptor struct {
	Version, DeviceID uint32
	Data              [8]uint32
}

// ImageDataInfo is hsa_ext_image_data_info_t.
type ImageDataInfo struct{ Size, Alignment uint64 }

// ImageRegion is hsa_ext_image_region_t.
type ImageRegion struct{ Offset, Range Dim3 }

// SamplerDescriptor is hsa_ext_sampler_descriptor_t.
type SamplerDescriptor struct {
	CoordinateMode CoordinateMode
	FilterMode     FilterMode
	AddressMode    AddressingMode
}

// SamplerDescriptorV2 has an address mode for each axis. Only the headers of ROCm 7 have it.
type SamplerDescriptorV2 struct {
	CoordinateMode CoordinateMode
	FilterMode     FilterMode
	AddressModes   [3]AddressingMode
}
