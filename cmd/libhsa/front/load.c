// Loads the core at the first call, and tells it when the process exits.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xmmintrin.h>

#include "core.h"
#include "tools/tools.h"

// libwavetank-driver.so has this, where `wavetank run` has preloaded it.
__attribute__((weak)) void wavetank_show_driver(const char *folder);

struct core core;
bool checking, finished;

static _Atomic enum { UNUSED, READY, BROKEN, FORKED } state;

// open_core opens the core in the folder that holds this library.
static void *open_core(void) {
	Dl_info self;
	bool found = dladdr(&core, &self);
	if (!found)
		return NULL;
	char resolved[PATH_MAX], path[PATH_MAX];
	const char *front = realpath(self.dli_fname, resolved);
	if (!front)
		front = self.dli_fname;
	const char *slash = strrchr(front, '/');
	snprintf(path, sizeof path, "%.*slibwavetank-core.so", slash ? (int)(slash + 1 - front) : 0, front);
	return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

// link_core fills in the core's functions. After a failure, dlerror has the reason.
static bool link_core(void) {
	void *library = open_core();
	if (!library)
		return false;

#define LINK(name, export)                               \
	core.name = dlsym(library, "wavetank_" #export); \
	if (!core.name)                                  \
		return false;

	LINK(started, started)
	LINK(exiting, exiting)

#define OWN(name, n, otherwise) LINK(name, name)
#include "own_calls.h"

#define STATUS_AS VALUE
#define VALUE(name, export, n) LINK(name, export)
#define UNSUPPORTED(name)
#include "symbols.h"

	return true;
}

static void start_core(void) {
	bool linked = link_core();
	if (!linked) {
		refuse("cannot load the core of the HSA library", dlerror());
		state = BROKEN;
		return;
	}
	checking = checks_are_wanted();
	core.started(get_callers, &wavetank_show_driver, extension_table, notify_tools);
	state = READY;
}

// The child of a fork has none of Go's threads, and would hang in the core.
static void in_forked_child(void) {
	state = FORKED;
	watch_for_exit();
}

static void load(void) {
	char reason[256];
	bool fits = fits_limits(reason, sizeof reason);
	if (!fits) {
		refuse("cannot start the GPU", reason);
		give_up();
	}
	limit_malloc_arenas();
	pthread_atfork(NULL, NULL, in_forked_child);
	run_isolated(start_core);
}

static void refuse_forked_child(void) {
	static atomic_flag told = ATOMIC_FLAG_INIT;
	bool repeated = atomic_flag_test_and_set(&told);
	if (!repeated)
		refuse("this process was forked after its parent first used the GPU, so it cannot use it",
		       "fork earlier, or exec");
}

bool ensure_core(void) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	if (state == UNUSED)
		pthread_once(&once, load);
	if (state == FORKED && !is_exiting())
		refuse_forked_child();
	return state == READY;
}

// The libraries that depend on this one may use the GPU in their destructors. Those have run by now.
__attribute__((destructor)) static void finish(void) {
	finished = true;
	if (state != READY)
		return;
	unsigned mxcsr = _mm_getcsr(); // kernels may still run, on threads that start now
	_mm_setcsr(MXCSR_DEFAULT);
	core.exiting();
	_mm_setcsr(mxcsr);
	// gdb hangs if a process ends while it starts a thread, as Go may just have begun to.
	if (status_field("TracerPid") != 0)
		usleep(100000);
}
