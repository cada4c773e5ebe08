// Sends the C library's calls for the driver's paths to the folder that holds its files.

#define _GNU_SOURCE
#include <alloca.h>
#include <dirent.h>
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "driver.h"

// These are hidden whole, and with them the host's own GPUs.
static const char *const owned[] = {
	"sys/class/kfd", "sys/devices/virtual/kfd", "sys/module/amdgpu", "sys/bus/pci/drivers/amdgpu",
	"sys/class/drm", "sys/kernel/debug/dri",    "dev/kfd",           "dev/dri",
};

// libdrm finds a GPU's name in these.
static const char *const name_tables[] = {"/usr/share/libdrm/amdgpu.ids", "/opt/amdgpu/share/libdrm/amdgpu.ids"};

// Other devices are here too. The names of ours start with their PCI domain, which is topology.PCIDomain.
static const struct {
	const char *parent, *start;
} shared[] = {{"sys/class/pci_bus", "7fff:"}, {"sys/bus/pci/devices", "7fff:"}, {"sys/devices", "pci7fff:"}};

static const char *_Atomic shown;

// The core calls this once it knows which GPUs the process has.
void wavetank_show_driver(const char *folder) { shown = folder; }

const char *folder(void) { return shown ? shown : getenv("WAVETANK_DRIVER_FILES"); }

// next_name passes the slashes and the "." at the start of a path.
static const char *next_name(const char *path) {
	while (path[0] == '/' || (path[0] == '.' && (path[1] == '/' || !path[1])))
		path++;
	return path;
}

// after returns what follows some leading names in a path, or NULL if it starts otherwise.
static const char *after(const char *path, const char *names) {
	for (path = next_name(path); *names; names = next_name(names), path = next_name(path)) {
		size_t length = strcspn(names, "/");
		if (strcspn(path, "/") != length || strncmp(path, names, length) != 0)
			return NULL;
		path += length;
		names += length;
	}
	return path;
}

static bool is_drivers(const char *path) {
	if (!path || path[0] != '/')
		return false;
	bool names = strcmp(path, name_tables[0]) == 0 || strcmp(path, name_tables[1]) == 0;
	if (!names && !after(path, "sys") && !after(path, "dev"))
		return false;
	if (!folder() || strlen(folder()) + strlen(path) >= PATH_MAX)
		return false;
	for (size_t i = 0; i < sizeof owned / sizeof *owned; i++)
		if (after(path, owned[i]))
			return true;
	for (size_t i = 0; i < sizeof shared / sizeof *shared; i++) {
		const char *rest = after(path, shared[i].parent);
		if (rest && strncmp(rest, shared[i].start, strlen(shared[i].start)) == 0)
			return true;
	}
	return names;
}

// skip_detour shortens a path that leaves one of our folders by "..", since the host may lack that folder.
static void skip_detour(char *path) {
	for (size_t i = 0; i < sizeof owned / sizeof *owned; i++) {
		const char *inside = after(path, owned[i]), *rest = inside ? after(inside, "..") : NULL;
		if (rest) {
			size_t parent = strrchr(owned[i], '/') + 1 - owned[i];
			memmove(mempcpy(path + 1, owned[i], parent), rest, strlen(rest) + 1);
			return;
		}
	}
}

// redirect needs room for the root and the path.
static const char *redirect(char *room, const char *root, const char *path) {
	char *direct = strcpy(stpcpy(room, root), path);
	skip_detour(direct);
	return is_drivers(direct) ? room : direct;
}

// REDIRECT takes from the stack only what a path needs, since the caller may be a signal handler.
#define REDIRECT(path)                                                                \
	if (is_drivers(path)) {                                                       \
		const char *root = folder();                                          \
		path = redirect(alloca(strlen(root) + strlen(path) + 1), root, path); \
	}

// Each argument of these calls travels in a register of its own, so one type serves to forward them all.
typedef uintptr_t word;
typedef word (*function)(word, word, word, word, word);

// The calls are looked up as the library loads, since dlsym is not safe wherever they are. Another
// library's constructor may come first. A version names a call that new programs no longer link to.
#define NEXT(name, version)                                                                                        \
	static function next_##name(void) {                                                                        \
		static _Atomic function next;                                                                      \
		if (!next)                                                                                         \
			next = (function)(*version ? dlvsym(RTLD_NEXT, #name, version) : dlsym(RTLD_NEXT, #name)); \
		return next;                                                                                       \
	}                                                                                                          \
	__attribute__((constructor)) static void find_##name(void) { next_##name(); }

// The label keeps our definition clear of the headers' declarations.
#define DEFINE(name, version, ...)                    \
	NEXT(name, version)                           \
	word ours_##name(__VA_ARGS__) __asm__(#name); \
	word ours_##name(__VA_ARGS__)

#define PATH_FIRST(name)                                                     \
	DEFINE(name, "", const char *path, word b, word c, word d, word e) { \
		REDIRECT(path)                                               \
		return next_##name()((word)path, b, c, d, e);                \
	}
#define PATH_SECOND_OF(name, version)                                             \
	DEFINE(name, version, word a, const char *path, word c, word d, word e) { \
		REDIRECT(path)                                                    \
		return next_##name()(a, (word)path, c, d, e);                     \
	}
#define PATH_SECOND(name) PATH_SECOND_OF(name, "")
#define PATH_THIRD_OF(name, version)                                              \
	DEFINE(name, version, word a, word b, const char *path, word d, word e) { \
		REDIRECT(path)                                                    \
		return next_##name()(a, b, (word)path, d, e);                     \
	}

// OPEN is the body of a call that opens a path. It takes the call's result, and the descriptor in that.
#define OPEN(call, descriptor)                      \
	const char *given = path;                   \
	REDIRECT(path)                              \
	if (path != given)                          \
		refresh(path);                      \
	word opened = call;                         \
	if (path != given)                          \
		mark_render_node(descriptor, path); \
	return opened;

#define OPENS(name) \
	DEFINE(name, "", const char *path, word b, word c) { OPEN(next_##name()((word)path, b, c, 0, 0), opened) }
#define OPENS_AT(name)                                               \
	DEFINE(name, "", word a, const char *path, word c, word d) { \
		OPEN(next_##name()(a, (word)path, c, d, 0), opened)  \
	}
#define OPENS_STREAM(name) \
	DEFINE(name, "", const char *path, word b, word c) { OPEN(next_##name()((word)path, b, c, 0, 0), -1) }

OPENS(open)
OPENS(open64)
OPENS(__open_2)
OPENS(__open64_2)
OPENS_AT(openat)
OPENS_AT(openat64)
OPENS_AT(__openat_2)
OPENS_AT(__openat64_2)
OPENS_STREAM(fopen) // the C library's own calls of open never come here
OPENS_STREAM(fopen64)
OPENS_STREAM(freopen)
OPENS_STREAM(freopen64)

PATH_FIRST(opendir)
PATH_FIRST(scandir)
PATH_FIRST(scandir64)
PATH_FIRST(chdir)

PATH_FIRST(stat)
PATH_FIRST(stat64)
PATH_FIRST(lstat)
PATH_FIRST(lstat64)
PATH_SECOND(fstatat)
PATH_SECOND(fstatat64)
PATH_SECOND(statx)
PATH_SECOND_OF(__xstat, "GLIBC_2.2.5") // AMD builds its own packages for a C library that has these
PATH_SECOND_OF(__xstat64, "GLIBC_2.2.5")
PATH_SECOND_OF(__lxstat, "GLIBC_2.2.5")
PATH_SECOND_OF(__lxstat64, "GLIBC_2.2.5")
PATH_THIRD_OF(__fxstatat, "GLIBC_2.4")
PATH_THIRD_OF(__fxstatat64, "GLIBC_2.4")
PATH_FIRST(getxattr)
PATH_FIRST(lgetxattr)
PATH_FIRST(listxattr)
PATH_FIRST(llistxattr)

PATH_FIRST(access)
PATH_FIRST(eaccess)
PATH_FIRST(euidaccess)
PATH_SECOND(faccessat)

PATH_FIRST(readlink) // the folder's links are relative, as those of sysfs are
PATH_FIRST(__readlink_chk)
PATH_SECOND(readlinkat)
PATH_SECOND(__readlinkat_chk)

// as_shown takes the folder off the start of a resolved path. Its name is resolved too.
static word as_shown(word resolved) {
	char *path = (char *)resolved;
	size_t length = strlen(folder());
	if (path && strncmp(path, folder(), length) == 0)
		memmove(path, path + length, strlen(path + length) + 1);
	return resolved;
}

#define RESOLVES(name, version)                                        \
	DEFINE(name, version, const char *path, word b, word c) {      \
		const char *given = path;                              \
		REDIRECT(path)                                         \
		word resolved = next_##name()((word)path, b, c, 0, 0); \
		return path == given ? resolved : as_shown(resolved);  \
	}

RESOLVES(realpath, "GLIBC_2.3") // before glibc 2.36, dlsym finds an older one
RESOLVES(__realpath_chk, "")
RESOLVES(canonicalize_file_name, "")

// glob reads folders behind our back, unless it is handed the calls to use. exports.map gives these a version.
#define GLOBS(name)                                                                          \
	DEFINE(name, "", const char *pattern, word flags, word on_error, glob_t *found) {    \
		if (pattern && found && !(flags & GLOB_ALTDIRFUNC) && is_drivers(pattern)) { \
			found->gl_opendir = (void *)opendir;                                 \
			found->gl_readdir = (void *)readdir;                                 \
			found->gl_closedir = (void *)closedir;                               \
			found->gl_stat = (void *)stat;                                       \
			found->gl_lstat = (void *)lstat;                                     \
			flags |= GLOB_ALTDIRFUNC;                                            \
		}                                                                            \
		return next_##name()((word)pattern, flags, on_error, (word)found, 0);        \
	}

GLOBS(glob)
GLOBS(glob64)

// This is how ROCm 5's rocminfo looks for the driver, and lsmod need not be installed.
DEFINE(popen, "", const char *command, word mode) {
	if (command && folder() && strcmp(command, "lsmod | grep amdgpu") == 0)
		command = "echo amdgpu";
	return next_popen()((word)command, mode, 0, 0, 0);
}
