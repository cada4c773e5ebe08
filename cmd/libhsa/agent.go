package main

import "C"

import (
	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
)

//export wavetank_iterate_agents
func wavetank_iterate_agents(callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) { return r.Agents(), nil })
}

//export wavetank_agent_get_info
func wavetank_agent_get_info(agent handle, name uint32, result pointer) status {
	return info("hsa_agent_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.AgentInfo(abi.Handle(agent), abi.AgentInfo(name))
	})
}

// The flags only say which work to leave out.
//
//export wavetank_amd_agent_preload
func wavetank_amd_agent_preload(agent handle, flags uint64) status {
	return do(func(r *hsa.Runtime) error { return r.Preload(abi.Handle(agent)) })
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
	return info("hsa_isa_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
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

//export wavetank_agent_iterate_caches
func wavetank_agent_iterate_caches(agent handle, callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) {
		return r.Caches(abi.Handle(agent))
	})
}

//export wavetank_cache_get_info
func wavetank_cache_get_info(cache handle, name uint32, result pointer) status {
	return info("hsa_cache_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.CacheInfo(abi.Handle(cache), abi.CacheInfo(name))
	})
}

//export wavetank_isa_iterate_wavefronts
func wavetank_isa_iterate_wavefronts(isa handle, callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) {
		return r.Wavefronts(abi.Handle(isa))
	})
}

//export wavetank_wavefront_get_info
func wavetank_wavefront_get_info(wavefront handle, name uint32, result pointer) status {
	return info("hsa_wavefront_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.WavefrontInfo(abi.Handle(wavefront), abi.WavefrontInfo(name))
	})
}

//export wavetank_agent_get_exception_policies
func wavetank_agent_get_exception_policies(agent handle, profile uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (uint16, error) {
		return r.AgentExceptionPolicies(abi.Handle(agent), abi.Profile(profile))
	})
}

//export wavetank_isa_get_exception_policies
func wavetank_isa_get_exception_policies(isa handle, profile uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (uint16, error) {
		return r.ISAExceptionPolicies(abi.Handle(isa), abi.Profile(profile))
	})
}

//export wavetank_isa_get_round_method
func wavetank_isa_get_round_method(isa handle, floatType, flush uint32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.RoundMethod, error) {
		return r.RoundMethod(abi.Handle(isa), abi.FloatType(floatType), abi.FlushMode(flush))
	})
}

//export wavetank_amd_profiling_convert_tick_to_system_domain
func wavetank_amd_profiling_convert_tick_to_system_domain(agent handle, tick uint64, result pointer) status {
	return get(result, func(r *hsa.Runtime) (uint64, error) {
		return r.SystemTick(abi.Handle(agent), tick)
	})
}

//export wavetank_amd_agent_set_async_scratch_limit
func wavetank_amd_agent_set_async_scratch_limit(agent handle, limit uint64) status {
	return do(func(r *hsa.Runtime) error { return r.SetScratchLimit(abi.Handle(agent), limit) })
}
