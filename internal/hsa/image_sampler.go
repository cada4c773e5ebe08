package hsa

import (
	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

var addressModes = map[abi.AddressingMode]texture.AddressMode{
	abi.EXT_SAMPLER_ADDRESSING_MODE_UNDEFINED:       texture.Repeat, // as in ROCr
	abi.EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE:   texture.ClampToEdge,
	abi.EXT_SAMPLER_ADDRESSING_MODE_CLAMP_TO_BORDER: texture.ClampToBorder,
	abi.EXT_SAMPLER_ADDRESSING_MODE_REPEAT:          texture.Repeat,
	abi.EXT_SAMPLER_ADDRESSING_MODE_MIRRORED_REPEAT: texture.Mirror,
}

// CreateSampler makes one. HSA cannot say how it treats a mipmap, so it takes the nearest level.
// As in ROCr, a GPU without images can have samplers too.
func (r *Runtime) CreateSampler(agent abi.Handle, d abi.SamplerDescriptorV2) (abi.Handle, error) {
	if _, err := r.gpuOf(agent); err != nil {
		return 0, err
	}
	if d.CoordinateMode > abi.EXT_SAMPLER_COORDINATE_MODE_NORMALIZED || d.FilterMode > abi.EXT_SAMPLER_FILTER_MODE_LINEAR {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	s := texture.Sampler{
		Unnormalized: d.CoordinateMode == abi.EXT_SAMPLER_COORDINATE_MODE_UNNORMALIZED, MipFilter: texture.NearestLevel,
	}
	if d.FilterMode == abi.EXT_SAMPLER_FILTER_MODE_LINEAR {
		s.Filter = texture.Linear
	}
	for axis, name := range d.AddressModes {
		mode, known := addressModes[name]
		if !known {
			return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
		}
		s.Modes[axis] = mode
	}
	dwords := s.Descriptor()
	return r.addDescriptor(nil, dwords[:])
}

// DestroySampler undoes [Runtime.CreateSampler].
func (r *Runtime) DestroySampler(agent, h abi.Handle) error {
	if _, err := r.gpuOf(agent); err != nil {
		return err
	}
	if m, found := r.descriptors.find(h); !found || m != nil {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return r.descriptors.remove(h)
}
