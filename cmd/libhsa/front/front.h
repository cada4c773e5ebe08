// What the files of the front offer each other.

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
	HSA_STATUS_SUCCESS = 0,
	HSA_STATUS_ERROR = 0x1000,
	HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS = 0x100d,
	HSA_STATUS_ERROR_INVALID_RUNTIME_STATE = 0x1025,

	HIP_SUCCESS = 0,
	HIP_ERROR_NOT_INITIALIZED = 3,
};

// Every HSA argument and result is an integer, a pointer or a one-word handle,
// and travels in a register or stack slot of its own. To forward a call, it is
// enough to know how many there are.
typedef uintptr_t word;

#define LIST0(type)
#define LIST1(type) type a
#define LIST2(type) LIST1(type), type b
#define LIST3(type) LIST2(type), type c
#define LIST4(type) LIST3(type), type d
#define LIST5(type) LIST4(type), type e
#define LIST6(type) LIST5(type), type f
#define LIST7(type) LIST6(type), type g
#define LIST8(type) LIST7(type), type h
#define LIST10(type) LIST8(type), type i, type j

static inline bool resolve(void *library, const char *name, void *slot) {
	void *function = dlsym(library, name);
	memcpy(slot, &function, sizeof function);
	return function != NULL;
}

word hsa_amd_signal_create(LIST5(word));

#pragma GCC visibility push(hidden)

extern bool checking; // the core runs the checks
extern bool finished; // the process has run the destructors of HIP, and ours

// These are the core's own calls, which are no part of HSA.
word hsa_start(void); // as hsa_init
word hsa_unsupported(word call);
word hsa_check_module(word path);
word hsa_claim(word memory);
word hsa_block_size(word memory);
word hsa_block_allocated(word memory, word size);
word hsa_block_freed(word memory);
word hsa_block_expired(word memory);
word hsa_hip5_signal_create(word value, word result);
word hsa_gpu_is_unused(void);
word hsa_hip_has_no_device(void);

bool checks_are_wanted(void);
bool fits_limits(char *reason, size_t size);
uint64_t status_field(const char *name); // of /proc/self/status, or 0
bool resolve_in_hip(const char *name, void *slot);
int watched(int status);

// CALL_HIP calls HIP's own function. Nothing converts the arguments, so each must have its parameter's width.
#define CALL_HIP(name, ...)                                                \
	({                                                                 \
		int (*function)();                                         \
		bool found = resolve_in_hip(#name, &function);             \
		found ? function(__VA_ARGS__) : HIP_ERROR_NOT_INITIALIZED; \
	})

#pragma GCC visibility pop
