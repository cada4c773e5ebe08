// Offers the API table to rocprofiler-register, which passes it on to rocprofiler-sdk if the process has a tool.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools.h"

// rocprofiler_register_error_code_t
enum { ROCP_REG_SUCCESS, ROCP_REG_NO_TOOLS };

// This is ROCm 7.2's libhsa-runtime64.so.1.18.0, as rocprofiler-register counts.
static uint32_t runtime_version(void) { return 11800; }

// These are the signs by which rocprofiler-register itself knows of a tool.
static bool tool_is_in_sight(void) {
	return is_set("ROCP_TOOL_LIBRARIES") || is_set("ROCPROFILER_REGISTER_LIBRARY") ||
	       is_set("ROCPROFILER_REGISTER_FORCE_LOAD") || dlsym(RTLD_DEFAULT, "rocprofiler_configure");
}

// AMD's runtime is linked to the library. Here a process that has no use for it is spared the time to load it.
static void *open_register(void) {
	const char *loaded = loaded_library("librocprofiler-register");
	if (!loaded && !tool_is_in_sight())
		return NULL;
	void *library = dlopen(loaded ? loaded : "librocprofiler-register.so.0", RTLD_LAZY);
	if (!library)
		fprintf(stderr, "wavetank: warning: the profiler cannot attach: %s: "
		                "install rocprofiler-register, or add its folder to LD_LIBRARY_PATH\n", dlerror());
	return library;
}

// offer_to_register reports whether a tool has taken the table.
bool offer_to_register(void) {
	const char *disabled = getenv("HSA_TOOLS_DISABLE_REGISTER");
	if (disabled && strcmp(disabled, "1") == 0)
		return false;
	void *library = open_register();
	if (!library)
		return false;
	int (*offer)(const char *name, uint32_t (*import)(void), uint32_t version, void **tables, uint64_t count,
	             uint64_t *id) = dlsym(library, "rocprofiler_register_library_api_table");
	const char *(*describe)(int status) = dlsym(library, "rocprofiler_register_error_string");
	if (!offer || !describe)
		return false;
	void *table = &api.root;
	uint64_t id;
	int status = offer("hsa", runtime_version, runtime_version(), &table, 1, &id);
	if (status != ROCP_REG_SUCCESS && status != ROCP_REG_NO_TOOLS && tool_is_in_sight())
		fprintf(stderr, "wavetank: warning: the profiler cannot attach: %s\n", describe(status));
	return status == ROCP_REG_SUCCESS;
}
