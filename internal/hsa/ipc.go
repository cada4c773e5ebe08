package hsa

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// ExportMemory returns a handle with which other processes can attach a whole allocation.
func (r *Runtime) ExportMemory(addr vm.Addr, size uint64) (abi.IPCHandle, error) {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	a, ok := r.memory.allocated[addr]
	if !ok || a.refunded || size != uint64(len(a.Bytes)) {
		return abi.IPCHandle{}, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	s, err := r.shareAllocation(a)
	if err != nil {
		return abi.IPCHandle{}, err
	}
	return s.handle(), nil
}

// shareAllocation moves an allocation into shared memory, unless it is there. The caller holds memory.mu.
func (r *Runtime) shareAllocation(a allocation) (_ *shared, err error) {
	if a.shared != nil {
		return a.shared, nil
	}
	a.shared, err = r.share(a.pool, label{Size: uint64(len(a.Bytes))}, func(file *os.File) error {
		return a.root.MoveToFile(a.Mapping, file)
	})
	if err != nil {
		return nil, err
	}
	r.memory.allocated[a.Addr] = a
	r.tools.shared(a.Mapping)
	return a.shared, nil
}

// AttachMemory maps what [Runtime.ExportMemory] has shared, for some agents or else for all.
func (r *Runtime) AttachMemory(h abi.IPCHandle, size uint64, agents []abi.Handle) (vm.Addr, error) {
	reach, err := r.reachOf(agents)
	if err != nil {
		return 0, err
	}
	s, err := r.openHandle(h, false)
	if err != nil {
		return 0, err
	}
	if size == 0 || size > s.file.Size {
		s.close()
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return r.importShared(s, reach, abi.EXT_POINTER_TYPE_IPC)
}

// DetachMemory undoes [Runtime.AttachMemory].
func (r *Runtime) DetachMemory(addr vm.Addr) error {
	return r.free(addr, abi.EXT_POINTER_TYPE_IPC, abi.STATUS_ERROR_INVALID_ARGUMENT)
}

// ExportDMABuf returns a descriptor for the allocation that holds some bytes of a GPU, and their offset in it.
func (r *Runtime) ExportDMABuf(addr vm.Addr, size uint64, flags abi.DMABufFlags) (fd int32, offset uint64, err error) {
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	a, ok := r.allocationAt(addr)
	switch {
	case size == 0 || flags&^abi.AMD_DMABUF_MAPPING_TYPE_PCIE != 0:
		return 0, 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	case !ok || a.refunded || size > wholePages(uint64(len(a.Bytes)))-uint64(addr-a.Addr):
		return 0, 0, abi.STATUS_ERROR_INVALID_ALLOCATION
	case a.pool.owner == r.cpu:
		return 0, 0, abi.STATUS_ERROR_INVALID_AGENT
	}
	s, err := r.shareAllocation(a)
	if err != nil {
		return 0, 0, err
	}
	fd, err = r.descriptor(s)
	return fd, uint64(addr - a.Addr), err
}

// CloseDMABuf closes a descriptor.
func (r *Runtime) CloseDMABuf(fd int32) error {
	if err := unix.Close(int(fd)); err != nil {
		return abi.STATUS_ERROR_RESOURCE_FREE
	}
	return nil
}

// MapDMABuf maps the memory of a descriptor that Wavetank has exported, and returns its size too.
func (r *Runtime) MapDMABuf(fd int32, agents []abi.Handle) (addr vm.Addr, size uint64, err error) {
	reach, err := r.reachOf(agents)
	if err != nil {
		return 0, 0, err
	}
	s, err := r.openDescriptor(fd, abi.STATUS_ERROR_INVALID_ARGUMENT)
	if err != nil {
		return 0, 0, err
	}
	addr, err = r.importShared(s, reach, abi.EXT_POINTER_TYPE_GRAPHICS)
	return addr, s.Size, err
}

// UnmapDMABuf undoes [Runtime.MapDMABuf].
func (r *Runtime) UnmapDMABuf(addr vm.Addr) error {
	return r.free(addr, abi.EXT_POINTER_TYPE_GRAPHICS, abi.STATUS_ERROR_INVALID_ARGUMENT)
}

// reachOf returns the GPUs among some agents. No agents stand for all.
func (r *Runtime) reachOf(agents []abi.Handle) (reach vm.Agents, err error) {
	if len(agents) == 0 {
		return vm.EveryAgent, nil
	}
	for _, h := range agents {
		a, err := r.agents.get(h)
		if err != nil {
			return 0, err
		}
		reach |= a.bit
	}
	return reach, nil
}

// importShared makes an allocation of s, or else closes it.
func (r *Runtime) importShared(s *shared, reach vm.Agents, as abi.PointerType) (vm.Addr, error) {
	p := r.poolOf(s)
	if p.owner == r.cpu {
		reach = vm.EveryAgent
	}
	m, err := r.root.MapFile(reach, s.file.File, s.Size, p.kind)
	if err != nil {
		s.close()
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	r.tools.allocated(m)
	r.tools.shared(m)
	r.memory.mu.Lock()
	defer r.memory.mu.Unlock()
	r.memory.allocated[m.Addr] = allocation{Mapping: m, origin: as, pool: p, root: r.root, shared: s}
	return m.Addr, nil
}

// ExportPhysical returns a descriptor with which any process can import memory from [Runtime.CreatePhysical].
func (r *Runtime) ExportPhysical(h abi.Handle) (fd int32, err error) {
	r.virtual.mu.Lock()
	defer r.virtual.mu.Unlock()
	p := r.virtual.held(h)
	if p == nil {
		return -1, abi.STATUS_ERROR_INVALID_ALLOCATION
	}
	if p.shared == nil {
		p.shared, err = r.share(p.pool, label{Size: uint64(len(p.Bytes)), Type: p.kind}, func(file *os.File) error {
			return r.root.MovePhysicalToFile(p.Physical, r.virtual.placesOf(p), file)
		})
	}
	if err != nil {
		return -1, err
	}
	return r.descriptor(p.shared)
}

// ImportPhysical returns a handle to the memory of a descriptor, to be released like any other.
func (r *Runtime) ImportPhysical(fd int32) (abi.Handle, error) {
	s, err := r.openDescriptor(fd, abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS)
	if err != nil {
		return 0, err
	}
	memory, err := vm.PhysicalOf(s.file.File, s.file.Size)
	if err != nil {
		s.close()
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	return r.virtual.add(&physical{Physical: memory, pool: r.poolOf(s), kind: s.Type, shared: s}), nil
}

// createIPCSignal returns a signal that has a page of shared memory to itself.
func (r *Runtime) createIPCSignal(value int64) (abi.Handle, error) {
	system, _ := r.pools.get(r.cpu.pools[0])
	s, err := r.share(system, label{Size: vm.PageSize, Signal: true}, func(*os.File) error { return nil })
	if err != nil {
		return 0, err
	}
	h, err := r.mapSignal(s)
	if err != nil {
		return 0, err
	}
	created, _ := r.Signal(h)
	created.Swap(value)
	return h, nil
}

// ExportSignal returns a handle with which other processes can attach a signal that was created for that.
func (r *Runtime) ExportSignal(h abi.Handle) (abi.IPCHandle, error) {
	if _, err := r.liveSignal(h); err != nil {
		return abi.IPCHandle{}, err
	}
	s, err := r.sharedSignals.get(h)
	if err != nil {
		return abi.IPCHandle{}, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return s.handle(), nil
}

// AttachSignal returns a signal that has the value of an exported one, to be destroyed like any other.
func (r *Runtime) AttachSignal(h abi.IPCHandle) (abi.Handle, error) {
	s, err := r.openHandle(h, true)
	if err != nil {
		return 0, err
	}
	return r.mapSignal(s)
}

// mapSignal makes a signal of s, or else closes it.
func (r *Runtime) mapSignal(s *shared) (abi.Handle, error) {
	mapped, err := r.signals.NewShared(s.file.File)
	if err != nil {
		s.close()
		return 0, r.refuse(abi.STATUS_ERROR_OUT_OF_RESOURCES, err)
	}
	r.sharedSignals.put(mapped.Handle(), s)
	return mapped.Handle(), nil
}

// closeShared lets go of all shared memory, as the runtime ends.
func (r *Runtime) closeShared() {
	for _, a := range r.memory.allocated {
		a.shared.close()
	}
	for _, p := range r.virtual.physicals {
		p.shared.close()
	}
	for _, s := range r.sharedSignals.all() {
		s.close()
	}
}
