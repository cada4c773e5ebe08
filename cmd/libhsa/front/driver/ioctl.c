// Answers the questions that SMI asks of a render node, through libdrm. No node can do any work.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/ioctl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "driver.h"

struct drm_version {
	int major, minor, patch;
	struct text {
		size_t length;
		char *room;
	} name, date, description;
};

struct drm_client {
	int index, authenticated;
	unsigned long pid, uid, magic, ioctls;
};

struct drm_amdgpu_info {
	void *result;
	uint32_t size, query, arguments[4];
};

#define DRM_IOCTL_VERSION _IOWR('d', 0x00, struct drm_version)
#define DRM_IOCTL_GET_CLIENT _IOWR('d', 0x05, struct drm_client)
#define DRM_IOCTL_AMDGPU_INFO _IOW('d', 0x45, struct drm_amdgpu_info)

enum { AMDGPU_INFO_VRAM_USAGE = 0x10, FIRST_RENDER_MINOR = 128 };

// Each render node is /dev/null. An open one remembers its GPU in the number of its signal for input, which that
// device never sends. The mark thus follows dup and fork, and goes with the last descriptor.
void mark_render_node(int fd, const char *path) {
	int minor;
	if (fd >= 0 && strstr(path, "/dev/dri/") && sscanf(basename(path), "renderD%d", &minor) == 1)
		fcntl(fd, F_SETSIG, minor - FIRST_RENDER_MINOR + 1);
}

// node_of returns 0 for any other file.
static int node_of(int fd) {
	struct stat file;
	int failed = fstat(fd, &file);
	if (failed || !S_ISCHR(file.st_mode) || file.st_rdev != makedev(1, 3) || !folder())
		return 0;
	return fcntl(fd, F_GETSIG);
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

// The caller asks once for the length, and then again with room.
static void give_text(struct text *to, const char *text) {
	if (to->room)
		memcpy(to->room, text, smaller(to->length, strlen(text)));
	to->length = strlen(text);
}

static int answer_version(struct drm_version *v) {
	v->major = 3, v->minor = 64, v->patch = 0;
	give_text(&v->name, "amdgpu");
	give_text(&v->date, "20150101");
	give_text(&v->description, "AMD GPU");
	return 0;
}

// The answers that never change are files, named for the node and the query.
static int answer_info(int node, struct drm_amdgpu_info *info) {
	if (info->query == AMDGPU_INFO_VRAM_USAGE) {
		uint64_t used = used_bytes(node);
		memcpy(info->result, &used, smaller(info->size, sizeof used));
		return 0;
	}
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/info/%d/%u", folder(), node, info->query);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		errno = EINVAL;
		return -1;
	}
	ssize_t size = read(fd, info->result, info->size);
	close(fd);
	return size < 0 ? -1 : 0;
}

typedef int (*ioctl_function)(int fd, unsigned long request, void *argument);

// As in paths.c, this is looked up as the library loads.
__attribute__((constructor)) static ioctl_function next_ioctl(void) {
	static _Atomic ioctl_function next;
	if (!next)
		next = (ioctl_function)dlsym(RTLD_NEXT, "ioctl");
	return next;
}

int ioctl(int fd, unsigned long request, void *argument) {
	int node = argument && _IOC_TYPE(request) == 'd' ? node_of(fd) : 0;
	switch (node > 0 ? (uint32_t)request : 0) { // the kernel ignores the upper bits
	case DRM_IOCTL_VERSION:
		return answer_version(argument);
	case DRM_IOCTL_GET_CLIENT:
		*(struct drm_client *)argument = (struct drm_client){.pid = getpid()};
		return 0;
	case DRM_IOCTL_AMDGPU_INFO:
		return answer_info(node, argument);
	default:
		return next_ioctl()(fd, request, argument);
	}
}
