package hsa

import (
	"math"

	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// maxBufferTexels is the limit of a buffer image.
const maxBufferTexels = math.MaxUint32

// imageAttributes always give the GPU the image extension, as ROCr does, since HIP cannot otherwise work out a pitch
// for hipMallocPitch. For the limits, the header says size_t where ROCr and HIP use uint32_t.
func imageAttributes(hasImages bool) attributes[abi.AgentInfo] {
	const side, depth = texture.MaxWidth, texture.MaxDepth
	plane := [2]uint32{side, side}
	all := attributes[abi.AgentInfo]{
		abi.EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS:       u32(side),
		abi.EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS:      u32(side),
		abi.EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS:      valueOf(uint32(maxBufferTexels)),
		abi.EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS:       valueOf(plane),
		abi.EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS:      valueOf(plane),
		abi.EXT_AGENT_INFO_IMAGE_2DDEPTH_MAX_ELEMENTS:  valueOf(plane),
		abi.EXT_AGENT_INFO_IMAGE_2DADEPTH_MAX_ELEMENTS: valueOf(plane),
		abi.EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS:       valueOf([3]uint32{side, side, depth}),
		abi.EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS:      u32(depth),
		abi.EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES:        u32(128),
		abi.EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES:      u32(64),
		abi.EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS:        u32(16),
	}
	if !hasImages {
		for _, limit := range all {
			clear(limit)
		}
	}
	all[abi.AGENT_INFO_EXTENSIONS] = supportedExtensions
	all[abi.EXT_AGENT_INFO_IMAGE_LINEAR_ROW_PITCH_ALIGNMENT] = u64(imageAlignment)
	return all
}

// ImageLimit is [Runtime.AgentInfo] for the greatest sizes of images.
func (r *Runtime) ImageLimit(agent abi.Handle, name abi.AgentInfo) (Value, error) {
	if name < abi.EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS || name > abi.EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS {
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	if _, err := r.gpuOf(agent); err != nil {
		return nil, err
	}
	return r.AgentInfo(agent, name)
}
