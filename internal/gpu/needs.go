package gpu

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/amdgpu/codeobj"
	"github.com/wavetank/wavetank/internal/amdgpu/target"
)

const (
	scratchGranule = 1024    // for a wave
	maxScratch     = 8387584 // for a wave: the most that the hardware's size field holds

	// dynamicStack is the least stack that a lane gets if the compiler could not
	// bound its needs. It is what code objects before version 5 assume.
	dynamicStack = 16 << 10
)

// needs is what one workgroup occupies.
type needs struct {
	waves   int
	vgprs   int // for each lane
	lds     int // bytes
	scratch int // bytes for each wave

	askedLDS, askedScratch int // before rounding
}

func measure(gpu *target.GPU, descriptor *codeobj.Descriptor, dispatch *Dispatch) (needs, error) {
	lds := uint64(max(dispatch.GroupSize, descriptor.GroupSize()))
	if lds > uint64(gpu.LDSBytes) {
		return needs{}, fmt.Errorf("%w: %d bytes for a workgroup, where %v has %d", ErrLDS, lds, gpu, gpu.LDSBytes)
	}
	lanes := uint64(gpu.Lanes)
	private, limit := uint64(max(dispatch.PrivateSize, descriptor.PrivateSize())), maxScratch/lanes
	if private > limit {
		return needs{}, fmt.Errorf("%w: %d bytes for a work-item, where %v allows %d", ErrScratch, private, gpu, limit)
	}
	if descriptor.DynamicStack() {
		private = max(private, min(uint64(descriptor.PrivateSize())+dynamicStack, limit))
	}
	n := needs{
		waves:   int(divideUp(items(dispatch.Workgroup), lanes)),
		vgprs:   descriptor.VGPRs(gpu.VGPRGranule),
		lds:     int(divideUp(lds, uint64(gpu.LDSGranule))) * gpu.LDSGranule,
		scratch: int(divideUp(private*lanes, scratchGranule) * scratchGranule),

		askedLDS: int(lds), askedScratch: int(divideUp(private, 4) * 4 * lanes),
	}
	if n.groupsAtOnce(gpu) == 0 {
		return needs{}, fmt.Errorf("%w: at %d vector registers there is room for %d work-items, and the workgroup has %d",
			ErrRegisters, n.vgprs, gpu.GroupCUs*n.wavesPerCU(gpu)*gpu.Lanes, items(dispatch.Workgroup))
	}
	return n, nil
}

func (n needs) wavesPerCU(gpu *target.GPU) int {
	return min(gpu.WavesPerCU, gpu.VGPRs/n.vgprs*gpu.SIMDsPerCU)
}

// groupsAtOnce returns how many such workgroups fit the compute units that one may spread over.
func (n needs) groupsAtOnce(gpu *target.GPU) int {
	return min(gpu.GroupCUs*n.wavesPerCU(gpu)/n.waves, gpu.GroupCUs*gpu.LDSBytes/max(n.lds, 1))
}
