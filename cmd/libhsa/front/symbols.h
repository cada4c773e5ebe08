// The library's symbols, without their prefix "hsa_". Whoever includes this
// file defines what a row means:
//
//   STATUS_AS(name, core, n)  takes n arguments and returns a status. The
//                             core exports it as wavetank_<core>.
//   VALUE(name, core, n)      is alike, but returns a value or nothing, so it
//                             cannot report an error.
//   UNSUPPORTED(name)         always returns an error status.

#define STATUS(name, n) STATUS_AS(name, name, n)

// The core's atomics are sequentially consistent, so one serves every memory
// order, by its present name and by that of HSA 1.0.
#define LOAD(name, n) \
	VALUE(name##_relaxed, name, n) VALUE(name##_scacquire, name, n) VALUE(name##_acquire, name, n)
#define STORE(name, n) \
	VALUE(name##_relaxed, name, n) VALUE(name##_screlease, name, n) VALUE(name##_release, name, n)
#define UPDATE(name, n) \
	LOAD(name, n) VALUE(name##_screlease, name, n) VALUE(name##_release, name, n) \
	VALUE(name##_scacq_screl, name, n) VALUE(name##_acq_rel, name, n)

// System
// init is in hip/devices.c, since it asks who calls.
STATUS(shut_down, 0)
STATUS(status_string, 2)
STATUS(system_get_info, 2)
STATUS(system_extension_supported, 4)
STATUS(system_major_extension_supported, 4)
STATUS(system_get_extension_table, 4)
STATUS(system_get_major_extension_table, 4)
STATUS(extension_get_name, 2)
STATUS(amd_register_system_event_handler, 2)
STATUS(amd_enable_logging, 2)

// Agents
STATUS(iterate_agents, 2)
STATUS(agent_get_info, 3)
STATUS(agent_extension_supported, 5)
STATUS(agent_major_extension_supported, 5)
STATUS(agent_iterate_isas, 3)
STATUS(isa_from_name, 2)
STATUS(isa_get_info, 4)
STATUS(isa_get_info_alt, 3)
STATUS(isa_compatible, 3)
STATUS(amd_coherency_get_type, 2)
STATUS(amd_coherency_set_type, 2)
STATUS(agent_get_exception_policies, 3)
STATUS(agent_iterate_caches, 3)
STATUS(cache_get_info, 3)
STATUS(isa_get_exception_policies, 3)
STATUS(isa_get_round_method, 4)
STATUS(isa_iterate_wavefronts, 3)
STATUS(wavefront_get_info, 3)
UNSUPPORTED(amd_agent_preload)
STATUS(amd_agent_set_async_scratch_limit, 2)

// Memory
STATUS(agent_iterate_regions, 3)
STATUS(region_get_info, 3)
STATUS(memory_allocate, 3)
STATUS_AS(memory_free, amd_memory_pool_free, 1)
STATUS(memory_assign_agent, 3)
STATUS(memory_register, 2)
STATUS(memory_deregister, 2)
STATUS(amd_agent_iterate_memory_pools, 3)
STATUS(amd_memory_pool_get_info, 3)
STATUS(amd_agent_memory_pool_get_info, 4)
STATUS(amd_memory_pool_allocate, 4)
STATUS(amd_memory_pool_free, 1)
STATUS(amd_agents_allow_access, 4)
STATUS(amd_memory_lock, 5)
STATUS(amd_memory_lock_to_pool, 7)
STATUS(amd_memory_unlock, 1)
STATUS(amd_pointer_info, 5)
STATUS(amd_pointer_info_set_userdata, 2)
STATUS(amd_register_deallocation_callback, 3)
STATUS(amd_deregister_deallocation_callback, 2)
STATUS(amd_memory_pool_can_migrate, 3)
UNSUPPORTED(amd_memory_migrate)

// Virtual memory management
STATUS(amd_vmem_address_reserve, 4)
STATUS(amd_vmem_address_reserve_align, 5)
STATUS(amd_vmem_address_free, 2)
STATUS(amd_vmem_handle_create, 5)
STATUS(amd_vmem_handle_release, 1)
STATUS(amd_vmem_retain_alloc_handle, 2)
STATUS(amd_vmem_get_alloc_properties_from_handle, 3)
STATUS(amd_vmem_map, 5)
STATUS(amd_vmem_unmap, 2)
STATUS(amd_vmem_set_access, 4)
STATUS(amd_vmem_get_access, 3)

// Copies
STATUS(memory_copy, 3)
STATUS(amd_memory_fill, 3)
STATUS(amd_memory_async_copy, 8)
STATUS(amd_memory_async_copy_on_engine, 10)
STATUS(amd_memory_async_copy_rect, 10)
STATUS(amd_memory_copy_engine_status, 3)
STATUS(amd_memory_get_preferred_copy_engine, 3)
UNSUPPORTED(amd_memory_async_batch_copy)
UNSUPPORTED(amd_sdma_queue_create)
UNSUPPORTED(amd_sdma_queue_destroy)
UNSUPPORTED(amd_sdma_queue_get_info)
UNSUPPORTED(amd_sdma_queue_ring_doorbell)

// Signals
// signal_create is in hip/doorbell.c, since it asks who calls.
STATUS(signal_destroy, 1)
LOAD(signal_load, 1)
LOAD(signal_wait, 5)
STORE(signal_store, 2)
VALUE(signal_silent_store_relaxed, signal_store, 2)
VALUE(signal_silent_store_screlease, signal_store, 2)
UPDATE(signal_exchange, 2)
UPDATE(signal_cas, 3)
UPDATE(signal_add, 2)
UPDATE(signal_subtract, 2)
UPDATE(signal_and, 2)
UPDATE(signal_or, 2)
UPDATE(signal_xor, 2)
STATUS(signal_group_create, 5)
STATUS(signal_group_destroy, 1)
STATUS_AS(signal_group_wait_any_relaxed, signal_group_wait_any, 6)
STATUS_AS(signal_group_wait_any_scacquire, signal_group_wait_any, 6)
STATUS(amd_signal_create, 5)
STATUS(amd_signal_value_pointer, 2)
STATUS(amd_signal_async_handler, 5)
STATUS(amd_async_function, 2)
VALUE(amd_signal_wait_any, amd_signal_wait_any, 7)
VALUE(amd_signal_wait_all, amd_signal_wait_all, 7)
UNSUPPORTED(amd_signal_get_event_id)

// Queues
STATUS(queue_create, 8)
STATUS(queue_destroy, 1)
STATUS(queue_inactivate, 1)
LOAD(queue_load_read_index, 1)
LOAD(queue_load_write_index, 1)
STORE(queue_store_read_index, 2)
STORE(queue_store_write_index, 2)
UPDATE(queue_add_write_index, 2)
UPDATE(queue_cas_write_index, 3)
STATUS(amd_queue_cu_set_mask, 3)
STATUS(amd_queue_set_priority, 2)
STATUS(amd_queue_cu_get_mask, 3)
STATUS(amd_queue_get_info, 3)
UNSUPPORTED(amd_counted_queue_acquire)
UNSUPPORTED(amd_counted_queue_release)
UNSUPPORTED(soft_queue_create)

// Profiling
STATUS(amd_profiling_set_profiler_enabled, 2)
STATUS(amd_profiling_async_copy_enable, 1)
STATUS(amd_profiling_get_dispatch_time, 3)
STATUS(amd_profiling_get_async_copy_time, 2)
STATUS(amd_profiling_convert_tick_to_system_domain, 3)
UNSUPPORTED(amd_spm_acquire)
UNSUPPORTED(amd_spm_release)
UNSUPPORTED(amd_spm_set_dest_buffer)
UNSUPPORTED(ven_amd_pcs_create)
UNSUPPORTED(ven_amd_pcs_create_from_id)
UNSUPPORTED(ven_amd_pcs_destroy)
UNSUPPORTED(ven_amd_pcs_flush)
UNSUPPORTED(ven_amd_pcs_iterate_configuration)
UNSUPPORTED(ven_amd_pcs_start)
UNSUPPORTED(ven_amd_pcs_stop)

// Code
STATUS(code_object_reader_create_from_file, 2)
STATUS(code_object_reader_create_from_memory, 3)
STATUS(code_object_reader_destroy, 1)
STATUS(executable_create, 4)
STATUS(executable_create_alt, 4)
STATUS(executable_destroy, 1)
STATUS(executable_load_agent_code_object, 5)
STATUS(executable_global_variable_define, 3)
STATUS(executable_agent_global_variable_define, 4)
STATUS_AS(executable_readonly_variable_define, executable_agent_global_variable_define, 4)
STATUS(executable_freeze, 2)
STATUS(executable_get_info, 3)
STATUS(executable_validate, 2)
STATUS(executable_validate_alt, 3)
STATUS(executable_get_symbol, 6)
STATUS(executable_get_symbol_by_name, 4)
STATUS(executable_iterate_symbols, 3)
STATUS(executable_iterate_agent_symbols, 4)
STATUS(executable_symbol_get_info, 3)
STATUS(executable_iterate_program_symbols, 3)
UNSUPPORTED(executable_load_program_code_object)

// The code object calls of HSA 1.0
UNSUPPORTED(code_object_deserialize)
UNSUPPORTED(code_object_destroy)
UNSUPPORTED(code_object_get_info)
UNSUPPORTED(code_object_get_symbol)
UNSUPPORTED(code_object_get_symbol_from_name)
UNSUPPORTED(code_object_iterate_symbols)
UNSUPPORTED(code_object_serialize)
UNSUPPORTED(code_symbol_get_info)
UNSUPPORTED(executable_load_code_object)

// The finalizer of HSAIL
UNSUPPORTED(ext_program_add_module)
UNSUPPORTED(ext_program_create)
UNSUPPORTED(ext_program_destroy)
UNSUPPORTED(ext_program_finalize)
UNSUPPORTED(ext_program_get_info)
UNSUPPORTED(ext_program_iterate_modules)

// Images
UNSUPPORTED(amd_image_create)
UNSUPPORTED(amd_image_get_info_max_dim)
UNSUPPORTED(ext_image_clear)
UNSUPPORTED(ext_image_copy)
UNSUPPORTED(ext_image_create)
UNSUPPORTED(ext_image_create_v2)
UNSUPPORTED(ext_image_create_with_layout)
UNSUPPORTED(ext_image_data_get_info)
UNSUPPORTED(ext_image_data_get_info_v2)
UNSUPPORTED(ext_image_data_get_info_with_layout)
UNSUPPORTED(ext_image_destroy)
UNSUPPORTED(ext_image_destroy_v2)
UNSUPPORTED(ext_image_export)
UNSUPPORTED(ext_image_get_capability)
UNSUPPORTED(ext_image_get_capability_with_layout)
UNSUPPORTED(ext_image_import)
UNSUPPORTED(ext_image_mipmap_array_get_level)
UNSUPPORTED(ext_sampler_create)
UNSUPPORTED(ext_sampler_create_v2)
UNSUPPORTED(ext_sampler_destroy)

// Memory shared with other processes and drivers
UNSUPPORTED(amd_ais_file_read)
UNSUPPORTED(amd_ais_file_write)
UNSUPPORTED(amd_interop_map_buffer)
UNSUPPORTED(amd_interop_unmap_buffer)
UNSUPPORTED(amd_ipc_memory_attach)
UNSUPPORTED(amd_ipc_memory_create)
UNSUPPORTED(amd_ipc_memory_detach)
UNSUPPORTED(amd_ipc_signal_attach)
UNSUPPORTED(amd_ipc_signal_create)
UNSUPPORTED(amd_portable_close_dmabuf)
UNSUPPORTED(amd_portable_export_dmabuf)
UNSUPPORTED(amd_portable_export_dmabuf_v2)
UNSUPPORTED(amd_vmem_export_shareable_handle)
UNSUPPORTED(amd_vmem_import_shareable_handle)

// Shared virtual memory
UNSUPPORTED(amd_svm_attributes_get)
UNSUPPORTED(amd_svm_attributes_set)
UNSUPPORTED(amd_svm_discard_batch_async)
UNSUPPORTED(amd_svm_prefetch_async)

#undef LOAD
#undef STORE
#undef UPDATE
#undef STATUS
#undef STATUS_AS
#undef VALUE
#undef UNSUPPORTED
