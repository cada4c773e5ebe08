package hsa

import (
	"maps"
	"slices"

	"github.com/wavetank/wavetank/internal/gpu"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

// codeObject is a loaded copy of a code object, which AMD's loader extension describes to tools. It is immutable.
type codeObject struct {
	*gpu.Code
	handle, executable abi.Handle
	agent              abi.Handle // none for a program code object, which all agents share
	storage            storage
}

// span returns the addresses from the start of the first segment to the end of the last.
func (c *codeObject) span() (base vm.Addr, size uint64) {
	segments := c.Object.Segments
	first, last := segments[0], segments[len(segments)-1]
	return c.Base + vm.Addr(first.Offset), last.Offset + last.Size - first.Offset
}

// Executables lists them all, the oldest first.
func (r *Runtime) Executables() []abi.Handle {
	return slices.Sorted(maps.Keys(maps.Collect(r.executables.all())))
}

// CodeObjects lists those of an executable, in the order of their loading.
func (r *Runtime) CodeObjects(h abi.Handle) (handles []abi.Handle, err error) {
	err = r.inspect(h, func(e *executable) error {
		for _, c := range e.code {
			handles = append(handles, c.handle)
		}
		return nil
	})
	return handles, err
}

// CodeObjectInfo returns an attribute of a loaded code object. As in ROCr, its storage is always memory.
func (r *Runtime) CodeObjectInfo(h abi.Handle, name abi.CodeObjectInfo) (Value, error) {
	c, err := r.codeObjects.get(h)
	if err != nil {
		return nil, err
	}
	base, size := c.span()
	switch name {
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_EXECUTABLE:
		return valueOf(c.executable), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_KIND:
		if c.agent == 0 {
			return valueOf(abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_KIND_PROGRAM), nil
		}
		return valueOf(abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_KIND_AGENT), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_AGENT:
		if c.agent == 0 {
			return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
		}
		return valueOf(c.agent), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_TYPE:
		return valueOf(abi.VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_BASE:
		return valueOf(c.storage.addr), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_MEMORY_SIZE:
		return u64(c.storage.size), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_CODE_OBJECT_STORAGE_FILE:
		return nil, abi.STATUS_ERROR_INVALID_ARGUMENT
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA:
		return valueOf(c.Base), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_BASE:
		return valueOf(base), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_SIZE:
		return u64(size), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI_LENGTH:
		return u32(len(c.storage.uri())), nil
	case abi.VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_URI:
		return Value(c.storage.uri()), nil
	}
	return nil, ErrUnknownAttribute
}

// ExecutableAt finds the executable whose code or variables hold an address.
func (r *Runtime) ExecutableAt(addr vm.Addr) (abi.Handle, error) {
	for _, c := range r.codeObjects.all() {
		if base, size := c.span(); uint64(addr-base) < size {
			return c.executable, nil
		}
	}
	return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
}

// HostAddress returns where the host can read an address of an executable, which is that same address.
func (r *Runtime) HostAddress(addr vm.Addr) (vm.Addr, error) {
	return addr, errorOf(r.ExecutableAt(addr))
}

// Segments describes each loaded code object as one segment, the oldest first.
func (r *Runtime) Segments() (all []abi.SegmentDescriptor) {
	objects := maps.Collect(r.codeObjects.all())
	for _, h := range slices.Sorted(maps.Keys(objects)) {
		c := objects[h]
		base, size := c.span()
		all = append(all, abi.SegmentDescriptor{
			Agent: c.agent, Executable: c.executable, SegmentBase: uint64(base), SegmentSize: size,
			CodeObjectStorageType: abi.VEN_AMD_LOADER_CODE_OBJECT_STORAGE_TYPE_MEMORY,
			CodeObjectStorageBase: uint64(c.storage.addr), CodeObjectStorageSize: c.storage.size,
			CodeObjectStorageOffset: c.Object.Segments[0].FileOffset,
		})
	}
	return all
}
