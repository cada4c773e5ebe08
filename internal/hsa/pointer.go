package hsa

import (
	"cmp"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// SetUserData attaches a word to the memory that starts at addr.
func (r *Runtime) SetUserData(addr vm.Addr, data uint64) error {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	if a, ok := r.memory.allocated[addr]; ok {
		r.memory.userData[a.Mapping] = data
	} else if locked, ok := r.memory.ranges[r.space.Load().root.Find(addr)]; ok {
		r.memory.userData[locked.direct], r.memory.userData[locked.alias] = data, data
	} else {
		return abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return nil
}

// PointerInfo describes the memory that holds addr, and lists the agents that can reach it.
func (r *Runtime) PointerInfo(addr vm.Addr) (abi.PointerInfo, []abi.Handle) {
	m, attached := r.space.Load().root.Find(addr), r.attachmentAt(addr)
	switch {
	case m == nil:
		return abi.PointerInfo{Type: abi.EXT_POINTER_TYPE_UNKNOWN}, nil
	case (m.Kind == vm.Virtual || m.Kind == vm.Managed) && attached == nil:
		return abi.PointerInfo{
			Type:            abi.EXT_POINTER_TYPE_RESERVED_ADDR,
			HostBaseAddress: uint64(m.Addr),
			SizeInBytes:     uint64(len(m.Bytes)),
			Registered:      m.Kind == vm.Virtual || r.svm.hasAttributes(m),
		}, nil
	}
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	info := abi.PointerInfo{
		Type:             abi.EXT_POINTER_TYPE_HSA,
		AgentBaseAddress: uint64(m.Addr),
		HostBaseAddress:  uint64(vm.AddrOf(m.Bytes)),
		SizeInBytes:      uint64(len(m.Bytes)),
		UserData:         r.memory.userData[m],
		AgentOwner:       cmp.Or(r.memory.owners[m], r.cpu.handle),
		GlobalFlags:      abi.AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
		Registered:       true,
	}
	var from *pool
	if attached != nil {
		start := uint64(attached.start)
		info.Type = abi.EXT_POINTER_TYPE_HSA_VMEM
		info.AgentBaseAddress, info.HostBaseAddress = start, start
		info.SizeInBytes = uint64(attached.end) - start
		from = attached.memory.pool
	} else if locked, ok := r.memory.ranges[m]; ok {
		info.Type = abi.EXT_POINTER_TYPE_LOCKED
		info.AgentBaseAddress = uint64(locked.alias.Addr)
		from = locked.pool
	} else if a, ok := r.allocationAt(addr); ok {
		info.Type, from = a.origin, a.pool
	}
	if from != nil {
		info.AgentOwner, info.GlobalFlags = from.owner.handle, from.flags
	}
	if info.AgentOwner == r.cpu.handle {
		return info, r.Agents()
	}
	return info, r.handlesOf(r.space.Load().root.AccessAt(addr).Read)
}
