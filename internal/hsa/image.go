package hsa

import (
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// pitchAlignment is also what HIP assumes.
const pitchAlignment = 256

// imageAttributes give the GPU the image extension, without which HIP cannot
// work out a pitch for hipMallocPitch. No image of any size fits, so HIP refuses
// arrays itself. For the limits, the header says size_t where ROCr and HIP use uint32_t.
func imageAttributes(hasHandles bool) attributes[abi.AgentInfo] {
	handles := 0
	if hasHandles {
		handles = 64
	}
	return attributes[abi.AgentInfo]{
		abi.AGENT_INFO_EXTENSIONS: supportedExtensions,

		abi.EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS:       u32(0),
		abi.EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS:      u32(0),
		abi.EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS:      u32(0),
		abi.EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS:       valueOf([2]uint32{}),
		abi.EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS:      valueOf([2]uint32{}),
		abi.EXT_AGENT_INFO_IMAGE_2DDEPTH_MAX_ELEMENTS:  valueOf([2]uint32{}),
		abi.EXT_AGENT_INFO_IMAGE_2DADEPTH_MAX_ELEMENTS: valueOf([2]uint32{}),
		abi.EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS:       valueOf([3]uint32{}),
		abi.EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS:      u32(0),
		abi.EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES:        u32(0),
		abi.EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES:      u32(handles),
		abi.EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS:        u32(0),

		abi.EXT_AGENT_INFO_IMAGE_LINEAR_ROW_PITCH_ALIGNMENT: u64(pitchAlignment),
	}
}

const hip5 = "libamdhip64.so.5"

var pitchedAllocators = []string{"hipMallocPitch", "hipMemAllocPitch", "hipMalloc3D"}

// NeedsImageHandles reports whether a process with these files may ask HIP 5
// for pitched memory, which that refuses on a GPU without image handles. With
// them, HIP compiles its image kernels too, and takes twice as long to start.
func NeedsImageHandles(files []string) bool {
	if !slices.ContainsFunc(files, func(path string) bool { return strings.HasPrefix(filepath.Base(path), hip5) }) {
		return false
	}
	var calls []elf.ImportedSymbol
	for _, path := range files {
		calls = append(calls, importsOfClient(path, hip5)...)
	}
	allocatesPitched := func(s elf.ImportedSymbol) bool { return slices.Contains(pitchedAllocators, s.Name) }
	// With no client in sight, HIP is used through dlsym, and any call may come.
	return len(calls) == 0 || slices.ContainsFunc(calls, allocatesPitched)
}

// importsOfClient returns all that a file imports, if it can be read and is linked to library.
func importsOfClient(path, library string) []elf.ImportedSymbol {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it was only read
	if needed, _ := file.ImportedLibraries(); !slices.Contains(needed, library) {
		return nil
	}
	symbols, _ := file.ImportedSymbols()
	return symbols
}
