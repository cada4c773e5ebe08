// The core's calls that the library does not export. The front makes them, or hands them out in a table.
// Whoever includes this file defines what a row means:
//
//   OWN(name, n, otherwise)  is hsa_<name> in the front and wavetank_<name> in the core. It takes n arguments,
//                            and returns otherwise in a process that cannot call the core.

OWN(start, 0, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE) // does the work of hsa_init
OWN(stop, 0, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE)  // and of hsa_shut_down
OWN(unsupported, 1, HSA_STATUS_ERROR)                 // (the call's name)

// For hip/devices.c
OWN(gpu_is_unused, 0, false)
OWN(hip_has_no_device, 0, HSA_STATUS_SUCCESS)

// For hip/doorbell.c
OWN(hip5_signal_create, 2, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE) // (value, result)

// For hip/module.c
OWN(check_module, 1, HSA_STATUS_SUCCESS) // (path)

// For hip/memory.c and hip/pools.c
OWN(claim, 1, HSA_STATUS_SUCCESS)           // (memory)
OWN(block_size, 1, 0)                       // (memory)
OWN(block_allocated, 2, HSA_STATUS_SUCCESS) // (memory, size)
OWN(block_freed, 1, false)                  // (memory), and returns whether that is a pool's
OWN(block_expired, 1, HSA_STATUS_SUCCESS)   // (memory)

// For tools/table.c and tools/extensions.c. AMD's headers declare these.
#define IN_TABLE(name, n) OWN(name, n, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE)
IN_TABLE(amd_queue_intercept_create, 8)
IN_TABLE(amd_queue_intercept_register, 3)
IN_TABLE(amd_runtime_queue_create_register, 2)
IN_TABLE(ven_amd_loader_query_host_address, 2)
IN_TABLE(ven_amd_loader_query_segment_descriptors, 2)
IN_TABLE(ven_amd_loader_query_executable, 2)
IN_TABLE(ven_amd_loader_executable_iterate_loaded_code_objects, 3)
IN_TABLE(ven_amd_loader_loaded_code_object_get_info, 3)
IN_TABLE(ven_amd_loader_code_object_reader_create_from_file_with_offset_size, 4)
IN_TABLE(ven_amd_loader_iterate_executables, 2)

#undef IN_TABLE
#undef OWN
