package main

import "C"

import (
	"sync"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

//export wavetank_init
func wavetank_init() status { return statusOf(library.Init()) }

//export wavetank_shut_down
func wavetank_shut_down() status { return statusOf(library.ShutDown()) }

// statusTexts holds the C strings handed out so far, which must last for ever.
var statusTexts sync.Map

//export wavetank_status_string
func wavetank_status_string(code status, result **C.char) status {
	s := abi.Status(code)
	if result == nil || !s.Known() {
		return statusOf(errArgument)
	}
	text, ok := statusTexts.Load(s)
	if !ok {
		text, _ = statusTexts.LoadOrStore(s, C.CString(s.Error()))
	}
	*result = text.(*C.char)
	return statusOf(nil)
}

//export wavetank_system_get_info
func wavetank_system_get_info(name uint32, result pointer) status {
	return info(result, func(r *hsa.Runtime) (hsa.Value, error) { return r.SystemInfo(abi.SystemInfo(name)) })
}

//export wavetank_system_extension_supported
func wavetank_system_extension_supported(extension, major, minor uint16, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) { return r.SystemSupports(abi.Extension(extension)) })
}

//export wavetank_system_major_extension_supported
func wavetank_system_major_extension_supported(extension, major uint16, minor, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) { return r.SystemSupports(abi.Extension(extension)) }, minor)
}

//export wavetank_system_get_extension_table
func wavetank_system_get_extension_table(extension, major, minor uint16, table pointer) status {
	return do(func(r *hsa.Runtime) error { return r.ExtensionTable(abi.Extension(extension)) }, table)
}

//export wavetank_system_get_major_extension_table
func wavetank_system_get_major_extension_table(extension, major uint16, size uint64, table pointer) status {
	return do(func(r *hsa.Runtime) error { return r.ExtensionTable(abi.Extension(extension)) }, table)
}

//export wavetank_iterate_agents
func wavetank_iterate_agents(callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) { return r.Agents(), nil })
}

//export wavetank_agent_get_info
func wavetank_agent_get_info(agent handle, name uint32, result pointer) status {
	return info(result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.AgentInfo(abi.Handle(agent), abi.AgentInfo(name))
	})
}

//export wavetank_agent_extension_supported
func wavetank_agent_extension_supported(extension uint16, agent handle, major, minor uint16, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) {
		return r.AgentSupports(abi.Handle(agent), abi.Extension(extension))
	})
}

//export wavetank_agent_major_extension_supported
func wavetank_agent_major_extension_supported(extension uint16, agent handle, major uint16, minor, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) {
		return r.AgentSupports(abi.Handle(agent), abi.Extension(extension))
	}, minor)
}

//export wavetank_agent_iterate_isas
func wavetank_agent_iterate_isas(agent handle, callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) { return r.ISAs(abi.Handle(agent)) })
}

//export wavetank_isa_from_name
func wavetank_isa_from_name(name, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) { return r.ISAByName(text(name)) }, name)
}

//export wavetank_isa_get_info
func wavetank_isa_get_info(isa handle, name, convention uint32, result pointer) status {
	return info(result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.ISAInfo(abi.Handle(isa), abi.ISAInfo(name), convention)
	})
}

//export wavetank_isa_get_info_alt
func wavetank_isa_get_info_alt(isa handle, name uint32, result pointer) status {
	return wavetank_isa_get_info(isa, name, 0, result)
}

//export wavetank_isa_compatible
func wavetank_isa_compatible(code, agent handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (bool, error) { return r.ISACompatible(abi.Handle(code), abi.Handle(agent)) })
}

//export wavetank_amd_coherency_get_type
func wavetank_amd_coherency_get_type(agent handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Coherency, error) { return r.Coherency(abi.Handle(agent)) })
}

//export wavetank_amd_coherency_set_type
func wavetank_amd_coherency_set_type(agent handle, coherency uint32) status {
	return do(func(r *hsa.Runtime) error { return r.SetCoherency(abi.Handle(agent), abi.Coherency(coherency)) })
}
