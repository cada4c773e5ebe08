package abi

import (
	"sync/atomic"
	"unsafe"
)

// Handle is the one word of hsa_signal_t, hsa_agent_t and their kin. No object has handle 0.
type Handle uint64

// Signal is amd_signal_t. A signal's handle is the address of one.
type Signal struct {
	Kind            int64
	Value           atomic.Int64
	EventMailboxPtr uint64 // a kernel that changes Value interrupts the host only if this is set
	EventID         uint32
	_               uint32
	StartTS         atomic.Uint64
	EndTS           atomic.Uint64
	_               [16]byte
}

// Values of a structure's fields, with their C names.
const (
	AMD_SIGNAL_KIND_USER          = 1
	AMD_QUEUE_PROPERTIES_IS_PTR64 = 2
)

// Queue is hsa_queue_t.
type Queue struct {
	Type           QueueType
	Features       QueueFeature
	BaseAddress    uint64
	DoorbellSignal Handle
	Size           uint32
	_              uint32
	ID             uint64
}

// AMDQueue is amd_queue_t. Programs see its first field, and kernels all of it.
type AMDQueue struct {
	HSAQueue                     Queue
	_                            [16]byte
	WriteDispatchID              atomic.Uint64
	GroupSegmentApertureBaseHi   uint32
	PrivateSegmentApertureBaseHi uint32
	MaxCUID                      uint32 `c:"max_cu_id"`
	MaxWaveID                    uint32
	_                            [48]byte
	ReadDispatchID               atomic.Uint64
	_                            [44]byte
	QueueProperties              uint32
	_                            [72]byte
}

// Packet is a slot of a queue, of any kind. Its first word holds the header, and is the
// last that a producer writes.
type Packet struct {
	Header           atomic.Uint32
	_                [52]byte
	CompletionSignal Handle
}

// DispatchPacket is hsa_kernel_dispatch_packet_t.
type DispatchPacket struct {
	Header                                         uint16
	Setup                                          uint16 // the low two bits count the dimensions
	WorkgroupSizeX, WorkgroupSizeY, WorkgroupSizeZ uint16
	_                                              uint16
	GridSizeX, GridSizeY, GridSizeZ                uint32
	PrivateSegmentSize                             uint32
	GroupSegmentSize                               uint32
	KernelObject                                   uint64
	KernargAddress                                 uint64
	_                                              uint64
	CompletionSignal                               Handle
}

// BarrierPacket is hsa_barrier_and_packet_t and hsa_barrier_or_packet_t.
type BarrierPacket struct {
	Header           uint16
	_                [6]byte
	DepSignal        [5]Handle
	_                uint64
	CompletionSignal Handle
}

// VendorHeader is hsa_amd_vendor_packet_header_t.
type VendorHeader struct {
	Header    uint16
	AmdFormat VendorFormat `c:"AmdFormat"`
	_         uint8
}

// BarrierValuePacket is hsa_amd_barrier_value_packet_t.
type BarrierValuePacket struct {
	Header           VendorHeader
	_                uint32
	Signal           Handle
	Value, Mask      int64
	Cond             Comparison
	_                [20]byte
	CompletionSignal Handle
}

// Dim3 is hsa_dim3_t.
type Dim3 struct{ X, Y, Z uint32 }

// PitchedPtr is hsa_pitched_ptr_t.
type PitchedPtr struct {
	Base         unsafe.Pointer
	Pitch, Slice uint64
}

// Interval is hsa_amd_profiling_dispatch_time_t and hsa_amd_profiling_async_copy_time_t.
type Interval struct{ Start, End uint64 }

// ClockCounters is hsa_amd_clock_counters_t.
type ClockCounters struct {
	GPUClockCounter, CPUClockCounter         uint64
	SystemClockCounter, SystemClockFrequency uint64
}

// LinkInfo is hsa_amd_memory_pool_link_info_t.
type LinkInfo struct {
	MinLatency, MaxLatency     uint32
	MinBandwidth, MaxBandwidth uint32
	AtomicSupport32            bool `c:"atomic_support_32bit"`
	AtomicSupport64            bool `c:"atomic_support_64bit"`
	CoherentSupport            bool
	_                          uint8
	LinkType                   LinkType
	NUMADistance               uint32
}

// PointerInfo is hsa_amd_pointer_info_t. It has grown over time, so a caller
// says in Size how much of it there is room for.
type PointerInfo struct {
	Size             uint32
	Type             PointerType
	AgentBaseAddress uint64 `c:"agentBaseAddress"`
	HostBaseAddress  uint64 `c:"hostBaseAddress"`
	SizeInBytes      uint64 `c:"sizeInBytes"`
	UserData         uint64 `c:"userData"`
	AgentOwner       Handle `c:"agentOwner"`
	GlobalFlags      PoolFlags
	Registered       bool
	_                [3]byte
}

// AccessDescription is hsa_amd_memory_access_desc_t.
type AccessDescription struct {
	Permissions Permission
	AgentHandle Handle
}

// Event is hsa_amd_event_t.
type Event struct {
	EventType   EventType
	MemoryFault MemoryFault
}

// MemoryFault is hsa_amd_gpu_memory_fault_info_t.
type MemoryFault struct {
	Agent           Handle
	VirtualAddress  uint64
	FaultReasonMask FaultReasons
}
