// Finds HIP's own functions.

#define _GNU_SOURCE
#include <dlfcn.h>

#include "hip.h"

// hip_function returns HIP's own, even if HIP was opened with RTLD_LOCAL. It returns NULL if there is none.
void *hip_function(const char *name) {
	void *function = dlsym(RTLD_NEXT, name);
	if (function)
		return function;
	const char *path = loaded_library("libamdhip64");
	if (!path)
		return NULL;
	void *hip = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	if (!hip)
		return NULL;
	function = dlsym(hip, name);
	dlclose(hip);
	return function;
}
