package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// These are the calls of AMD's loader extension.

//export wavetank_ven_amd_loader_query_host_address
func wavetank_ven_amd_loader_query_host_address(p address, result pointer) status {
	return get(result, func(r *hsa.Runtime) (vm.Addr, error) { return r.HostAddress(vm.Addr(p)) })
}

//export wavetank_ven_amd_loader_query_executable
func wavetank_ven_amd_loader_query_executable(p address, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) { return r.ExecutableAt(vm.Addr(p)) })
}

// A first call, with no room, asks for the count. A second must have room for just that many.
//
//export wavetank_ven_amd_loader_query_segment_descriptors
func wavetank_ven_amd_loader_query_segment_descriptors(descriptors pointer, count *uint64) status {
	return do(func(r *hsa.Runtime) error {
		segments := r.Segments()
		switch {
		case (*count == 0) != (descriptors == nil):
			return errArgument
		case *count == 0:
			*count = uint64(len(segments))
		case *count != uint64(len(segments)):
			return abi.STATUS_ERROR_INCOMPATIBLE_ARGUMENTS
		default:
			copy(array[abi.SegmentDescriptor](descriptors, *count), segments)
		}
		return nil
	}, pointer(count))
}

//export wavetank_ven_amd_loader_executable_iterate_loaded_code_objects
func wavetank_ven_amd_loader_executable_iterate_loaded_code_objects(
	executable handle, callback pointer, data address,
) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) {
		return r.CodeObjects(abi.Handle(executable))
	}, executable)
}

//export wavetank_ven_amd_loader_loaded_code_object_get_info
func wavetank_ven_amd_loader_loaded_code_object_get_info(object handle, name uint32, result pointer) status {
	return info("hsa_ven_amd_loader_loaded_code_object_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.CodeObjectInfo(abi.Handle(object), abi.CodeObjectInfo(name))
	})
}

//export wavetank_ven_amd_loader_code_object_reader_create_from_file_with_offset_size
func wavetank_ven_amd_loader_code_object_reader_create_from_file_with_offset_size(
	file int32, offset, size uint64, result pointer,
) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) { return r.CreateFilePartReader(int(file), offset, size) })
}

//export wavetank_ven_amd_loader_iterate_executables
func wavetank_ven_amd_loader_iterate_executables(callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) { return r.Executables(), nil })
}
