// Reads the process's environment, its limits and its status.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "front.h"

// is_set reports whether a variable has a value that is not empty.
bool is_set(const char *variable) {
	const char *value = getenv(variable);
	return value && *value;
}

bool checks_are_wanted(void) { return is_set("WAVETANK_CHECK"); }

// limit_on returns the soft limit on a resource, or RLIM_INFINITY.
uint64_t limit_on(int resource) {
	struct rlimit limit;
	int failed = getrlimit(resource, &limit);
	return failed ? RLIM_INFINITY : limit.rlim_cur;
}

// status_field returns a number from /proc/self/status, or 0.
uint64_t status_field(const char *name) {
	uint64_t value = 0;
	size_t length = strlen(name);
	char line[256];
	FILE *status = fopen("/proc/self/status", "re");
	if (!status)
		return 0;
	while (fgets(line, sizeof line, status))
		if (strncmp(line, name, length) == 0 && line[length] == ':')
			value = strtoull(line + length + 1, NULL, 10);
	fclose(status);
	return value;
}
