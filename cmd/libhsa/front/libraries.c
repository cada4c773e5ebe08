// Finds the libraries that the process has loaded. Each is given by the start of its file's name, since programs
// that bring their own copy rename it.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "front.h"

static bool file_name_starts(const char *path, const char *prefix) {
	const char *slash = strrchr(path, '/');
	return strncmp(slash ? slash + 1 : path, prefix, strlen(prefix)) == 0;
}

// is_in reports whether some code lies in a library.
bool is_in(const char *library, const void *code) {
	Dl_info object;
	bool found = dladdr(code, &object);
	return found && file_name_starts(object.dli_fname, library);
}

struct search {
	const char *library, *path;
};

static int keep_if_wanted(struct dl_phdr_info *object, size_t size, void *data) {
	(void)size;
	struct search *search = data;
	if (!file_name_starts(object->dlpi_name, search->library))
		return 0;
	search->path = object->dlpi_name;
	return 1;
}

// loaded_library returns the path of a library, or NULL if it is not loaded.
const char *loaded_library(const char *library) {
	struct search search = {.library = library};
	dl_iterate_phdr(keep_if_wanted, &search);
	return search.path;
}
