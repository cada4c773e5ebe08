// What the front does for HIP alone: it stands in front of a few of HIP's
// calls, and tells which HSA calls come from HIP.

#define _GNU_SOURCE
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "front.h"

enum {
	HIP_ERROR_NO_DEVICE = 100,
	HIP_ERROR_INVALID_IMAGE = 200,
	HIP_ERROR_NO_BINARY_FOR_GPU = 209,
};

static bool file_name_starts(const char *path, const char *prefix) {
	const char *slash = strrchr(path, '/');
	return strncmp(slash ? slash + 1 : path, prefix, strlen(prefix)) == 0;
}

static bool is_in(const char *library, const void *code) {
	Dl_info object;
	return dladdr(code, &object) && file_name_starts(object.dli_fname, library);
}

// HIP 5.2's doorbell for host calls needs care: see internal/hsa/hostcall.go.
// It starts at 1 and names no consumers, which spares other signals the lookup.
word hsa_signal_create(word value, word count, word consumers, word result) {
	if (value == 1 && (uint32_t)count == 0 && is_in("libamdhip64.so.5", __builtin_return_address(0)))
		return hsa_hip5_signal_create(value, result);
	return hsa_amd_signal_create(value, count, consumers, 0, result);
}

static int find_hip(struct dl_phdr_info *object, size_t size, void *path) {
	(void)size;
	if (!file_name_starts(object->dlpi_name, "libamdhip64"))
		return 0;
	*(const char **)path = object->dlpi_name;
	return 1;
}

// resolve_in_hip finds HIP's own function, even if HIP was opened with RTLD_LOCAL.
bool resolve_in_hip(const char *name, void *slot) {
	if (resolve(RTLD_NEXT, name, slot))
		return true;
	const char *path;
	void *hip = dl_iterate_phdr(find_hip, &path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	if (!hip)
		return false;
	bool found = resolve(hip, name, slot);
	dlclose(hip);
	return found;
}

static pid_t hip_process; // in which HIP started the runtime, as opposed to a child of that

static bool gpu_is_unused(void) { return !finished && getpid() == hip_process && (uint8_t)hsa_gpu_is_unused(); }

// HIP drops a GPU that it does not like, and tells HSA nothing. It tells the
// program, which may then abort, so the status of a likely first call is watched.
int watched(int status) {
	static atomic_flag told = ATOMIC_FLAG_INIT;
	if (status != HIP_ERROR_NO_DEVICE || !gpu_is_unused())
		return status;
	bool repeated = atomic_flag_test_and_set(&told);
	if (!repeated)
		hsa_hip_has_no_device();
	return status;
}

int hipInit(unsigned flags) {
	int (*next)(unsigned);
	return resolve_in_hip("hipInit", &next) ? watched(next(flags)) : HIP_ERROR_NOT_INITIALIZED;
}

int hipGetDeviceCount(int *count) {
	int (*next)(int *);
	return resolve_in_hip("hipGetDeviceCount", &next) ? watched(next(count)) : HIP_ERROR_NOT_INITIALIZED;
}

static void *count_devices(void *unused) {
	int (*count)(int *), devices = -1;
	if (!resolve_in_hip("hipGetDeviceCount", &count))
		return unused;
	int status = count(&devices);
	watched(devices == 0 ? HIP_ERROR_NO_DEVICE : status);
	return unused;
}

// A process that made other calls, and leaves its GPU unused, asks HIP as it
// exits. That takes a new thread, since HIP's state for the exiting one is
// gone, and a limit, since the process may be exiting from within HIP.
static void ask_hip_for_devices(void) {
	enum { PATIENCE_SECONDS = 5 };
	if (!gpu_is_unused())
		return;
	pthread_t asker;
	if (pthread_create(&asker, NULL, count_devices, NULL) == 0)
		pthread_timedjoin_np(asker, NULL, &(struct timespec){.tv_sec = time(NULL) + PATIENCE_SECONDS});
}

word hsa_init(void) {
	if (is_in("libamdhip64", __builtin_return_address(0))) {
		hip_process = getpid();
		atexit(ask_hip_for_devices);
	}
	return hsa_start();
}

// HIP crashes on a damaged file before HSA sees it, so the core looks first.
int hipModuleLoad(void *module, const char *path) {
	int (*next)(void *, const char *);
	if (!resolve_in_hip("hipModuleLoad", &next))
		return HIP_ERROR_NOT_INITIALIZED;
	uint32_t verdict = module && path ? (uint32_t)hsa_check_module((word)path) : HSA_STATUS_SUCCESS;
	if (verdict == HSA_STATUS_SUCCESS)
		return next(module, path);
	next(module, "/dev/null/refused"); // so that hipGetLastError has a failure to tell of
	return verdict == HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS ? HIP_ERROR_NO_BINARY_FOR_GPU : HIP_ERROR_INVALID_IMAGE;
}

// HIP allocates for its own needs too, even within these calls. What they
// return is the program's, and so may leak.
#define ALLOCATOR(name, parameters, ...)                  \
	int name parameters {                             \
		int(*next) parameters;                    \
		if (!resolve_in_hip(#name, &next))        \
			return HIP_ERROR_NOT_INITIALIZED; \
		int status = next(memory, __VA_ARGS__);   \
		if (status == 0 && checking)              \
			hsa_claim(*memory);               \
		return watched(status);                   \
	}

struct extent {
	word width, height, depth;
};

ALLOCATOR(hipMalloc, (word *memory, LIST1(word)), LIST1())
ALLOCATOR(hipExtMallocWithFlags, (word *memory, LIST2(word)), LIST2())
ALLOCATOR(hipMallocPitch, (word *memory, LIST3(word)), LIST3())
ALLOCATOR(hipMemAllocPitch, (word *memory, LIST4(word)), LIST4())
ALLOCATOR(hipMalloc3D, (word *memory, struct extent size), size)
