package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

//export wavetank_amd_ipc_memory_create
func wavetank_amd_ipc_memory_create(p address, size uint64, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.IPCHandle, error) { return r.ExportMemory(vm.Addr(p), size) })
}

//export wavetank_amd_ipc_memory_attach
func wavetank_amd_ipc_memory_attach(h pointer, size uint64, count uint32, agents, result pointer) status {
	return get(result, func(r *hsa.Runtime) (vm.Addr, error) {
		users, err := handles(agents, count)
		if err != nil {
			return 0, err
		}
		return r.AttachMemory(*(*abi.IPCHandle)(h), size, users)
	}, h)
}

//export wavetank_amd_ipc_memory_detach
func wavetank_amd_ipc_memory_detach(p address) status {
	return do(func(r *hsa.Runtime) error { return r.DetachMemory(vm.Addr(p)) })
}

//export wavetank_amd_ipc_signal_create
func wavetank_amd_ipc_signal_create(s handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.IPCHandle, error) { return r.ExportSignal(abi.Handle(s)) })
}

//export wavetank_amd_ipc_signal_attach
func wavetank_amd_ipc_signal_attach(h, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) { return r.AttachSignal(*(*abi.IPCHandle)(h)) }, h)
}

//export wavetank_amd_portable_export_dmabuf
func wavetank_amd_portable_export_dmabuf(p pointer, size uint64, fd *int32, offset *uint64) status {
	return wavetank_amd_portable_export_dmabuf_v2(p, size, fd, offset, 0)
}

//export wavetank_amd_portable_export_dmabuf_v2
func wavetank_amd_portable_export_dmabuf_v2(p pointer, size uint64, fd *int32, offset *uint64, flags uint64) status {
	return do(func(r *hsa.Runtime) error {
		exported, at, err := r.ExportDMABuf(vm.Addr(uintptr(p)), size, abi.DMABufFlags(flags))
		if err == nil {
			*fd, *offset = exported, at
		}
		return err
	}, p, pointer(fd), pointer(offset))
}

//export wavetank_amd_portable_close_dmabuf
func wavetank_amd_portable_close_dmabuf(fd int32) status {
	return do(func(r *hsa.Runtime) error { return r.CloseDMABuf(fd) })
}

// Our own descriptors carry no metadata, which describes a graphics driver's images.
//
//export wavetank_amd_interop_map_buffer
func wavetank_amd_interop_map_buffer(
	count uint32, agents pointer, fd int32, flags uint32,
	size *uint64, result pointer, metadataSize *uint64, metadata *address,
) status {
	return get(result, func(r *hsa.Runtime) (mapped vm.Addr, err error) {
		if count == 0 || flags != 0 {
			return 0, errArgument
		}
		if metadataSize != nil {
			*metadataSize = 0
		}
		if metadata != nil {
			*metadata = 0
		}
		mapped, *size, err = r.MapDMABuf(fd, array[abi.Handle](agents, count))
		return mapped, err
	}, agents, pointer(size))
}

//export wavetank_amd_interop_unmap_buffer
func wavetank_amd_interop_unmap_buffer(p address) status {
	return do(func(r *hsa.Runtime) error { return r.UnmapDMABuf(vm.Addr(p)) })
}

//export wavetank_amd_vmem_export_shareable_handle
func wavetank_amd_vmem_export_shareable_handle(result pointer, memory handle, flags uint64) status {
	return get(result, func(r *hsa.Runtime) (int32, error) { return r.ExportPhysical(abi.Handle(memory)) })
}

//export wavetank_amd_vmem_import_shareable_handle
func wavetank_amd_vmem_import_shareable_handle(fd int32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) { return r.ImportPhysical(fd) })
}
