package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

//export wavetank_amd_vmem_address_reserve
func wavetank_amd_vmem_address_reserve(result pointer, size uint64, hint address, flags uint64) status {
	return wavetank_amd_vmem_address_reserve_align(result, size, hint, 0, flags)
}

//export wavetank_amd_vmem_address_reserve_align
func wavetank_amd_vmem_address_reserve_align(
	result pointer, size uint64, hint address, alignment, flags uint64,
) status {
	return get(result, func(r *hsa.Runtime) (vm.Addr, error) {
		return r.ReserveAddresses(size, vm.Addr(hint), alignment, abi.ReserveFlags(flags))
	})
}

//export wavetank_amd_vmem_address_free
func wavetank_amd_vmem_address_free(p address, size uint64) status {
	return do(func(r *hsa.Runtime) error {
		return r.FreeAddresses(vm.Addr(p), size)
	})
}

//export wavetank_amd_vmem_handle_create
func wavetank_amd_vmem_handle_create(pool handle, size uint64, kind uint32, flags uint64, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreatePhysical(abi.Handle(pool), size, abi.MemoryType(kind))
	})
}

//export wavetank_amd_vmem_handle_release
func wavetank_amd_vmem_handle_release(memory handle) status {
	return do(func(r *hsa.Runtime) error {
		return r.ReleasePhysical(abi.Handle(memory))
	})
}

//export wavetank_amd_vmem_retain_alloc_handle
func wavetank_amd_vmem_retain_alloc_handle(result pointer, p address) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.RetainPhysical(vm.Addr(p))
	})
}

//export wavetank_amd_vmem_get_alloc_properties_from_handle
func wavetank_amd_vmem_get_alloc_properties_from_handle(memory handle, pool, kind pointer) status {
	return do(func(r *hsa.Runtime) (err error) {
		*(*abi.Handle)(pool), *(*abi.MemoryType)(kind), err = r.PhysicalInfo(abi.Handle(memory))
		return err
	}, pool, kind)
}

//export wavetank_amd_vmem_map
func wavetank_amd_vmem_map(p address, size, offset uint64, memory handle, flags uint64) status {
	return do(func(r *hsa.Runtime) error {
		return r.Map(vm.Addr(p), size, offset, abi.Handle(memory))
	})
}

//export wavetank_amd_vmem_unmap
func wavetank_amd_vmem_unmap(p address, size uint64) status {
	return do(func(r *hsa.Runtime) error {
		return r.Unmap(vm.Addr(p), size)
	})
}

//export wavetank_amd_vmem_set_access
func wavetank_amd_vmem_set_access(p address, size uint64, changes pointer, count uint64) status {
	return do(func(r *hsa.Runtime) error {
		return r.SetAccess(vm.Addr(p), size, array[abi.AccessDescription](changes, count))
	})
}

//export wavetank_amd_vmem_get_access
func wavetank_amd_vmem_get_access(p address, result pointer, agent handle) status {
	return get(result, func(r *hsa.Runtime) (abi.Permission, error) {
		return r.Access(vm.Addr(p), abi.Handle(agent))
	})
}
