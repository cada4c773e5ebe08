// The core's calls that are no part of HSA. Only the front itself makes them. Whoever includes this file
// defines what a row means:
//
//   OWN(name, n, otherwise)  is hsa_<name> in the front and wavetank_<name> in the core. It takes n arguments,
//                            and returns otherwise in a process that cannot call the core.

OWN(start, 0, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE) // does the work of hsa_init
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

#undef OWN
