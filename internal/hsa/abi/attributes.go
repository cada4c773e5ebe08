package abi

// SystemInfo is hsa_system_info_t.
type SystemInfo uint32

// Values of [SystemInfo].
const (
	SYSTEM_INFO_VERSION_MAJOR       SystemInfo = 0
	SYSTEM_INFO_VERSION_MINOR       SystemInfo = 1
	SYSTEM_INFO_TIMESTAMP           SystemInfo = 2
	SYSTEM_INFO_TIMESTAMP_FREQUENCY SystemInfo = 3
	SYSTEM_INFO_SIGNAL_MAX_WAIT     SystemInfo = 4
	SYSTEM_INFO_ENDIANNESS          SystemInfo = 5
	SYSTEM_INFO_MACHINE_MODEL       SystemInfo = 6
	SYSTEM_INFO_EXTENSIONS          SystemInfo = 7

	AMD_SYSTEM_INFO_BUILD_VERSION             SystemInfo = 0x200
	AMD_SYSTEM_INFO_SVM_SUPPORTED             SystemInfo = 0x201
	AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT SystemInfo = 0x202
	AMD_SYSTEM_INFO_MWAITX_ENABLED            SystemInfo = 0x203
	AMD_SYSTEM_INFO_DMABUF_SUPPORTED          SystemInfo = 0x204
	AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED SystemInfo = 0x205
	AMD_SYSTEM_INFO_XNACK_ENABLED             SystemInfo = 0x206
	AMD_SYSTEM_INFO_EXT_VERSION_MAJOR         SystemInfo = 0x207
	AMD_SYSTEM_INFO_EXT_VERSION_MINOR         SystemInfo = 0x208
)

// AgentInfo is hsa_agent_info_t, with the attributes that AMD and images add.
type AgentInfo uint32

// Values of [AgentInfo].
const (
	AGENT_INFO_NAME                                      AgentInfo = 0
	AGENT_INFO_VENDOR_NAME                               AgentInfo = 1
	AGENT_INFO_FEATURE                                   AgentInfo = 2
	AGENT_INFO_MACHINE_MODEL                             AgentInfo = 3
	AGENT_INFO_PROFILE                                   AgentInfo = 4
	AGENT_INFO_DEFAULT_FLOAT_ROUNDING_MODE               AgentInfo = 5
	AGENT_INFO_WAVEFRONT_SIZE                            AgentInfo = 6
	AGENT_INFO_WORKGROUP_MAX_DIM                         AgentInfo = 7
	AGENT_INFO_WORKGROUP_MAX_SIZE                        AgentInfo = 8
	AGENT_INFO_GRID_MAX_DIM                              AgentInfo = 9
	AGENT_INFO_GRID_MAX_SIZE                             AgentInfo = 10
	AGENT_INFO_FBARRIER_MAX_SIZE                         AgentInfo = 11
	AGENT_INFO_QUEUES_MAX                                AgentInfo = 12
	AGENT_INFO_QUEUE_MIN_SIZE                            AgentInfo = 13
	AGENT_INFO_QUEUE_MAX_SIZE                            AgentInfo = 14
	AGENT_INFO_QUEUE_TYPE                                AgentInfo = 15
	AGENT_INFO_NODE                                      AgentInfo = 16
	AGENT_INFO_DEVICE                                    AgentInfo = 17
	AGENT_INFO_CACHE_SIZE                                AgentInfo = 18
	AGENT_INFO_ISA                                       AgentInfo = 19
	AGENT_INFO_EXTENSIONS                                AgentInfo = 20
	AGENT_INFO_VERSION_MAJOR                             AgentInfo = 21
	AGENT_INFO_VERSION_MINOR                             AgentInfo = 22
	AGENT_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES AgentInfo = 23
	AGENT_INFO_FAST_F16_OPERATION                        AgentInfo = 24

	AMD_AGENT_INFO_CHIP_ID                        AgentInfo = 0xa000
	AMD_AGENT_INFO_CACHELINE_SIZE                 AgentInfo = 0xa001
	AMD_AGENT_INFO_COMPUTE_UNIT_COUNT             AgentInfo = 0xa002
	AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY            AgentInfo = 0xa003
	AMD_AGENT_INFO_DRIVER_NODE_ID                 AgentInfo = 0xa004
	AMD_AGENT_INFO_MAX_ADDRESS_WATCH_POINTS       AgentInfo = 0xa005
	AMD_AGENT_INFO_BDFID                          AgentInfo = 0xa006
	AMD_AGENT_INFO_MEMORY_WIDTH                   AgentInfo = 0xa007
	AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY           AgentInfo = 0xa008
	AMD_AGENT_INFO_PRODUCT_NAME                   AgentInfo = 0xa009
	AMD_AGENT_INFO_MAX_WAVES_PER_CU               AgentInfo = 0xa00a
	AMD_AGENT_INFO_NUM_SIMDS_PER_CU               AgentInfo = 0xa00b
	AMD_AGENT_INFO_NUM_SHADER_ENGINES             AgentInfo = 0xa00c
	AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE       AgentInfo = 0xa00d
	AMD_AGENT_INFO_HDP_FLUSH                      AgentInfo = 0xa00e
	AMD_AGENT_INFO_DOMAIN                         AgentInfo = 0xa00f
	AMD_AGENT_INFO_COOPERATIVE_QUEUES             AgentInfo = 0xa010
	AMD_AGENT_INFO_UUID                           AgentInfo = 0xa011
	AMD_AGENT_INFO_ASIC_REVISION                  AgentInfo = 0xa012
	AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS         AgentInfo = 0xa013
	AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT AgentInfo = 0xa014
	AMD_AGENT_INFO_MEMORY_AVAIL                   AgentInfo = 0xa015
	AMD_AGENT_INFO_TIMESTAMP_FREQUENCY            AgentInfo = 0xa016
	AMD_AGENT_INFO_ASIC_FAMILY_ID                 AgentInfo = 0xa107
	AMD_AGENT_INFO_UCODE_VERSION                  AgentInfo = 0xa108
	AMD_AGENT_INFO_SDMA_UCODE_VERSION             AgentInfo = 0xa109
	AMD_AGENT_INFO_NUM_SDMA_ENG                   AgentInfo = 0xa10a
	AMD_AGENT_INFO_NUM_SDMA_XGMI_ENG              AgentInfo = 0xa10b
	AMD_AGENT_INFO_IOMMU_SUPPORT                  AgentInfo = 0xa110
	AMD_AGENT_INFO_NUM_XCC                        AgentInfo = 0xa111
	AMD_AGENT_INFO_DRIVER_UID                     AgentInfo = 0xa112
	AMD_AGENT_INFO_NEAREST_CPU                    AgentInfo = 0xa113
	AMD_AGENT_INFO_MEMORY_PROPERTIES              AgentInfo = 0xa114
	AMD_AGENT_INFO_AQL_EXTENSIONS                 AgentInfo = 0xa115
	AMD_AGENT_INFO_SCRATCH_LIMIT_MAX              AgentInfo = 0xa116
	AMD_AGENT_INFO_SCRATCH_LIMIT_CURRENT          AgentInfo = 0xa117
	AMD_AGENT_INFO_CLOCK_COUNTERS                 AgentInfo = 0xa118

	EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS            AgentInfo = 0x3000
	EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS           AgentInfo = 0x3001
	EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS           AgentInfo = 0x3002
	EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS            AgentInfo = 0x3003
	EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS           AgentInfo = 0x3004
	EXT_AGENT_INFO_IMAGE_2DDEPTH_MAX_ELEMENTS       AgentInfo = 0x3005
	EXT_AGENT_INFO_IMAGE_2DADEPTH_MAX_ELEMENTS      AgentInfo = 0x3006
	EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS            AgentInfo = 0x3007
	EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS           AgentInfo = 0x3008
	EXT_AGENT_INFO_MAX_IMAGE_RD_HANDLES             AgentInfo = 0x3009
	EXT_AGENT_INFO_MAX_IMAGE_RORW_HANDLES           AgentInfo = 0x300a
	EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS             AgentInfo = 0x300b
	EXT_AGENT_INFO_IMAGE_LINEAR_ROW_PITCH_ALIGNMENT AgentInfo = 0x300c
)

// ISAInfo is hsa_isa_info_t.
type ISAInfo uint32

// Values of [ISAInfo].
const (
	ISA_INFO_NAME_LENGTH                                      ISAInfo = 0
	ISA_INFO_NAME                                             ISAInfo = 1
	ISA_INFO_CALL_CONVENTION_COUNT                            ISAInfo = 2
	ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE              ISAInfo = 3
	ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT ISAInfo = 4
	ISA_INFO_MACHINE_MODELS                                   ISAInfo = 5
	ISA_INFO_PROFILES                                         ISAInfo = 6
	ISA_INFO_DEFAULT_FLOAT_ROUNDING_MODES                     ISAInfo = 7
	ISA_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES        ISAInfo = 8
	ISA_INFO_FAST_F16_OPERATION                               ISAInfo = 9
	ISA_INFO_WORKGROUP_MAX_DIM                                ISAInfo = 12
	ISA_INFO_WORKGROUP_MAX_SIZE                               ISAInfo = 13
	ISA_INFO_GRID_MAX_DIM                                     ISAInfo = 14
	ISA_INFO_GRID_MAX_SIZE                                    ISAInfo = 16
	ISA_INFO_FBARRIER_MAX_SIZE                                ISAInfo = 17
)

// PoolInfo is hsa_amd_memory_pool_info_t.
type PoolInfo uint32

// Values of [PoolInfo].
const (
	AMD_MEMORY_POOL_INFO_SEGMENT                   PoolInfo = 0
	AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS              PoolInfo = 1
	AMD_MEMORY_POOL_INFO_SIZE                      PoolInfo = 2
	AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED     PoolInfo = 5
	AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE     PoolInfo = 6
	AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT   PoolInfo = 7
	AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL         PoolInfo = 15
	AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE            PoolInfo = 16
	AMD_MEMORY_POOL_INFO_LOCATION                  PoolInfo = 17
	AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE PoolInfo = 18
)

// RegionInfo is hsa_region_info_t and hsa_amd_region_info_t.
type RegionInfo uint32

// Values of [RegionInfo].
const (
	REGION_INFO_SEGMENT                          RegionInfo = 0
	REGION_INFO_GLOBAL_FLAGS                     RegionInfo = 1
	REGION_INFO_SIZE                             RegionInfo = 2
	REGION_INFO_ALLOC_MAX_SIZE                   RegionInfo = 4
	REGION_INFO_RUNTIME_ALLOC_ALLOWED            RegionInfo = 5
	REGION_INFO_RUNTIME_ALLOC_GRANULE            RegionInfo = 6
	REGION_INFO_RUNTIME_ALLOC_ALIGNMENT          RegionInfo = 7
	REGION_INFO_ALLOC_MAX_PRIVATE_WORKGROUP_SIZE RegionInfo = 8

	AMD_REGION_INFO_HOST_ACCESSIBLE     RegionInfo = 0xa000
	AMD_REGION_INFO_BASE                RegionInfo = 0xa001
	AMD_REGION_INFO_BUS_WIDTH           RegionInfo = 0xa002
	AMD_REGION_INFO_MAX_CLOCK_FREQUENCY RegionInfo = 0xa003
)

// AgentPoolInfo is hsa_amd_agent_memory_pool_info_t.
type AgentPoolInfo uint32

// Values of [AgentPoolInfo].
const (
	AMD_AGENT_MEMORY_POOL_INFO_ACCESS        AgentPoolInfo = 0
	AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS AgentPoolInfo = 1
	AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO     AgentPoolInfo = 2
)

// ExecutableInfo is hsa_executable_info_t.
type ExecutableInfo uint32

// Values of [ExecutableInfo].
const (
	EXECUTABLE_INFO_PROFILE                     ExecutableInfo = 1
	EXECUTABLE_INFO_STATE                       ExecutableInfo = 2
	EXECUTABLE_INFO_DEFAULT_FLOAT_ROUNDING_MODE ExecutableInfo = 3
)

// SymbolInfo is hsa_executable_symbol_info_t.
type SymbolInfo uint32

// Values of [SymbolInfo].
const (
	EXECUTABLE_SYMBOL_INFO_TYPE                              SymbolInfo = 0
	EXECUTABLE_SYMBOL_INFO_NAME_LENGTH                       SymbolInfo = 1
	EXECUTABLE_SYMBOL_INFO_NAME                              SymbolInfo = 2
	EXECUTABLE_SYMBOL_INFO_MODULE_NAME_LENGTH                SymbolInfo = 3
	EXECUTABLE_SYMBOL_INFO_MODULE_NAME                       SymbolInfo = 4
	EXECUTABLE_SYMBOL_INFO_LINKAGE                           SymbolInfo = 5
	EXECUTABLE_SYMBOL_INFO_VARIABLE_ALLOCATION               SymbolInfo = 6
	EXECUTABLE_SYMBOL_INFO_VARIABLE_SEGMENT                  SymbolInfo = 7
	EXECUTABLE_SYMBOL_INFO_VARIABLE_ALIGNMENT                SymbolInfo = 8
	EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE                     SymbolInfo = 9
	EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST                 SymbolInfo = 10
	EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE       SymbolInfo = 11
	EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT  SymbolInfo = 12
	EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE         SymbolInfo = 13
	EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE       SymbolInfo = 14
	EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK          SymbolInfo = 15
	EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_CALL_CONVENTION SymbolInfo = 16
	EXECUTABLE_SYMBOL_INFO_IS_DEFINITION                     SymbolInfo = 17
	EXECUTABLE_SYMBOL_INFO_KERNEL_CALL_CONVENTION            SymbolInfo = 18
	EXECUTABLE_SYMBOL_INFO_AGENT                             SymbolInfo = 20
	EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS                  SymbolInfo = 21
	EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT                     SymbolInfo = 22
	EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_OBJECT          SymbolInfo = 23
)

// CacheInfo is hsa_cache_info_t.
type CacheInfo uint32

// Values of [CacheInfo].
const (
	CACHE_INFO_NAME_LENGTH CacheInfo = 0
	CACHE_INFO_NAME        CacheInfo = 1
	CACHE_INFO_LEVEL       CacheInfo = 2
	CACHE_INFO_SIZE        CacheInfo = 3
)

// WavefrontInfo is hsa_wavefront_info_t.
type WavefrontInfo uint32

// Values of [WavefrontInfo].
const (
	WAVEFRONT_INFO_SIZE WavefrontInfo = 0
)

// QueueInfo is hsa_queue_info_attribute_t.
type QueueInfo uint32

// Values of [QueueInfo].
const (
	AMD_QUEUE_INFO_AGENT       QueueInfo = 0
	AMD_QUEUE_INFO_DOORBELL_ID QueueInfo = 1
)
