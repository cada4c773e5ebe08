// Attaches the tools once the runtime has started, and detaches them before it ends.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "../core.h"
#include "tools.h"

// A tool may call hsa_init as it loads.
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static uint64_t users;

static bool both_kinds_are_wanted(void) {
	static const char *const negatives[] = {"0", "off", "false", "no", "n", "f"};
	const char *wish = getenv("HSA_TOOLS_ROCPROFILER_V1_TOOLS");
	if (!wish)
		return false;
	for (size_t i = 0; i < sizeof negatives / sizeof *negatives; i++)
		if (strcasecmp(wish, negatives[i]) == 0)
			return false;
	return true;
}

static void attach(void) {
	bool taken = offer_to_register();
	if (!taken || both_kinds_are_wanted())
		load_tool_libraries();
	dlerror(); // a search that found nothing is no error of the program's
}

word start_runtime(void) {
	uint32_t status = hsa_start();
	if (status != HSA_STATUS_SUCCESS)
		return status;
	pthread_mutex_lock(&lock);
	users++;
	if (users == 1)
		attach();
	pthread_mutex_unlock(&lock);
	return status;
}

static word stop_with_lock(void) {
	if (users == 0)
		return HSA_STATUS_ERROR_NOT_INITIALIZED;
	users--;
	if (users > 0)
		return hsa_stop();
	unload_tool_libraries();
	reset_api_table();
	word status = hsa_stop();
	close_tool_libraries(); // only now can none of their callbacks be running
	return status;
}

__attribute__((visibility("hidden"))) word direct_shut_down(void) {
	bool ready = ensure_core(); // a forked child must leave its parent's tools alone
	if (!ready)
		return HSA_STATUS_ERROR_INVALID_RUNTIME_STATE;
	pthread_mutex_lock(&lock);
	word status = stop_with_lock();
	pthread_mutex_unlock(&lock);
	return status;
}
