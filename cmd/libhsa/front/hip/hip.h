// What the front does for HIP alone. It is preloaded, so the program's calls of the HIP functions that these files
// define come here first. Each passes the call on to HIP, and tells the core what HSA would never hear of.
//
//   library.c   finds HIP's own functions
//   devices.c   notices that HIP has rejected the GPU
//   doorbell.c  recognises the signal that HIP 5.2 uses for host calls
//   module.c    checks a file before HIP loads it
//   memory.c    tells the checks what the program allocates and frees
//   pools.c     keeps HIP's pools from reusing a freed block under the checks
//
// Each HIP function here needs a line in exports.map, under the version that HIP gives it.

#pragma once

#include "../front.h"

enum {
	HIP_SUCCESS = 0,
	HIP_ERROR_OUT_OF_MEMORY = 2,
	HIP_ERROR_NOT_INITIALIZED = 3,
	HIP_ERROR_NO_DEVICE = 100,
	HIP_ERROR_INVALID_IMAGE = 200,
	HIP_ERROR_NO_BINARY_FOR_GPU = 209,
};

// CALL_HIP calls HIP's own function. Nothing converts the arguments, so each must have its parameter's width.
#define CALL_HIP(name, ...)                                                   \
	({                                                                    \
		int (*function)() = hip_function(#name);                      \
		function ? function(__VA_ARGS__) : HIP_ERROR_NOT_INITIALIZED; \
	})

#pragma GCC visibility push(hidden)

// library.c
void *hip_function(const char *name);

// devices.c
int watched(int status);

// memory.c
int allocated(int status, const word *memory, word size);

// pools.c
int free_spares_of(word block, word stream);

#pragma GCC visibility pop
