package main

import "C"

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

//export wavetank_agent_iterate_regions
func wavetank_agent_iterate_regions(agent handle, callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) { return r.Regions(abi.Handle(agent)) })
}

//export wavetank_region_get_info
func wavetank_region_get_info(region handle, name uint32, result pointer) status {
	return info("hsa_region_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.RegionInfo(abi.Handle(region), abi.RegionInfo(name))
	})
}

//export wavetank_memory_allocate
func wavetank_memory_allocate(region handle, size uint64, result pointer) status {
	return get(result, func(r *hsa.Runtime) (vm.Addr, error) { return r.AllocateInRegion(abi.Handle(region), size) })
}

//export wavetank_memory_assign_agent
func wavetank_memory_assign_agent(p address, agent handle, access uint32) status {
	return do(func(r *hsa.Runtime) error { return r.Assign(vm.Addr(p), abi.Handle(agent), abi.Permission(access)) })
}

//export wavetank_memory_register
func wavetank_memory_register(p address, size uint64) status {
	return do(func(r *hsa.Runtime) error { return r.Register(vm.Addr(p), size) })
}

//export wavetank_memory_deregister
func wavetank_memory_deregister(p address, size uint64) status {
	return do(func(*hsa.Runtime) error { return nil }) // registering changed nothing
}

//export wavetank_amd_agent_iterate_memory_pools
func wavetank_amd_agent_iterate_memory_pools(agent handle, callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) { return r.Pools(abi.Handle(agent)) })
}

//export wavetank_amd_memory_pool_get_info
func wavetank_amd_memory_pool_get_info(pool handle, name uint32, result pointer) status {
	return info("hsa_amd_memory_pool_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.PoolInfo(abi.Handle(pool), abi.PoolInfo(name))
	})
}

//export wavetank_amd_agent_memory_pool_get_info
func wavetank_amd_agent_memory_pool_get_info(agent, pool handle, name uint32, result pointer) status {
	return info("hsa_amd_agent_memory_pool_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.AgentPoolInfo(abi.Handle(agent), abi.Handle(pool), abi.AgentPoolInfo(name))
	})
}

//export wavetank_amd_memory_pool_allocate
func wavetank_amd_memory_pool_allocate(pool handle, size uint64, flags uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (vm.Addr, error) { return r.Allocate(abi.Handle(pool), size) })
}

//export wavetank_amd_memory_pool_free
func wavetank_amd_memory_pool_free(p address) status {
	return do(func(r *hsa.Runtime) error { return r.Free(vm.Addr(p)) })
}

//export wavetank_amd_agents_allow_access
func wavetank_amd_agents_allow_access(count uint32, agents, flags pointer, p address) status {
	return do(func(r *hsa.Runtime) error {
		if flags != nil {
			return errArgument
		}
		return r.AllowAccess(vm.Addr(p), array[abi.Handle](agents, count)...)
	})
}

//export wavetank_amd_memory_lock
func wavetank_amd_memory_lock(host pointer, size uint64, agents pointer, count int32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (vm.Addr, error) {
		if (agents == nil) != (count == 0) {
			return 0, errArgument
		}
		return r.Lock(host, size, array[abi.Handle](agents, uint32(max(count, 0))))
	})
}

//export wavetank_amd_memory_lock_to_pool
func wavetank_amd_memory_lock_to_pool(
	host pointer, size uint64, agents pointer, count int32, pool handle, flags uint32, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (vm.Addr, error) {
		if (agents == nil) != (count == 0) {
			return 0, errArgument
		}
		return r.LockToPool(host, size, array[abi.Handle](agents, uint32(max(count, 0))), abi.Handle(pool))
	})
}

//export wavetank_amd_memory_unlock
func wavetank_amd_memory_unlock(host address) status {
	return do(func(r *hsa.Runtime) error { return r.Unlock(vm.Addr(host)) })
}

//export wavetank_amd_pointer_info
func wavetank_amd_pointer_info(p, result, allocate pointer, count *uint32, list *address) status {
	return do(func(r *hsa.Runtime) error {
		found, agents := r.PointerInfo(vm.Addr(uintptr(p)))
		found.Size = min(*(*uint32)(result), uint32(unsafe.Sizeof(found)))
		if found.Size == 0 {
			return errArgument
		}
		copy(array[byte](result, found.Size), array[byte](pointer(&found), found.Size))
		if allocate == nil || count == nil || list == nil {
			return nil
		}
		*count = uint32(len(agents))
		*list = call(allocate, uint64(len(agents))*uint64(unsafe.Sizeof(agents[0])))
		copied := copy(array[abi.Handle](*(*pointer)(pointer(list)), *count), agents)
		if copied < len(agents) {
			return abi.STATUS_ERROR_OUT_OF_RESOURCES
		}
		return nil
	}, p, result)
}

//export wavetank_amd_pointer_info_set_userdata
func wavetank_amd_pointer_info_set_userdata(p, data address) status {
	return do(func(r *hsa.Runtime) error {
		return r.SetUserData(vm.Addr(p), data)
	})
}

//export wavetank_amd_register_deallocation_callback
func wavetank_amd_register_deallocation_callback(p, callback pointer, data address) status {
	return do(func(r *hsa.Runtime) error {
		return r.AddNotifier(hsa.Notifier{
			Addr:     vm.Addr(uintptr(p)),
			Identity: uintptr(callback),
			Notify:   func() { call(callback, uint64(uintptr(p)), data) },
		})
	}, p, callback)
}

//export wavetank_amd_deregister_deallocation_callback
func wavetank_amd_deregister_deallocation_callback(p, callback address) status {
	return do(func(r *hsa.Runtime) error {
		return r.RemoveNotifier(vm.Addr(p), uintptr(callback))
	})
}

//export wavetank_amd_memory_pool_can_migrate
func wavetank_amd_memory_pool_can_migrate(from, to handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) {
		return r.CanMigrate(abi.Handle(from), abi.Handle(to))
	})
}

//export wavetank_amd_memory_migrate
func wavetank_amd_memory_migrate(p pointer, pool handle, flags uint32) status {
	return do(func(r *hsa.Runtime) error {
		if flags != 0 {
			return errArgument
		}
		return r.Migrate(abi.Handle(pool))
	}, p)
}
