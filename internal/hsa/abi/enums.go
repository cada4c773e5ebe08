package abi

// Endianness is hsa_endianness_t.
type Endianness uint32

// Values of [Endianness].
const (
	ENDIANNESS_LITTLE Endianness = 0
)

// MachineModel is hsa_machine_model_t.
type MachineModel uint32

// Values of [MachineModel].
const (
	MACHINE_MODEL_LARGE MachineModel = 1
)

// Profile is hsa_profile_t.
type Profile uint32

// Values of [Profile].
const (
	PROFILE_BASE Profile = 0
	PROFILE_FULL Profile = 1
)

// Rounding is hsa_default_float_rounding_mode_t.
type Rounding uint32

// Values of [Rounding].
const (
	DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT Rounding = 0
	DEFAULT_FLOAT_ROUNDING_MODE_ZERO    Rounding = 1
	DEFAULT_FLOAT_ROUNDING_MODE_NEAR    Rounding = 2
)

// Extension is hsa_extension_t, as calls take it.
type Extension uint16

// Values of [Extension].
const (
	EXTENSION_FINALIZER            Extension = 0
	EXTENSION_PERFORMANCE_COUNTERS Extension = 2
	EXTENSION_PROFILING_EVENTS     Extension = 3
	EXTENSION_AMD_AQLPROFILE       Extension = 0x202
	EXTENSION_IMAGES               Extension = 1
	EXTENSION_AMD_PROFILER         Extension = 0x200
	EXTENSION_AMD_LOADER           Extension = 0x201
	EXTENSION_AMD_PC_SAMPLING      Extension = 0x203
)

// DeviceType is hsa_device_type_t.
type DeviceType uint32

// Values of [DeviceType].
const (
	DEVICE_TYPE_CPU DeviceType = 0
	DEVICE_TYPE_GPU DeviceType = 1
)

// AgentFeature is hsa_agent_feature_t.
type AgentFeature uint32

// Values of [AgentFeature].
const (
	AGENT_FEATURE_KERNEL_DISPATCH AgentFeature = 1
)

// Coherency is hsa_amd_coherency_type_t.
type Coherency uint32

// Values of [Coherency].
const (
	AMD_COHERENCY_TYPE_COHERENT    Coherency = 0
	AMD_COHERENCY_TYPE_NONCOHERENT Coherency = 1
)

// Segment is hsa_amd_segment_t. Regions number theirs alike.
type Segment uint32

// Values of [Segment].
const (
	AMD_SEGMENT_GLOBAL Segment = 0
	AMD_SEGMENT_GROUP  Segment = 3
)

// PoolFlags is a set of hsa_amd_memory_pool_global_flag_t. Regions number theirs alike.
type PoolFlags uint32

// Values of [PoolFlags].
const (
	AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT                PoolFlags = 1
	AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED                PoolFlags = 2
	AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED              PoolFlags = 4
	AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED PoolFlags = 8
)

// PoolLocation is hsa_amd_memory_pool_location_t.
type PoolLocation uint32

// Values of [PoolLocation].
const (
	AMD_MEMORY_POOL_LOCATION_CPU PoolLocation = 0
	AMD_MEMORY_POOL_LOCATION_GPU PoolLocation = 1
)

// PoolAccess is hsa_amd_memory_pool_access_t.
type PoolAccess uint32

// Values of [PoolAccess].
const (
	AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED         PoolAccess = 0
	AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT    PoolAccess = 1
	AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT PoolAccess = 2
)

// LinkType is hsa_amd_link_info_type_t.
type LinkType uint32

// Values of [LinkType].
const (
	AMD_LINK_INFO_TYPE_PCIE LinkType = 2
	AMD_LINK_INFO_TYPE_XGMI LinkType = 4
)

// PointerType is hsa_amd_pointer_type_t.
type PointerType uint32

// Values of [PointerType].
const (
	EXT_POINTER_TYPE_UNKNOWN       PointerType = 0
	EXT_POINTER_TYPE_HSA           PointerType = 1
	EXT_POINTER_TYPE_LOCKED        PointerType = 2
	EXT_POINTER_TYPE_GRAPHICS      PointerType = 3
	EXT_POINTER_TYPE_IPC           PointerType = 4
	EXT_POINTER_TYPE_RESERVED_ADDR PointerType = 5
	EXT_POINTER_TYPE_HSA_VMEM      PointerType = 6
)

// Comparison is hsa_signal_condition_t.
type Comparison uint32

// Values of [Comparison].
const (
	SIGNAL_CONDITION_EQ  Comparison = 0
	SIGNAL_CONDITION_NE  Comparison = 1
	SIGNAL_CONDITION_LT  Comparison = 2
	SIGNAL_CONDITION_GTE Comparison = 3
)

// SignalAttributes is a set of hsa_amd_signal_attribute_t.
type SignalAttributes uint64

// Values of [SignalAttributes].
const (
	AMD_SIGNAL_IPC SignalAttributes = 2
)

// QueueType is hsa_queue_type_t.
type QueueType uint32

// Values of [QueueType].
const (
	QUEUE_TYPE_MULTI       QueueType = 0
	QUEUE_TYPE_SINGLE      QueueType = 1
	QUEUE_TYPE_COOPERATIVE QueueType = 2
)

// QueueFeature is hsa_queue_feature_t.
type QueueFeature uint32

// Values of [QueueFeature].
const (
	QUEUE_FEATURE_KERNEL_DISPATCH QueueFeature = 1
)

// QueuePriority is hsa_amd_queue_priority_t.
type QueuePriority uint32

// Values of [QueuePriority].
const (
	AMD_QUEUE_PRIORITY_LOW    QueuePriority = 0
	AMD_QUEUE_PRIORITY_NORMAL QueuePriority = 1
	AMD_QUEUE_PRIORITY_HIGH   QueuePriority = 2
)

// PacketType is hsa_packet_type_t, the low byte of a packet's header.
type PacketType uint8

// Values of [PacketType].
const (
	PACKET_TYPE_VENDOR_SPECIFIC PacketType = 0
	PACKET_TYPE_INVALID         PacketType = 1
	PACKET_TYPE_KERNEL_DISPATCH PacketType = 2
	PACKET_TYPE_BARRIER_AND     PacketType = 3
	PACKET_TYPE_AGENT_DISPATCH  PacketType = 4
	PACKET_TYPE_BARRIER_OR      PacketType = 5
)

// VendorFormat is hsa_amd_packet_type8_t.
type VendorFormat uint8

// Values of [VendorFormat].
const (
	AMD_PACKET_TYPE_BARRIER_VALUE VendorFormat = 2
)

// ExecutableState is hsa_executable_state_t.
type ExecutableState uint32

// Values of [ExecutableState].
const (
	EXECUTABLE_STATE_UNFROZEN ExecutableState = 0
	EXECUTABLE_STATE_FROZEN   ExecutableState = 1
)

// SymbolKind is hsa_symbol_kind_t.
type SymbolKind uint32

// Values of [SymbolKind].
const (
	SYMBOL_KIND_VARIABLE SymbolKind = 0
	SYMBOL_KIND_KERNEL   SymbolKind = 1
)

// Linkage is hsa_symbol_linkage_t.
type Linkage uint32

// Values of [Linkage].
const (
	SYMBOL_LINKAGE_PROGRAM Linkage = 1
)

// VariableAllocation is hsa_variable_allocation_t.
type VariableAllocation uint32

// Values of [VariableAllocation].
const (
	VARIABLE_ALLOCATION_AGENT   VariableAllocation = 0
	VARIABLE_ALLOCATION_PROGRAM VariableAllocation = 1
)

// VariableSegment is hsa_variable_segment_t.
type VariableSegment uint32

// Values of [VariableSegment].
const (
	VARIABLE_SEGMENT_GLOBAL   VariableSegment = 0
	VARIABLE_SEGMENT_READONLY VariableSegment = 1
)

// FloatType is hsa_fp_type_t.
type FloatType uint32

// Values of [FloatType].
const (
	FP_TYPE_64 FloatType = 4
)

// FlushMode is hsa_flush_mode_t.
type FlushMode uint32

// Values of [FlushMode].
const (
	FLUSH_MODE_FTZ     FlushMode = 1
	FLUSH_MODE_NON_FTZ FlushMode = 2
)

// RoundMethod is hsa_round_method_t.
type RoundMethod uint32

// Values of [RoundMethod].
const (
	ROUND_METHOD_SINGLE RoundMethod = 1
)

// Permission is hsa_access_permission_t.
type Permission uint32

// Values of [Permission].
const (
	ACCESS_PERMISSION_NONE Permission = 0
	ACCESS_PERMISSION_RO   Permission = 1
	ACCESS_PERMISSION_WO   Permission = 2
	ACCESS_PERMISSION_RW   Permission = 3
)

// MemoryType is hsa_amd_memory_type_t.
type MemoryType uint32

// Values of [MemoryType].
const (
	MEMORY_TYPE_NONE   MemoryType = 0
	MEMORY_TYPE_PINNED MemoryType = 1
)

// EventType is hsa_amd_event_type_t.
type EventType uint32

// Values of [EventType].
const (
	AMD_GPU_MEMORY_FAULT_EVENT EventType = 0
	AMD_SYSTEM_SHUTDOWN_EVENT  EventType = 3
)

// FaultReasons is a set of hsa_amd_memory_fault_reason_t.
type FaultReasons uint32

// Values of [FaultReasons].
const (
	AMD_MEMORY_FAULT_PAGE_NOT_PRESENT FaultReasons = 1
	AMD_MEMORY_FAULT_READ_ONLY        FaultReasons = 2
	AMD_MEMORY_FAULT_IMPRECISE        FaultReasons = 32
)
