package hsa

import (
	"maps"
	"math"
	"time"

	"github.com/wavetank/wavetank/internal/amdgpu/topology"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

// maxGrid is what ROCr reports. As there, a packet may ask for more.
var maxGrid = abi.Dim3{X: math.MaxInt32, Y: math.MaxUint16, Z: math.MaxUint16}

// cpuAttributes has every attribute, with zeros for those that mean nothing on a CPU.
func (r *Runtime) cpuAttributes(cpus int) attributes[abi.AgentInfo] {
	a := attributes[abi.AgentInfo]{
		abi.AGENT_INFO_NAME:                        chars("Host CPU"),
		abi.AGENT_INFO_VENDOR_NAME:                 chars("CPU"),
		abi.AGENT_INFO_DEVICE:                      valueOf(abi.DEVICE_TYPE_CPU),
		abi.AGENT_INFO_PROFILE:                     valueOf(abi.PROFILE_FULL),
		abi.AGENT_INFO_MACHINE_MODEL:               valueOf(abi.MACHINE_MODEL_LARGE),
		abi.AGENT_INFO_DEFAULT_FLOAT_ROUNDING_MODE: valueOf(abi.DEFAULT_FLOAT_ROUNDING_MODE_NEAR),
		abi.AGENT_INFO_FAST_F16_OPERATION:          valueOf(false),
		abi.AGENT_INFO_WORKGROUP_MAX_DIM:           valueOf([3]uint16{}),
		abi.AGENT_INFO_GRID_MAX_DIM:                valueOf(abi.Dim3{}),
		abi.AGENT_INFO_QUEUE_TYPE:                  valueOf(abi.QUEUE_TYPE_MULTI),
		abi.AGENT_INFO_CACHE_SIZE:                  valueOf([4]uint32{}),
		abi.AGENT_INFO_ISA:                         valueOf(abi.Handle(0)),
		abi.AGENT_INFO_EXTENSIONS:                  noExtensions,
		abi.AGENT_INFO_VERSION_MAJOR:               u16(versionMajor),
		abi.AGENT_INFO_VERSION_MINOR:               u16(versionMinor),

		abi.AGENT_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: u32(1 << abi.DEFAULT_FLOAT_ROUNDING_MODE_NEAR),

		abi.AMD_AGENT_INFO_PRODUCT_NAME:           chars("Host CPU"),
		abi.AMD_AGENT_INFO_UUID:                   Value("CPU-XX\x00"),
		abi.AMD_AGENT_INFO_CACHELINE_SIZE:         u32(topology.CacheLineBytes),
		abi.AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:     u32(cpus),
		abi.AMD_AGENT_INFO_HDP_FLUSH:              valueOf([2]uint64{}),
		abi.AMD_AGENT_INFO_COOPERATIVE_QUEUES:     valueOf(false),
		abi.AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: valueOf(false),
		abi.AMD_AGENT_INFO_TIMESTAMP_FREQUENCY:    u64(uint64(time.Second)),
		abi.AMD_AGENT_INFO_NEAREST_CPU:            valueOf(r.cpu.handle),
		abi.AMD_AGENT_INFO_MEMORY_PROPERTIES:      valueOf([8]byte{}),
		abi.AMD_AGENT_INFO_AQL_EXTENSIONS:         valueOf([8]byte{}),
		abi.AMD_AGENT_INFO_SCRATCH_LIMIT_MAX:      u64(0),
		abi.AMD_AGENT_INFO_SCRATCH_LIMIT_CURRENT:  u64(0),
	}
	for _, name := range []abi.AgentInfo{
		abi.AGENT_INFO_FEATURE, abi.AGENT_INFO_WAVEFRONT_SIZE, abi.AGENT_INFO_WORKGROUP_MAX_SIZE,
		abi.AGENT_INFO_GRID_MAX_SIZE, abi.AGENT_INFO_FBARRIER_MAX_SIZE, abi.AGENT_INFO_QUEUES_MAX,
		abi.AGENT_INFO_QUEUE_MIN_SIZE, abi.AGENT_INFO_QUEUE_MAX_SIZE, abi.AGENT_INFO_NODE,
		abi.AMD_AGENT_INFO_CHIP_ID, abi.AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, abi.AMD_AGENT_INFO_DRIVER_NODE_ID,
		abi.AMD_AGENT_INFO_MAX_ADDRESS_WATCH_POINTS, abi.AMD_AGENT_INFO_BDFID, abi.AMD_AGENT_INFO_MEMORY_WIDTH,
		abi.AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, abi.AMD_AGENT_INFO_MAX_WAVES_PER_CU,
		abi.AMD_AGENT_INFO_NUM_SIMDS_PER_CU, abi.AMD_AGENT_INFO_NUM_SHADER_ENGINES,
		abi.AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE, abi.AMD_AGENT_INFO_DOMAIN, abi.AMD_AGENT_INFO_ASIC_REVISION,
		abi.AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT, abi.AMD_AGENT_INFO_UCODE_VERSION,
		abi.AMD_AGENT_INFO_SDMA_UCODE_VERSION, abi.AMD_AGENT_INFO_NUM_SDMA_ENG, abi.AMD_AGENT_INFO_NUM_SDMA_XGMI_ENG,
		abi.AMD_AGENT_INFO_IOMMU_SUPPORT, abi.AMD_AGENT_INFO_NUM_XCC, abi.AMD_AGENT_INFO_DRIVER_UID,
		abi.AMD_AGENT_INFO_ASIC_FAMILY_ID,
	} {
		a[name] = u32(0)
	}
	return a
}

func (r *Runtime) gpuAttributes(of *agent) attributes[abi.AgentInfo] {
	card := of.card
	g, cus, node := card.GPU, card.CUs, int(of.node)
	a := r.cpuAttributes(0)
	maps.Copy(a, attributes[abi.AgentInfo]{
		abi.AGENT_INFO_NAME:               chars(g.Name),
		abi.AGENT_INFO_VENDOR_NAME:        chars("AMD"),
		abi.AGENT_INFO_DEVICE:             valueOf(abi.DEVICE_TYPE_GPU),
		abi.AGENT_INFO_PROFILE:            valueOf(abi.PROFILE_BASE),
		abi.AGENT_INFO_FEATURE:            valueOf(abi.AGENT_FEATURE_KERNEL_DISPATCH),
		abi.AGENT_INFO_FAST_F16_OPERATION: valueOf(true),
		abi.AGENT_INFO_WAVEFRONT_SIZE:     u32(g.Lanes),
		abi.AGENT_INFO_WORKGROUP_MAX_DIM:  maxWorkgroup(g),
		abi.AGENT_INFO_WORKGROUP_MAX_SIZE: u32(g.MaxWorkgroup),
		abi.AGENT_INFO_GRID_MAX_DIM:       valueOf(maxGrid),
		abi.AGENT_INFO_GRID_MAX_SIZE:      valueOf(uint32(math.MaxUint32)),
		abi.AGENT_INFO_FBARRIER_MAX_SIZE:  u32(fbarriers),
		abi.AGENT_INFO_QUEUES_MAX:         u32(maxQueues),
		abi.AGENT_INFO_QUEUE_MIN_SIZE:     u32(minQueueSize),
		abi.AGENT_INFO_QUEUE_MAX_SIZE:     u32(maxQueueSize),
		abi.AGENT_INFO_NODE:               u32(node),
		abi.AGENT_INFO_CACHE_SIZE:         valueOf([4]uint32{g.CacheBytes[0], g.CacheBytes[1], g.CacheBytes[2]}),
		abi.AGENT_INFO_ISA:                valueOf(r.exactISA),

		abi.AMD_AGENT_INFO_PRODUCT_NAME:                   chars(card.Name()),
		abi.AMD_AGENT_INFO_UUID:                           Value(card.UUID() + "\x00"),
		abi.AMD_AGENT_INFO_CHIP_ID:                        valueOf(g.ChipID),
		abi.AMD_AGENT_INFO_COMPUTE_UNIT_COUNT:             u32(cus),
		abi.AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: u32(cus),
		abi.AMD_AGENT_INFO_COOPERATIVE_QUEUES:             valueOf(true),
		abi.AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY:            u32(g.ClockMHz),
		abi.AMD_AGENT_INFO_TIMESTAMP_FREQUENCY:            u64(wallClockHz),
		abi.AMD_AGENT_INFO_DRIVER_NODE_ID:                 u32(node),
		abi.AMD_AGENT_INFO_DRIVER_UID:                     u32(node),
		abi.AMD_AGENT_INFO_DOMAIN:                         u32(topology.PCIDomain),
		abi.AMD_AGENT_INFO_BDFID:                          u32(card.Location()),
		abi.AMD_AGENT_INFO_MAX_ADDRESS_WATCH_POINTS:       u32(watchPoints),
		abi.AMD_AGENT_INFO_MEMORY_WIDTH:                   u32(topology.MemoryBusBits),
		abi.AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY:           u32(topology.MemoryMHz),
		abi.AMD_AGENT_INFO_MAX_WAVES_PER_CU:               u32(g.WavesPerCU),
		abi.AMD_AGENT_INFO_NUM_SIMDS_PER_CU:               u32(g.SIMDsPerCU),
		abi.AMD_AGENT_INFO_NUM_SHADER_ENGINES:             u32(card.ShaderEngines()),
		abi.AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE:       u32(1),
		abi.AMD_AGENT_INFO_NUM_SDMA_ENG:                   u32(topology.CopyEngines),
		abi.AMD_AGENT_INFO_NUM_XCC:                        u32(card.Chiplets()),
		abi.AMD_AGENT_INFO_UCODE_VERSION:                  u32(topology.Firmware),
		abi.AMD_AGENT_INFO_SCRATCH_LIMIT_MAX:              u64(mostScratch(g)),
	})
	return a
}
