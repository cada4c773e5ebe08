// HIP drops a GPU that it does not like, and tells HSA nothing. This finds out, so that the core can report it.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "../tools/tools.h"
#include "hip.h"

static pid_t hip_process; // in which HIP started the runtime, as opposed to a child of that

static bool gpu_is_unused(void) { return !finished && getpid() == hip_process && (uint8_t)hsa_gpu_is_unused(); }

// HIP tells the program, which may then abort. So the status of each likely first call passes through here.
int watched(int status) {
	static atomic_flag told = ATOMIC_FLAG_INIT;
	if (status != HIP_ERROR_NO_DEVICE || !gpu_is_unused())
		return status;
	bool repeated = atomic_flag_test_and_set(&told);
	if (!repeated)
		hsa_hip_has_no_device();
	return status;
}

int hipInit(unsigned flags) { return watched(CALL_HIP(hipInit, flags)); }

int hipGetDeviceCount(int *count) { return watched(CALL_HIP(hipGetDeviceCount, count)); }

static void *count_devices(void *unused) {
	int devices = -1;
	int status = CALL_HIP(hipGetDeviceCount, &devices);
	watched(devices == 0 ? HIP_ERROR_NO_DEVICE : status);
	return unused;
}

// A process that made other calls, and leaves its GPU unused, asks HIP as it exits. That takes a new thread,
// since HIP's state for the exiting one is gone, and a limit, since the process may be exiting from within HIP.
static void ask_hip_for_devices(void) {
	enum { TIMEOUT_SECONDS = 5 };
	if (!gpu_is_unused())
		return;
	pthread_t asker;
	int failed = pthread_create(&asker, NULL, count_devices, NULL);
	if (!failed)
		pthread_timedjoin_np(asker, NULL, &(struct timespec){.tv_sec = time(NULL) + TIMEOUT_SECONDS});
}

__attribute__((visibility("hidden"))) word direct_init(void) {
	if (is_in("libamdhip64", __builtin_return_address(0))) {
		hip_process = getpid();
		atexit(ask_hip_for_devices);
	}
	return start_runtime();
}
