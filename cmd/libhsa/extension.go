package main

/*
#include <stdint.h>

static inline uintptr_t *extension_table(void *get, uint16_t id) { return ((uintptr_t *(*)(uint16_t))get)(id); }
*/
import "C"

import (
	"unsafe"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

const functionBytes = uint64(unsafe.Sizeof(uintptr(0)))

//export wavetank_extension_get_name
func wavetank_extension_get_name(extension uint16, result pointer) status {
	return get(result, func(r *hsa.Runtime) (*C.char, error) {
		name, err := r.ExtensionName(abi.Extension(extension))
		return staticString(name), err
	})
}

// A support returns the minor versions of an extension that the system has, or that an agent has.
type support func(*hsa.Runtime) (hsa.MinorVersions, error)

func ofSystem(extension, major uint16) support {
	return func(r *hsa.Runtime) (hsa.MinorVersions, error) {
		return r.SystemSupports(abi.Extension(extension), major)
	}
}

func ofAgent(agent handle, extension, major uint16) support {
	return func(r *hsa.Runtime) (hsa.MinorVersions, error) {
		return r.AgentSupports(abi.Handle(agent), abi.Extension(extension), major)
	}
}

// has stores whether a minor version works.
func (s support) has(minor uint16, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) {
		versions, err := s(r)
		return minor < uint16(versions), err
	})
}

// newest stores whether any minor version works, and the highest that does.
func (s support) newest(minor *uint16, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) {
		versions, err := s(r)
		if versions > 0 {
			*minor = uint16(versions) - 1
		}
		return versions > 0, err
	}, pointer(minor))
}

//export wavetank_system_extension_supported
func wavetank_system_extension_supported(extension, major, minor uint16, result pointer) status {
	return ofSystem(extension, major).has(minor, result)
}

//export wavetank_system_major_extension_supported
func wavetank_system_major_extension_supported(extension, major uint16, minor *uint16, result pointer) status {
	return ofSystem(extension, major).newest(minor, result)
}

//export wavetank_agent_extension_supported
func wavetank_agent_extension_supported(extension uint16, agent handle, major, minor uint16, result pointer) status {
	return ofAgent(agent, extension, major).has(minor, result)
}

//export wavetank_agent_major_extension_supported
func wavetank_agent_major_extension_supported(
	extension uint16, agent handle, major uint16, minor *uint16, result pointer,
) status {
	return ofAgent(agent, extension, major).newest(minor, result)
}

//export wavetank_system_get_extension_table
func wavetank_system_get_extension_table(extension, major, minor uint16, table pointer) status {
	return do(func(r *hsa.Runtime) error {
		functions, err := r.ExtensionFunctions(abi.Extension(extension), major, minor)
		if err != nil {
			return err
		}
		return copyTable(r, extension, major, uint64(functions)*functionBytes, table)
	}, table)
}

//export wavetank_system_get_major_extension_table
func wavetank_system_get_major_extension_table(extension, major uint16, size uint64, table pointer) status {
	return do(func(r *hsa.Runtime) error { return copyTable(r, extension, major, size, table) }, table)
}

// copyTable copies as many of an extension's functions as fit in size bytes. The front has them, with a 0 at the end.
func copyTable(r *hsa.Runtime, extension, major uint16, size uint64, table pointer) error {
	if size == 0 {
		return errArgument
	}
	versions, _ := r.SystemSupports(abi.Extension(extension), major)
	next := C.extension_table(front.extensionTable, C.uint16_t(extension))
	if versions == 0 || next == nil {
		return abi.STATUS_ERROR
	}
	for offset := uint64(0); offset+functionBytes <= size && *next != 0; offset += functionBytes {
		*(*C.uintptr_t)(unsafe.Add(table, offset)) = *next
		next = (*C.uintptr_t)(unsafe.Add(pointer(next), functionBytes))
	}
	return nil
}
