// The front of libhsa-runtime64.so.1. It carries the exported symbols, and
// loads the Go core at the first call, so that a shell or test runner that
// merely inherits LD_PRELOAD never starts a Go runtime. It also shields the
// program and that runtime from each other.

#define _GNU_SOURCE
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xmmintrin.h>

#include "front.h"

enum {
	EXIT_WAVETANK_FAILED = 125,
	MXCSR_DEFAULT = 0x1f80,
	MXCSR_FLAGS = 0x3f,
};

// The core's calls that are no part of HSA: each with its number of
// arguments, and its result in a process that cannot call the core.
#define OWN_CALLS                                                          \
	OWN(start, 0, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE)              \
	OWN(unsupported, 1, HSA_STATUS_ERROR)                              \
	OWN(check_module, 1, HSA_STATUS_SUCCESS)                           \
	OWN(claim, 1, HSA_STATUS_SUCCESS)                                  \
	OWN(block_size, 1, 0)                                              \
	OWN(block_allocated, 2, HSA_STATUS_SUCCESS)                        \
	OWN(block_freed, 1, false)                                         \
	OWN(block_expired, 1, HSA_STATUS_SUCCESS)                          \
	OWN(hip5_signal_create, 2, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE) \
	OWN(gpu_is_unused, 0, false)                                       \
	OWN(hip_has_no_device, 0, HSA_STATUS_SUCCESS)

static struct {
	void (*started)(void **(*callers)(void), void *show_driver);
	void (*exiting)(void);
#define OWN(name, n, otherwise) word (*name)(LIST##n(word));
	OWN_CALLS
#undef OWN
#define STATUS_AS VALUE
#define VALUE(name, core, n) word (*name)(LIST##n(word));
#define UNSUPPORTED(name)
#include "symbols.h"
} core;

// libwavetank-driver.so has this, where `wavetank run` has preloaded it.
__attribute__((weak)) void wavetank_show_driver(const char *folder);

// Debuggers look here for a list of the loaded code objects. It stays empty.
struct r_debug _amdgpu_r_debug;

static _Atomic enum { UNUSED, READY, BROKEN, FORKED } state;

// exit_status is what a forked child passed to exit, or -1 until it does.
static _Atomic int exit_status = -1;

static void note_exit(int status, void *unused) {
	(void)unused;
	exit_status = status & 0xff;
}

// The child of a fork has none of Go's threads, and would hang in the core.
static void note_fork(void) {
	state = FORKED;
	on_exit(note_exit, NULL); // the last to be added runs first, before HIP's
}

static void die(int number) {
	signal(number, SIG_DFL);
	raise(number);
}

// Go hands a crash in C code to the handler that it found installed. If it
// found none, it takes a crash in the program's callback for its own, and
// prints its stacks.
static void keep_crashes_plain(void) {
	static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE};
	for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) {
		struct sigaction old;
		if (sigaction(crashes[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(crashes[i], &(struct sigaction){.sa_handler = die, .sa_flags = SA_ONSTACK}, NULL);
	}
}

// Under the checks, a thread that allocates or frees leaves its return addresses here for the core.
enum { MAX_CALLERS = 64 };
bool checking;
static __thread void *callers[MAX_CALLERS + 1];

static void **get_callers(void) { return callers; }

static inline bool allocates_or_frees(const char *call) {
	return strcmp(call, "memory_allocate") == 0 || strcmp(call, "amd_memory_pool_allocate") == 0 ||
	       strcmp(call, "memory_free") == 0 || strcmp(call, "amd_memory_pool_free") == 0 ||
	       strcmp(call, "block_allocated") == 0 || strcmp(call, "block_freed") == 0 ||
	       strcmp(call, "amd_vmem_unmap") == 0;
}

bool checks_are_wanted(void) {
	const char *checks = getenv("WAVETANK_CHECK");
	return checks && *checks;
}

// open_core loads the core from the folder that holds this library. After a
// failure, dlerror has the reason.
static bool open_core(void) {
	Dl_info self;
	char resolved[PATH_MAX], path[PATH_MAX];
	if (!dladdr(&core, &self))
		return false;
	const char *front = realpath(self.dli_fname, resolved) ? resolved : self.dli_fname;
	const char *slash = strrchr(front, '/');
	snprintf(path, sizeof path, "%.*slibwavetank-core.so", slash ? (int)(slash + 1 - front) : 0, front);

	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	return library && resolve(library, "wavetank_started", &core.started) &&
	       resolve(library, "wavetank_exiting", &core.exiting)
#define OWN(name, n, otherwise) &&resolve(library, "wavetank_" #name, &core.name)
	       OWN_CALLS
#undef OWN
#define STATUS_AS VALUE
#define VALUE(name, export, n) &&resolve(library, "wavetank_" #export, &core.name)
#define UNSUPPORTED(name)
#include "symbols.h"
		;
}

// refuse explains why this process gets no GPU. With no core to keep its record,
// it leaves `wavetank run` a note in the form that internal/run/record reads.
static void refuse(const char *reason, const char *detail) {
	fprintf(stderr, "wavetank: %s: %s\n", reason, detail);
	const char *records = getenv("WAVETANK_RECORDS");
	if (!records || !*records)
		return;
	char path[PATH_MAX], program[PATH_MAX];
	snprintf(path, sizeof path, "%s/%d-XXXXXX.refused", records, getpid());
	int note = mkostemps(path, strlen(".refused"), O_CLOEXEC);
	if (note < 0)
		return;
	dprintf(note, "%s%c%s: %s", realpath("/proc/self/exe", program) ? program : "", '\0', reason, detail);
	close(note);
}

// give_up ends a process whose call can neither be served nor fail. A forked
// child that is only running HIP's destructors keeps its own exit status.
static word give_up(void) {
	fflush(NULL);
	_exit(exit_status < 0 ? EXIT_WAVETANK_FAILED : exit_status);
}

static void load(void) {
	char reason[256];
	if (!fits_limits(reason, sizeof reason)) {
		refuse("cannot start the GPU", reason);
		give_up();
	}
	pthread_atfork(NULL, NULL, note_fork);
	keep_crashes_plain();

	// Go's threads inherit this mask, and so leave the program's signals to
	// its own threads. Go also raises the limit on files, which breaks select.
	sigset_t all, mask;
	struct rlimit files;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	getrlimit(RLIMIT_NOFILE, &files);

	if (open_core()) {
		checking = checks_are_wanted();
		core.started(get_callers, &wavetank_show_driver);
		state = READY;
	} else {
		refuse("cannot load the core of the HSA library", dlerror());
		state = BROKEN;
	}

	setrlimit(RLIMIT_NOFILE, &files);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

// ready loads the core if need be, and reports whether it can be called.
static bool ready(void) {
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	static atomic_flag told = ATOMIC_FLAG_INIT;
	if (state == UNUSED)
		pthread_once(&once, load);
	if (state == FORKED && exit_status < 0 && !atomic_flag_test_and_set(&told))
		refuse("this process was forked after its parent first used the GPU, so it cannot use it",
		       "fork earlier, or exec");
	return state == READY;
}

// Go may start a thread during any call, and a thread inherits MXCSR. So calls
// run with the default, or -ffast-math in the program would reach the kernels.
#define FORWARD(name, n, otherwise)                                         \
	word hsa_##name(LIST##n(word)) {                                    \
		unsigned mxcsr = _mm_getcsr();                              \
		bool unusual = (mxcsr & ~MXCSR_FLAGS) != MXCSR_DEFAULT;     \
		if (unusual)                                                \
			_mm_setcsr(MXCSR_DEFAULT);                          \
		if (allocates_or_frees(#name) && checking)                  \
			callers[backtrace(callers, MAX_CALLERS)] = NULL;    \
		word result = ready() ? core.name(LIST##n()) : (otherwise); \
		if (unusual)                                                \
			_mm_setcsr(mxcsr);                                  \
		return result;                                              \
	}

#define OWN(name, n, otherwise) FORWARD(name, n, otherwise)
OWN_CALLS

#define STATUS_AS(name, core, n) FORWARD(name, n, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE)
#define VALUE(name, core, n) FORWARD(name, n, give_up())
#define UNSUPPORTED(name) \
	word hsa_##name(void) { return hsa_unsupported((word) "hsa_" #name); }
#include "symbols.h"

bool finished;

// HIP depends on this library, so its destructors, which still use the GPU,
// have run by now.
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
