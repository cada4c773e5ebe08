package hsa

import "github.com/wavetank/wavetank/internal/hsa/abi"

// extensionMajor is the major version of every extension.
const extensionMajor = 1

type extension struct {
	name string
	// functions has the length of the table in each minor version, from 0. It is empty if the extension is unsupported.
	functions []int
}

var extensions = map[abi.Extension]extension{
	abi.EXTENSION_FINALIZER:            {name: "HSA_EXTENSION_FINALIZER"},
	abi.EXTENSION_IMAGES:               {name: "HSA_EXTENSION_IMAGES", functions: []int{10}},
	abi.EXTENSION_PERFORMANCE_COUNTERS: {name: "HSA_EXTENSION_PERFORMANCE_COUNTERS"},
	abi.EXTENSION_PROFILING_EVENTS:     {name: "HSA_EXTENSION_PROFILING_EVENTS"},
	abi.EXTENSION_AMD_PROFILER:         {name: "HSA_EXTENSION_AMD_PROFILER", functions: []int{0}},
	abi.EXTENSION_AMD_LOADER:           {name: "HSA_EXTENSION_AMD_LOADER", functions: []int{3, 5, 6, 7}},
	abi.EXTENSION_AMD_AQLPROFILE:       {name: "HSA_EXTENSION_AMD_AQLPROFILE"},
	abi.EXTENSION_AMD_PC_SAMPLING:      {name: "HSA_EXTENSION_AMD_PC_SAMPLING"},
}

// supportedExtensions has a bit for each extension of the system, and of a GPU.
var supportedExtensions = func() Value {
	var mask [128]byte
	for id, e := range extensions {
		if len(e.functions) > 0 {
			mask[id/8] |= 1 << (id % 8)
		}
	}
	return valueOf(mask)
}()

// ExtensionName names an extension, supported or not.
func (r *Runtime) ExtensionName(id abi.Extension) (string, error) {
	if e, ok := extensions[id]; ok {
		return e.name, nil
	}
	return "", abi.STATUS_ERROR_INVALID_ARGUMENT
}

// MinorVersions is how many minor versions of an extension work. They count from 0.
type MinorVersions uint16

// SystemSupports returns the minor versions that work, of one major version of an extension.
func (r *Runtime) SystemSupports(id abi.Extension, major uint16) (MinorVersions, error) {
	_, err := r.ExtensionName(id)
	if err != nil || major != extensionMajor {
		return 0, err
	}
	return MinorVersions(len(extensions[id].functions)), nil
}

// AgentSupports is like [Runtime.SystemSupports], for an agent. The CPU has no extensions.
func (r *Runtime) AgentSupports(agent abi.Handle, id abi.Extension, major uint16) (MinorVersions, error) {
	if err := r.agents.check(agent); err != nil {
		return 0, err
	}
	if agent == r.cpu.handle {
		return 0, errorOf(r.ExtensionName(id))
	}
	return r.SystemSupports(id, major)
}

// ExtensionFunctions returns the length of an extension's table in one version. That must have a table.
func (r *Runtime) ExtensionFunctions(id abi.Extension, major, minor uint16) (int, error) {
	versions, _ := r.SystemSupports(id, major)
	if minor >= uint16(versions) || extensions[id].functions[minor] == 0 {
		return 0, abi.STATUS_ERROR_INVALID_ARGUMENT
	}
	return extensions[id].functions[minor], nil
}

// Preload asks a GPU to do now what ROCr would put off until its first copy or timestamp. Here there is no such work.
func (r *Runtime) Preload(agent abi.Handle) error { return errorOf(r.gpuOf(agent)) }
