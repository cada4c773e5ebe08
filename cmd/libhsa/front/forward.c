// Defines the HSA calls, and the core's own. Each forwards its arguments to the core.

#define _GNU_SOURCE
#include <execinfo.h>
#include <link.h>
#include <string.h>
#include <xmmintrin.h>

#include "core.h"

// Debuggers look here for a list of the loaded code objects. It stays empty.
struct r_debug _amdgpu_r_debug;

// Under the checks, a thread that allocates or frees leaves its return addresses here for the core.
enum { MAX_CALLERS = 64 };
static __thread void *callers[MAX_CALLERS + 1];

void **get_callers(void) { return callers; }

// The compiler works this out for each call.
static inline bool allocates_or_frees(const char *call) {
	return strcmp(call, "memory_allocate") == 0 || strcmp(call, "amd_memory_pool_allocate") == 0 ||
	       strcmp(call, "memory_free") == 0 || strcmp(call, "amd_memory_pool_free") == 0 ||
	       strcmp(call, "block_allocated") == 0 || strcmp(call, "block_freed") == 0 ||
	       strcmp(call, "amd_vmem_unmap") == 0;
}

#define FORWARD(name, n, otherwise)                                       \
	word hsa_##name(LIST##n(word)) {                                  \
		unsigned mxcsr = _mm_getcsr();                            \
		bool unusual = (mxcsr & ~MXCSR_FLAGS) != MXCSR_DEFAULT;   \
		if (unusual)                                              \
			_mm_setcsr(MXCSR_DEFAULT);                        \
		if (allocates_or_frees(#name) && checking) {              \
			int count = backtrace(callers, MAX_CALLERS);      \
			callers[count] = NULL;                            \
		}                                                         \
		bool ready = ensure_core();                               \
		word result = ready ? core.name(LIST##n()) : (otherwise); \
		if (unusual)                                              \
			_mm_setcsr(mxcsr);                                \
		return result;                                            \
	}

#define OWN FORWARD
#include "own_calls.h"

#define STATUS_AS(name, export, n) FORWARD(name, n, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE)
#define VALUE(name, export, n) FORWARD(name, n, give_up())
#define UNSUPPORTED(name) \
	word hsa_##name(void) { return hsa_unsupported((word) "hsa_" #name); }
#include "symbols.h"
