// The signs of AMD's kernel driver that some tools look for instead of asking HSA.
// The front library preloads this into those tools, and into nothing else.

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

// `wavetank run` describes its GPUs beside the records, as the driver does in sysfs.
static const char *redirect(const char *path, char room[static PATH_MAX]) {
	static const char kfd[] = "/sys/devices/virtual/kfd/kfd/";
	const char *records = getenv("WAVETANK_RECORDS");
	if (!records || strncmp(path, kfd, strlen(kfd)) != 0)
		return strcmp(path, "/dev/kfd") == 0 ? "/dev/null" : path;
	snprintf(room, PATH_MAX, "%s/%s", records, path + strlen(kfd));
	return room;
}

DIR *opendir(const char *path) { return NEXT(opendir)(redirect(path, (char[PATH_MAX]){0})); }

int open(const char *path, int flags, ...) {
	va_list rest;
	va_start(rest, flags);
	mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	return NEXT(open)(redirect(path, (char[PATH_MAX]){0}), flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

FILE *popen(const char *command, const char *mode) {
	return NEXT(popen)(strstr(command, "lsmod") ? "echo amdgpu" : command, mode);
}
