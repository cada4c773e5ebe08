package main

import "C"

import (
	"cmp"

	"github.com/wavetank/wavetank/internal/hsa"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/vm"
)

//export wavetank_check_module
func wavetank_check_module(path pointer) status { return statusOf(library.CheckModule(text(path))) }

//export wavetank_code_object_reader_create_from_file
func wavetank_code_object_reader_create_from_file(file int32, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) { return r.CreateFileReader(int(file)) })
}

//export wavetank_code_object_reader_create_from_memory
func wavetank_code_object_reader_create_from_memory(object pointer, size uint64, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) { return r.CreateReader(object, size) })
}

//export wavetank_code_object_reader_destroy
func wavetank_code_object_reader_destroy(reader handle) status {
	return do(func(r *hsa.Runtime) error { return r.DestroyReader(abi.Handle(reader)) })
}

//export wavetank_executable_create
func wavetank_executable_create(profile, state uint32, options, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateExecutable(abi.Profile(profile), abi.DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, abi.ExecutableState(state))
	})
}

//export wavetank_executable_create_alt
func wavetank_executable_create_alt(profile, rounding uint32, options, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.CreateExecutable(abi.Profile(profile), abi.Rounding(rounding), abi.EXECUTABLE_STATE_UNFROZEN)
	})
}

//export wavetank_executable_destroy
func wavetank_executable_destroy(executable handle) status {
	return do(func(r *hsa.Runtime) error { return r.DestroyExecutable(abi.Handle(executable)) })
}

//export wavetank_executable_load_agent_code_object
func wavetank_executable_load_agent_code_object(
	executable, agent, reader handle, options pointer, result *handle,
) status {
	return load(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.Load(abi.Handle(executable), abi.Handle(agent), abi.Handle(reader))
	})
}

//export wavetank_executable_load_program_code_object
func wavetank_executable_load_program_code_object(executable, reader handle, options pointer, result *handle) status {
	return load(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.LoadProgram(abi.Handle(executable), abi.Handle(reader))
	})
}

// load is like get, but the program need not want the result.
func load(result *handle, f func(*hsa.Runtime) (abi.Handle, error)) status {
	return get(pointer(cmp.Or(result, new(handle))), f)
}

//export wavetank_executable_global_variable_define
func wavetank_executable_global_variable_define(executable handle, name pointer, p address) status {
	return do(func(r *hsa.Runtime) error { return r.Define(abi.Handle(executable), text(name), vm.Addr(p)) }, name)
}

//export wavetank_executable_agent_global_variable_define
func wavetank_executable_agent_global_variable_define(executable, agent handle, name pointer, p address) status {
	return do(func(r *hsa.Runtime) error {
		return r.Define(abi.Handle(executable), text(name), vm.Addr(p), abi.Handle(agent))
	}, name)
}

//export wavetank_executable_freeze
func wavetank_executable_freeze(executable handle, options pointer) status {
	return do(func(r *hsa.Runtime) error { return r.Freeze(abi.Handle(executable)) })
}

//export wavetank_executable_get_info
func wavetank_executable_get_info(executable handle, name uint32, result pointer) status {
	return info("hsa_executable_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.ExecutableInfo(abi.Handle(executable), abi.ExecutableInfo(name))
	})
}

//export wavetank_executable_validate
func wavetank_executable_validate(executable handle, result pointer) status {
	return get(result, func(r *hsa.Runtime) (uint32, error) { return 0, r.Validate(abi.Handle(executable)) })
}

//export wavetank_executable_validate_alt
func wavetank_executable_validate_alt(executable handle, options, result pointer) status {
	return wavetank_executable_validate(executable, result)
}

//export wavetank_executable_get_symbol
func wavetank_executable_get_symbol(
	executable handle, module, name pointer, agent handle, convention int32, result pointer,
) status {
	return wavetank_executable_get_symbol_by_name(executable, name, pointer(&agent), result)
}

//export wavetank_executable_get_symbol_by_name
func wavetank_executable_get_symbol_by_name(executable handle, name, agent, result pointer) status {
	return get(result, func(r *hsa.Runtime) (abi.Handle, error) {
		return r.Symbol(abi.Handle(executable), text(name), array[abi.Handle](agent, uint32(1))...)
	}, name)
}

//export wavetank_executable_iterate_symbols
func wavetank_executable_iterate_symbols(executable handle, callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) {
		return r.Symbols(abi.Handle(executable))
	}, executable)
}

//export wavetank_executable_iterate_agent_symbols
func wavetank_executable_iterate_agent_symbols(executable, agent handle, callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) {
		return r.AgentSymbols(abi.Handle(executable), abi.Handle(agent))
	}, executable, agent)
}

//export wavetank_executable_iterate_program_symbols
func wavetank_executable_iterate_program_symbols(executable handle, callback pointer, data address) status {
	return iterate(callback, data, func(r *hsa.Runtime) ([]abi.Handle, error) {
		return r.ProgramSymbols(abi.Handle(executable))
	}, executable)
}

//export wavetank_executable_symbol_get_info
func wavetank_executable_symbol_get_info(symbol handle, name uint32, result pointer) status {
	return info("hsa_executable_symbol_get_info", name, result, func(r *hsa.Runtime) (hsa.Value, error) {
		return r.SymbolInfo(abi.Handle(symbol), abi.SymbolInfo(name))
	})
}
