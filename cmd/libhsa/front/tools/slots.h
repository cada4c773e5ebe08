// The functions of the API table, in the order that AMD's hsa_api_trace.h gives them in ROCm 7.2. That order is part
// of the ABI, so a row can only be added at the end of its table. Whoever uses a list defines what a row means:
//
//   CALL(name)            is the slot of hsa_<name>, which table.c exports. It starts as direct_<name>.
//   SLOT(name, function)  is a slot that starts as function, and for which table.c exports nothing.

#pragma once

// CoreApiTable
#define CORE_SLOTS \
	CALL(init) CALL(shut_down) CALL(system_get_info) CALL(system_extension_supported) \
	CALL(system_get_extension_table) CALL(iterate_agents) CALL(agent_get_info) CALL(queue_create) \
	CALL(soft_queue_create) CALL(queue_destroy) CALL(queue_inactivate) CALL(queue_load_read_index_scacquire) \
	CALL(queue_load_read_index_relaxed) CALL(queue_load_write_index_scacquire) \
	CALL(queue_load_write_index_relaxed) CALL(queue_store_write_index_relaxed) \
	CALL(queue_store_write_index_screlease) CALL(queue_cas_write_index_scacq_screl) \
	CALL(queue_cas_write_index_scacquire) CALL(queue_cas_write_index_relaxed) \
	CALL(queue_cas_write_index_screlease) CALL(queue_add_write_index_scacq_screl) \
	CALL(queue_add_write_index_scacquire) CALL(queue_add_write_index_relaxed) \
	CALL(queue_add_write_index_screlease) CALL(queue_store_read_index_relaxed) \
	CALL(queue_store_read_index_screlease) CALL(agent_iterate_regions) CALL(region_get_info) \
	CALL(agent_get_exception_policies) CALL(agent_extension_supported) CALL(memory_register) \
	CALL(memory_deregister) CALL(memory_allocate) CALL(memory_free) CALL(memory_copy) CALL(memory_assign_agent) \
	SLOT(signal_create, direct_signal_create) CALL(signal_destroy) CALL(signal_load_relaxed) \
	CALL(signal_load_scacquire) CALL(signal_store_relaxed) CALL(signal_store_screlease) \
	CALL(signal_wait_relaxed) CALL(signal_wait_scacquire) CALL(signal_and_relaxed) CALL(signal_and_scacquire) \
	CALL(signal_and_screlease) CALL(signal_and_scacq_screl) CALL(signal_or_relaxed) CALL(signal_or_scacquire) \
	CALL(signal_or_screlease) CALL(signal_or_scacq_screl) CALL(signal_xor_relaxed) CALL(signal_xor_scacquire) \
	CALL(signal_xor_screlease) CALL(signal_xor_scacq_screl) CALL(signal_exchange_relaxed) \
	CALL(signal_exchange_scacquire) CALL(signal_exchange_screlease) CALL(signal_exchange_scacq_screl) \
	CALL(signal_add_relaxed) CALL(signal_add_scacquire) CALL(signal_add_screlease) CALL(signal_add_scacq_screl) \
	CALL(signal_subtract_relaxed) CALL(signal_subtract_scacquire) CALL(signal_subtract_screlease) \
	CALL(signal_subtract_scacq_screl) CALL(signal_cas_relaxed) CALL(signal_cas_scacquire) \
	CALL(signal_cas_screlease) CALL(signal_cas_scacq_screl) CALL(isa_from_name) CALL(isa_get_info) \
	CALL(isa_compatible) CALL(code_object_serialize) CALL(code_object_deserialize) CALL(code_object_destroy) \
	CALL(code_object_get_info) CALL(code_object_get_symbol) CALL(code_symbol_get_info) \
	CALL(code_object_iterate_symbols) CALL(executable_create) CALL(executable_destroy) \
	CALL(executable_load_code_object) CALL(executable_freeze) CALL(executable_get_info) \
	CALL(executable_global_variable_define) CALL(executable_agent_global_variable_define) \
	CALL(executable_readonly_variable_define) CALL(executable_validate) CALL(executable_get_symbol) \
	CALL(executable_symbol_get_info) CALL(executable_iterate_symbols) CALL(status_string) \
	CALL(extension_get_name) CALL(system_major_extension_supported) CALL(system_get_major_extension_table) \
	CALL(agent_major_extension_supported) CALL(cache_get_info) CALL(agent_iterate_caches) \
	CALL(signal_silent_store_relaxed) CALL(signal_silent_store_screlease) CALL(signal_group_create) \
	CALL(signal_group_destroy) CALL(signal_group_wait_any_scacquire) CALL(signal_group_wait_any_relaxed) \
	CALL(agent_iterate_isas) CALL(isa_get_info_alt) CALL(isa_get_exception_policies) CALL(isa_get_round_method) \
	CALL(wavefront_get_info) CALL(isa_iterate_wavefronts) CALL(code_object_get_symbol_from_name) \
	CALL(code_object_reader_create_from_file) CALL(code_object_reader_create_from_memory) \
	CALL(code_object_reader_destroy) CALL(executable_create_alt) CALL(executable_load_program_code_object) \
	CALL(executable_load_agent_code_object) CALL(executable_validate_alt) CALL(executable_get_symbol_by_name) \
	CALL(executable_iterate_agent_symbols) CALL(executable_iterate_program_symbols)

// AmdExtTable
#define AMD_SLOTS \
	CALL(amd_coherency_get_type) CALL(amd_coherency_set_type) CALL(amd_profiling_set_profiler_enabled) \
	CALL(amd_profiling_async_copy_enable) CALL(amd_profiling_get_dispatch_time) \
	CALL(amd_profiling_get_async_copy_time) CALL(amd_profiling_convert_tick_to_system_domain) \
	CALL(amd_signal_async_handler) CALL(amd_async_function) CALL(amd_signal_wait_any) \
	CALL(amd_queue_cu_set_mask) CALL(amd_memory_pool_get_info) CALL(amd_agent_iterate_memory_pools) \
	CALL(amd_memory_pool_allocate) CALL(amd_memory_pool_free) CALL(amd_memory_async_copy) \
	CALL(amd_memory_async_copy_on_engine) CALL(amd_memory_copy_engine_status) \
	CALL(amd_agent_memory_pool_get_info) CALL(amd_agents_allow_access) CALL(amd_memory_pool_can_migrate) \
	CALL(amd_memory_migrate) CALL(amd_memory_lock) CALL(amd_memory_unlock) CALL(amd_memory_fill) \
	CALL(amd_interop_map_buffer) CALL(amd_interop_unmap_buffer) CALL(amd_image_create) CALL(amd_pointer_info) \
	CALL(amd_pointer_info_set_userdata) CALL(amd_ipc_memory_create) CALL(amd_ipc_memory_attach) \
	CALL(amd_ipc_memory_detach) CALL(amd_signal_create) CALL(amd_ipc_signal_create) CALL(amd_ipc_signal_attach) \
	CALL(amd_register_system_event_handler) SLOT(amd_queue_intercept_create, hsa_amd_queue_intercept_create) \
	SLOT(amd_queue_intercept_register, hsa_amd_queue_intercept_register) CALL(amd_queue_set_priority) \
	CALL(amd_memory_async_copy_rect) \
	SLOT(amd_runtime_queue_create_register, hsa_amd_runtime_queue_create_register) CALL(amd_memory_lock_to_pool) \
	CALL(amd_register_deallocation_callback) CALL(amd_deregister_deallocation_callback) \
	CALL(amd_signal_value_pointer) CALL(amd_svm_attributes_set) CALL(amd_svm_attributes_get) \
	CALL(amd_svm_prefetch_async) CALL(amd_spm_acquire) CALL(amd_spm_release) CALL(amd_spm_set_dest_buffer) \
	CALL(amd_queue_cu_get_mask) CALL(amd_portable_export_dmabuf) CALL(amd_portable_close_dmabuf) \
	CALL(amd_vmem_address_reserve) CALL(amd_vmem_address_free) CALL(amd_vmem_handle_create) \
	CALL(amd_vmem_handle_release) CALL(amd_vmem_map) CALL(amd_vmem_unmap) CALL(amd_vmem_set_access) \
	CALL(amd_vmem_get_access) CALL(amd_vmem_export_shareable_handle) CALL(amd_vmem_import_shareable_handle) \
	CALL(amd_vmem_retain_alloc_handle) CALL(amd_vmem_get_alloc_properties_from_handle) \
	CALL(amd_agent_set_async_scratch_limit) CALL(amd_queue_get_info) CALL(amd_vmem_address_reserve_align) \
	CALL(amd_enable_logging) CALL(amd_signal_wait_all) CALL(amd_memory_get_preferred_copy_engine) \
	CALL(amd_portable_export_dmabuf_v2) CALL(amd_ais_file_write) CALL(amd_ais_file_read)

// FinalizerExtTable
#define FINALIZER_SLOTS \
	CALL(ext_program_create) CALL(ext_program_destroy) CALL(ext_program_add_module) \
	CALL(ext_program_iterate_modules) CALL(ext_program_get_info) CALL(ext_program_finalize)

// ImageExtTable
#define IMAGE_SLOTS \
	CALL(ext_image_get_capability) CALL(ext_image_data_get_info) CALL(ext_image_create) CALL(ext_image_import) \
	CALL(ext_image_export) CALL(ext_image_copy) CALL(ext_image_clear) CALL(ext_image_destroy) \
	CALL(ext_sampler_create) CALL(ext_sampler_destroy) CALL(ext_image_get_capability_with_layout) \
	CALL(ext_image_data_get_info_with_layout) CALL(ext_image_create_with_layout) CALL(ext_sampler_create_v2)

// PcSamplingExtTable
#define PC_SAMPLING_SLOTS \
	CALL(ven_amd_pcs_iterate_configuration) CALL(ven_amd_pcs_create) CALL(ven_amd_pcs_create_from_id) \
	CALL(ven_amd_pcs_destroy) CALL(ven_amd_pcs_start) CALL(ven_amd_pcs_stop) CALL(ven_amd_pcs_flush)
