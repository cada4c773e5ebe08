package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

func imageRequest(agent handle, descriptor pointer, access uint32) hsa.ImageRequest {
	request := hsa.ImageRequest{Agent: abi.Handle(agent), Access: abi.Permission(access)}
	request.ImageDescriptor = *(*abi.ImageDescriptor)(descriptor)
	return request
}

func mipmapRequest(agent handle, descriptor pointer, access uint32) hsa.ImageRequest {
	request := imageRequest(agent, descriptor, access)
	request.MipmapLevels = (*abi.MipmapDescriptor)(descriptor).MipmapLevels
	return request
}

func withLayout(request hsa.ImageRequest, layout uint32, rowPitch, slicePitch uint64) hsa.ImageRequest {
	request.Layout, request.RowPitch, request.SlicePitch = abi.DataLayout(layout), rowPitch, slicePitch
	return request
}

//export wavetank_amd_image_get_info_max_dim
func wavetank_amd_image_get_info_max_dim(agent handle, name uint32, result pointer) status {
	return info("hsa_amd_image_get_info_max_dim", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.ImageLimit(abi.Handle(agent), abi.AgentInfo(name))
	})
}

//export wavetank_ext_image_get_capability
func wavetank_ext_image_get_capability(agent handle, geometry uint32, format, result pointer) status {
	const opaque = uint32(abi.EXT_IMAGE_DATA_LAYOUT_OPAQUE)
	return wavetank_ext_image_get_capability_with_layout(agent, geometry, format, opaque, result)
}

//export wavetank_ext_image_get_capability_with_layout
func wavetank_ext_image_get_capability_with_layout(
	agent handle, geometry uint32, format pointer, layout uint32, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (abi.Capability, error) {
		f := *(*abi.ImageFormat)(format)
		return r.ImageCapability(abi.Handle(agent), abi.Geometry(geometry), f, abi.DataLayout(layout))
	}, format)
}

//export wavetank_ext_image_data_get_info
func wavetank_ext_image_data_get_info(agent handle, descriptor pointer, access uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.ImageDataInfo, error) {
		return r.ImageDataInfo(imageRequest(agent, descriptor, access))
	}, descriptor)
}

//export wavetank_ext_image_data_get_info_v2
func wavetank_ext_image_data_get_info_v2(agent handle, descriptor pointer, access uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.ImageDataInfo, error) {
		return r.ImageDataInfo(mipmapRequest(agent, descriptor, access))
	}, descriptor)
}

//export wavetank_ext_image_data_get_info_with_layout
func wavetank_ext_image_data_get_info_with_layout(
	agent handle, descriptor pointer, access, layout uint32, rowPitch, slicePitch uint64, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (abi.ImageDataInfo, error) {
		return r.ImageDataInfo(withLayout(imageRequest(agent, descriptor, access), layout, rowPitch, slicePitch))
	}, descriptor)
}

//export wavetank_ext_image_create
func wavetank_ext_image_create(agent handle, descriptor, data pointer, access uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateImage(imageRequest(agent, descriptor, access), data)
	}, descriptor, data)
}

//export wavetank_ext_image_create_v2
func wavetank_ext_image_create_v2(agent handle, descriptor, data pointer, access uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateImage(mipmapRequest(agent, descriptor, access), data)
	}, descriptor, data)
}

//export wavetank_ext_image_create_with_layout
func wavetank_ext_image_create_with_layout(
	agent handle, descriptor, data pointer, access, layout uint32, rowPitch, slicePitch uint64, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateImage(withLayout(imageRequest(agent, descriptor, access), layout, rowPitch, slicePitch), data)
	}, descriptor, data)
}

//export wavetank_amd_image_create
func wavetank_amd_image_create(agent handle, descriptor, vendor, data pointer, access uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateVendorImage(imageRequest(agent, descriptor, access), (*abi.VendorDescriptor)(vendor), data)
	}, descriptor, vendor, data)
}

//export wavetank_ext_image_mipmap_array_get_level
func wavetank_ext_image_mipmap_array_get_level(
	agent handle, mipmap pointer, level uint32, descriptor, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.ImageLevel(abi.Handle(agent), *(*abi.Handle)(mipmap), level, (*abi.MipmapDescriptor)(descriptor))
	}, mipmap)
}

//export wavetank_ext_image_destroy
func wavetank_ext_image_destroy(agent, image handle) status {
	return do(func(r *hsa.Runtime) error { return r.DestroyImage(abi.Handle(agent), abi.Handle(image)) })
}

//export wavetank_ext_image_import
func wavetank_ext_image_import(
	agent handle, memory pointer, rowPitch, slicePitch uint64, image handle, region pointer,
) status {
	return do(func(r *hsa.Runtime) error {
		return r.ImportImage(abi.Handle(agent), abi.Handle(image), *(*abi.ImageRegion)(region), memory, rowPitch, slicePitch)
	}, memory, region)
}

//export wavetank_ext_image_export
func wavetank_ext_image_export(
	agent, image handle, memory pointer, rowPitch, slicePitch uint64, region pointer,
) status {
	return do(func(r *hsa.Runtime) error {
		return r.ExportImage(abi.Handle(agent), abi.Handle(image), *(*abi.ImageRegion)(region), memory, rowPitch, slicePitch)
	}, memory, region)
}

//export wavetank_ext_image_copy
func wavetank_ext_image_copy(agent, src handle, srcOffset pointer, dst handle, dstOffset, count pointer) status {
	return do(func(r *hsa.Runtime) error {
		to, from := *(*abi.Dim3)(dstOffset), *(*abi.Dim3)(srcOffset)
		return r.CopyImage(abi.Handle(agent), abi.Handle(dst), abi.Handle(src), to, from, *(*abi.Dim3)(count))
	}, srcOffset, dstOffset, count)
}

//export wavetank_ext_image_clear
func wavetank_ext_image_clear(agent, image handle, color, region pointer) status {
	return do(func(r *hsa.Runtime) error {
		return r.ClearImage(abi.Handle(agent), abi.Handle(image), *(*abi.ImageRegion)(region), (*uint32)(color))
	}, color, region)
}

//export wavetank_ext_sampler_create
func wavetank_ext_sampler_create(agent handle, descriptor, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		d := (*abi.SamplerDescriptor)(descriptor)
		return r.CreateSampler(abi.Handle(agent), abi.SamplerDescriptorV2{
			CoordinateMode: d.CoordinateMode, FilterMode: d.FilterMode,
			AddressModes: [3]abi.AddressingMode{d.AddressMode, d.AddressMode, d.AddressMode},
		})
	}, descriptor)
}

//export wavetank_ext_sampler_create_v2
func wavetank_ext_sampler_create_v2(agent handle, descriptor, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateSampler(abi.Handle(agent), *(*abi.SamplerDescriptorV2)(descriptor))
	}, descriptor)
}

//export wavetank_ext_sampler_destroy
func wavetank_ext_sampler_destroy(agent, sampler handle) status {
	return do(func(r *hsa.Runtime) error { return r.DestroySampler(abi.Handle(agent), abi.Handle(sampler)) })
}
