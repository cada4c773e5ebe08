package abi

// CodeObjectInfo is hsa_ven_amd_loader_loaded_code_object_info_t.
type CodeObjectInfo uint32

// Values of [CodeObjectInfo].
const (
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_EXECUTABLE                      CodeObjectInfo = 1
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_KIND                            CodeObjectInfo = 2
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT                           CodeObjectInfo = 3
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE        CodeObjectInfo = 4
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE CodeObjectInfo = 5
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE CodeObjectInfo = 6
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_FILE        CodeObjectInfo = 7
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA                      CodeObjectInfo = 8
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE                       CodeObjectInfo = 9
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE                       CodeObjectInfo = 10
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH                      CodeObjectInfo = 11
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI                             CodeObjectInfo = 12
)

// CodeObjectKind is hsa_ven_amd_loader_loaded_code_object_kind_t.
type CodeObjectKind uint32

// Values of [CodeObjectKind].
const (
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_KIND_PROGRAM CodeObjectKind = 1
	VEN_AMD_LOADER_LOADED_CODE_OBJECT_KIND_AGENT   CodeObjectKind = 2
)

// StorageType is hsa_ven_amd_loader_code_object_storage_type_t.
type StorageType uint32

// VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY is the only [StorageType] that ROCr reports.
const VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY StorageType = 2

// SegmentDescriptor is hsa_ven_amd_loader_segment_descriptor_t.
type SegmentDescriptor struct {
	Agent, Executable       Handle
	CodeObjectStorageType   StorageType
	CodeObjectStorageBase   uint64
	CodeObjectStorageSize   uint64
	CodeObjectStorageOffset uint64
	SegmentBase             uint64
	SegmentSize             uint64
}

// ToolEventKind is hsa_amd_tool_event_kind_t.
type ToolEventKind uint32

// Values of [ToolEventKind].
const (
	AMD_TOOL_EVENT_SCRATCH_ALLOC_START ToolEventKind = 1
	AMD_TOOL_EVENT_SCRATCH_ALLOC_END   ToolEventKind = 2
	AMD_TOOL_EVENT_SCRATCH_FREE_START  ToolEventKind = 3
	AMD_TOOL_EVENT_SCRATCH_FREE_END    ToolEventKind = 4
)

// ScratchFlags is hsa_amd_event_scratch_alloc_flag_t.
type ScratchFlags uint32

// AMD_EVENT_SCRATCH_ALLOC_FLAG_USE_ONCE marks a block that serves only one dispatch.
const AMD_EVENT_SCRATCH_ALLOC_FLAG_USE_ONCE ScratchFlags = 1

// ToolEvent is the longest of the events in hsa_amd_tool.h. That is hsa_amd_event_scratch_alloc_end_t, and each of
// the others has its first few fields.
type ToolEvent struct {
	Kind       ToolEventKind
	Queue      Handle
	Flags      ScratchFlags
	DispatchID uint64
	Size       uint64
	NumSlots   uint64
}
