package hsa

import "github.com/wavetank/wavetank/internal/hsa/abi"

var extensionNames = map[abi.Extension]string{
	abi.EXTENSION_FINALIZER:            "HSA_EXTENSION_FINALIZER",
	abi.EXTENSION_IMAGES:               "HSA_EXTENSION_IMAGES",
	abi.EXTENSION_PERFORMANCE_COUNTERS: "HSA_EXTENSION_PERFORMANCE_COUNTERS",
	abi.EXTENSION_PROFILING_EVENTS:     "HSA_EXTENSION_PROFILING_EVENTS",
	abi.EXTENSION_AMD_PROFILER:         "HSA_EXTENSION_AMD_PROFILER",
	abi.EXTENSION_AMD_LOADER:           "HSA_EXTENSION_AMD_LOADER",
	abi.EXTENSION_AMD_AQLPROFILE:       "HSA_EXTENSION_AMD_AQLPROFILE",
	abi.EXTENSION_AMD_PC_SAMPLING:      "HSA_EXTENSION_AMD_PC_SAMPLING",
}

// ExtensionName names an extension, supported or not.
func (r *Runtime) ExtensionName(e abi.Extension) (string, error) {
	if name, ok := extensionNames[e]; ok {
		return name, nil
	}
	return "", abi.STATUS_ERROR_INVALID_ARGUMENT
}

// SystemSupports reports whether the calls of an extension work. Those of none do.
func (r *Runtime) SystemSupports(e abi.Extension) (bool, error) {
	return false, errorOf(r.ExtensionName(e))
}

// AgentSupports is like [Runtime.SystemSupports], for an agent.
func (r *Runtime) AgentSupports(agent abi.Handle, e abi.Extension) (bool, error) {
	if err := r.agents.check(agent); err != nil {
		return false, err
	}
	return r.SystemSupports(e)
}

// ExtensionTable fails, as it must for an extension that the system lacks.
func (r *Runtime) ExtensionTable(e abi.Extension) error {
	if _, err := r.SystemSupports(e); err != nil {
		return err
	}
	return abi.STATUS_ERROR
}
