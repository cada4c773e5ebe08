package abi

// IPCHandle is hsa_amd_ipc_memory_t, and also hsa_amd_ipc_signal_t.
type IPCHandle struct {
	Handle [32]byte
}

// DMABufFlags is hsa_amd_dma_buf_mapping_type_t.
type DMABufFlags uint64

// Values of [DMABufFlags].
const (
	AMD_DMABUF_MAPPING_TYPE_PCIE DMABufFlags = 1
)

// ReserveFlags is hsa_amd_vmem_address_reserve_flag_t.
type ReserveFlags uint64

// Values of [ReserveFlags].
const (
	AMD_VMEM_ADDRESS_NO_REGISTER ReserveFlags = 1
)

// SVMAttribute is hsa_amd_svm_attribute_t.
type SVMAttribute uint64

// Values of [SVMAttribute].
const (
	AMD_SVM_ATTRIB_GLOBAL_FLAG               SVMAttribute = 0
	AMD_SVM_ATTRIB_READ_ONLY                 SVMAttribute = 1
	AMD_SVM_ATTRIB_HIVE_LOCAL                SVMAttribute = 2
	AMD_SVM_ATTRIB_MIGRATION_GRANULARITY     SVMAttribute = 3
	AMD_SVM_ATTRIB_PREFERRED_LOCATION        SVMAttribute = 4
	AMD_SVM_ATTRIB_PREFETCH_LOCATION         SVMAttribute = 5
	AMD_SVM_ATTRIB_READ_MOSTLY               SVMAttribute = 6
	AMD_SVM_ATTRIB_GPU_EXEC                  SVMAttribute = 7
	AMD_SVM_ATTRIB_AGENT_ACCESSIBLE          SVMAttribute = 0x200
	AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE SVMAttribute = 0x201
	AMD_SVM_ATTRIB_AGENT_NO_ACCESS           SVMAttribute = 0x202
	AMD_SVM_ATTRIB_ACCESS_QUERY              SVMAttribute = 0x203
)

// SVMModel is hsa_amd_svm_model_t.
type SVMModel uint64

// Values of [SVMModel].
const (
	AMD_SVM_GLOBAL_FLAG_FINE_GRAINED   SVMModel = 0
	AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED SVMModel = 1
	AMD_SVM_GLOBAL_FLAG_INDETERMINATE  SVMModel = 2
)

// SVMPair is hsa_amd_svm_attribute_pair_t.
type SVMPair struct {
	Attribute SVMAttribute
	Value     uint64
}
