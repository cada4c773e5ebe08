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
	       strcmp(call, "amd_vmem_address_reserve") == 0 || strcmp(call, "amd_vmem_address_reserve_align") == 0 ||
	       strcmp(call, "amd_vmem_unmap") == 0 || strcmp(call, "amd_vmem_address_free") == 0 ||
	       strcmp(call, "amd_ipc_memory_attach") == 0 || strcmp(call, "amd_ipc_memory_detach") == 0 ||
	       strcmp(call, "amd_interop_map_buffer") == 0 || strcmp(call, "amd_interop_unmap_buffer") == 0;
}

#define FORWARD(function, name, n, otherwise)                             \
	word function(LIST##n(word)) {                                    \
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

#define OWN(name, n, otherwise) FORWARD(hsa_##name, name, n, otherwise)
#include "own_calls.h"

// A row defines direct_<name>. That is exported as it stands, unless the API table has a slot for the call:
// tools/table.c then has an export that goes through the slot.
#define HIDDEN __attribute__((visibility("hidden")))
#define EXPORT(name) extern __typeof__(direct_##name) hsa_##name __attribute__((weak, alias("direct_" #name)));

#define STATUS_AS(name, export, n) \
	HIDDEN FORWARD(direct_##name, name, n, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE) EXPORT(name)
#define VALUE(name, export, n) HIDDEN FORWARD(direct_##name, name, n, give_up()) EXPORT(name)
#define UNSUPPORTED(name) \
	HIDDEN word direct_##name(void) { return hsa_unsupported((word) "hsa_" #name); } EXPORT(name)
#define OLD_NAME(old, name, n) \
	word hsa_##old(LIST##n(word)) { return hsa_##name(LIST##n()); }
#include "symbols.h"
