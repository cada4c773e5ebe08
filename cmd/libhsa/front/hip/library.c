// Finds HIP's own functions, and tells which library a call comes from.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "hip.h"

static bool file_name_starts(const char *path, const char *prefix) {
	const char *slash = strrchr(path, '/');
	return strncmp(slash ? slash + 1 : path, prefix, strlen(prefix)) == 0;
}

// is_in reports whether some code lies in a library, given the start of that one's file name.
bool is_in(const char *library, const void *code) {
	Dl_info object;
	bool found = dladdr(code, &object);
	return found && file_name_starts(object.dli_fname, library);
}

static int find_hip(struct dl_phdr_info *object, size_t size, void *path) {
	(void)size;
	if (!file_name_starts(object->dlpi_name, "libamdhip64"))
		return 0;
	*(const char **)path = object->dlpi_name;
	return 1;
}

// hip_function returns HIP's own, even if HIP was opened with RTLD_LOCAL. It returns NULL if there is none.
void *hip_function(const char *name) {
	void *function = dlsym(RTLD_NEXT, name);
	if (function)
		return function;
	const char *path = NULL;
	dl_iterate_phdr(find_hip, &path);
	if (!path)
		return NULL;
	void *hip = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
	if (!hip)
		return NULL;
	function = dlsym(hip, name);
	dlclose(hip);
	return function;
}
