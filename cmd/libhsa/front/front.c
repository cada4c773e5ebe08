// The front of libhsa-runtime64.so.1. It carries the exported symbols, and
// loads the Go core at the first call, so that a shell or test runner that
// merely inherits LD_PRELOAD never starts a Go runtime. It also shields the
// program and that runtime from each other.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <xmmintrin.h>

enum {
	HSA_STATUS_SUCCESS = 0,
	HSA_STATUS_ERROR = 0x1000,
	HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS = 0x100d,
	HSA_STATUS_ERROR_INVALID_RUNTIME_STATE = 0x1025,
	HIP_ERROR_NOT_INITIALIZED = 3,
	HIP_ERROR_INVALID_IMAGE = 200,
	HIP_ERROR_NO_BINARY_FOR_GPU = 209,
	EXIT_WAVETANK_FAILED = 125,
	MXCSR_DEFAULT = 0x1f80,
	MXCSR_FLAGS = 0x3f,
};

// Every HSA argument and result is an integer, a pointer or a one-word handle,
// and travels in a register or stack slot of its own. To forward a call, it is
// enough to know how many there are.
typedef uintptr_t word;

#define LIST0(type)
#define LIST1(type) type a
#define LIST2(type) LIST1(type), type b
#define LIST3(type) LIST2(type), type c
#define LIST4(type) LIST3(type), type d
#define LIST5(type) LIST4(type), type e
#define LIST6(type) LIST5(type), type f
#define LIST7(type) LIST6(type), type g
#define LIST8(type) LIST7(type), type h
#define LIST10(type) LIST8(type), type i, type j

static struct {
	void (*started)(void **(*callers)(void));
	void (*exiting)(void);
	word (*check_module)(word path);
	word (*claim)(word memory, word held);
	word (*hip5_signal_create)(word value, word result);
#define STATUS_AS VALUE
#define VALUE(name, core, n) word (*name)(LIST##n(word));
#define UNSUPPORTED(name)
#include "symbols.h"
} core;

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
static bool checking;
static __thread void *callers[MAX_CALLERS + 1];

static void **get_callers(void) { return callers; }

static inline bool allocates_or_frees(const char *call) {
	return strcmp(call, "memory_allocate") == 0 || strcmp(call, "amd_memory_pool_allocate") == 0 ||
	       strcmp(call, "memory_free") == 0 || strcmp(call, "amd_memory_pool_free") == 0;
}

static bool resolve(void *library, const char *name, void *slot) {
	void *function = dlsym(library, name);
	memcpy(slot, &function, sizeof function);
	return function != NULL;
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
	       resolve(library, "wavetank_exiting", &core.exiting) &&
	       resolve(library, "wavetank_check_module", &core.check_module) &&
	       resolve(library, "wavetank_claim", &core.claim) &&
	       resolve(library, "wavetank_hip5_signal_create", &core.hip5_signal_create)
#define STATUS_AS VALUE
#define VALUE(name, export, n) &&resolve(library, "wavetank_" #export, &core.name)
#define UNSUPPORTED(name)
#include "symbols.h"
		;
}

// refuse explains why this process gets no GPU. With no core to keep its record,
// it leaves `wavetank run` a note in the form that internal/record reads.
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

static void load(void) {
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
		const char *checks = getenv("WAVETANK_CHECK");
		checking = checks && *checks;
		core.started(get_callers);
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

// give_up ends a process whose call can neither be served nor fail. A forked
// child that is only running HIP's destructors keeps its own exit status.
static word give_up(void) {
	fflush(NULL);
	_exit(exit_status < 0 ? EXIT_WAVETANK_FAILED : exit_status);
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

#define STATUS_AS(name, core, n) FORWARD(name, n, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE)
#define VALUE(name, core, n) FORWARD(name, n, give_up())
#define UNSUPPORTED(name)                                                            \
	word hsa_##name(void) {                                                      \
		static atomic_flag told = ATOMIC_FLAG_INIT;                          \
		if (!atomic_flag_test_and_set(&told))                                \
			fputs("wavetank: hsa_" #name " is not supported\n", stderr); \
		return HSA_STATUS_ERROR;                                             \
	}
#include "symbols.h"

static FORWARD(check_module, 1, HSA_STATUS_SUCCESS)
static FORWARD(claim, 2, HSA_STATUS_SUCCESS)
static FORWARD(hip5_signal_create, 2, HSA_STATUS_ERROR_INVALID_RUNTIME_STATE)

static bool file_name_starts(const char *path, const char *prefix) {
	const char *slash = strrchr(path, '/');
	return strncmp(slash ? slash + 1 : path, prefix, strlen(prefix)) == 0;
}

static bool is_in_hip5(const void *code) {
	Dl_info object;
	return dladdr(code, &object) && file_name_starts(object.dli_fname, "libamdhip64.so.5");
}

// HIP 5.2's doorbell for host calls needs care: see internal/hsa/hostcall.go.
// It starts at 1 and names no consumers, which spares other signals the lookup.
word hsa_signal_create(word value, word count, word consumers, word result) {
	if (value == 1 && (uint32_t)count == 0 && is_in_hip5(__builtin_return_address(0)))
		return hsa_hip5_signal_create(value, result);
	return hsa_amd_signal_create(value, count, consumers, 0, result);
}

static int find_hip(struct dl_phdr_info *object, size_t size, void *path) {
	(void)size;
	if (!file_name_starts(object->dlpi_name, "libamdhip64"))
		return 0;
	*(const char **)path = object->dlpi_name;
	return 1;
}

// resolve_in_hip finds HIP's own function, even if HIP was opened with RTLD_LOCAL.
static bool resolve_in_hip(const char *name, void *slot) {
	if (resolve(RTLD_NEXT, name, slot))
		return true;
	const char *path;
	void *hip = dl_iterate_phdr(find_hip, &path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	if (!hip)
		return false;
	bool found = resolve(hip, name, slot);
	dlclose(hip);
	return found;
}

// HIP crashes on a damaged file before HSA sees it, so the core looks first.
int hipModuleLoad(void *module, const char *path) {
	int (*next)(void *, const char *);
	if (!resolve_in_hip("hipModuleLoad", &next))
		return HIP_ERROR_NOT_INITIALIZED;
	switch (module && path ? (uint32_t)hsa_check_module((word)path) : HSA_STATUS_SUCCESS) {
	case HSA_STATUS_SUCCESS:
		return next(module, path);
	case HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS:
		return HIP_ERROR_NO_BINARY_FOR_GPU;
	default:
		return HIP_ERROR_INVALID_IMAGE;
	}
}

// HIP allocates for its own needs too, even within these calls. What they
// return is the program's, and so may leak.
#define ALLOCATOR(name, parameters, ...)                  \
	int name parameters {                             \
		int(*next) parameters;                    \
		if (!resolve_in_hip(#name, &next))        \
			return HIP_ERROR_NOT_INITIALIZED; \
		int status = next(memory, __VA_ARGS__);   \
		if (status == 0 && checking)              \
			hsa_claim(*memory, true);         \
		return status;                            \
	}

struct extent {
	word width, height, depth;
};

ALLOCATOR(hipMalloc, (word *memory, LIST1(word)), LIST1())
ALLOCATOR(hipExtMallocWithFlags, (word *memory, LIST2(word)), LIST2())
ALLOCATOR(hipMallocPitch, (word *memory, LIST3(word)), LIST3())
ALLOCATOR(hipMemAllocPitch, (word *memory, LIST4(word)), LIST4())
ALLOCATOR(hipMalloc3D, (word *memory, struct extent size), size)

// HIP may keep memory that the program has given up, as it does for a graph.
int hipFree(word memory) {
	int (*next)(word);
	if (!resolve_in_hip("hipFree", &next))
		return HIP_ERROR_NOT_INITIALIZED;
	if (checking)
		hsa_claim(memory, false);
	return next(memory);
}

static bool wants_driver(const char *program) {
	return file_name_starts(program, "rocminfo") || file_name_starts(program, "amdgpu-arch") ||
	       file_name_starts(program, "offload-arch");
}

// A tool that finds no GPU without a driver starts again with the signs of one.
__attribute__((constructor)) static void show_driver(int argc, char **argv) {
	static const char driver[] = "libwavetank-driver.so";
	const char *preloaded = getenv("LD_PRELOAD");
	Dl_info self;
	if (argc < 1 || !wants_driver(argv[0]) || !preloaded || strstr(preloaded, driver) || !dladdr(&core, &self))
		return;
	const char *slash = strrchr(self.dli_fname, '/');
	char *both;
	if (slash && asprintf(&both, "%s:%.*s/%s", preloaded, (int)(slash - self.dli_fname), self.dli_fname, driver) > 0 &&
	    setenv("LD_PRELOAD", both, 1) == 0)
		execv("/proc/self/exe", argv);
}

static bool is_traced(void) {
	int tracer = 0;
	char line[256];
	FILE *status = fopen("/proc/self/status", "re");
	while (status && fgets(line, sizeof line, status) && sscanf(line, "TracerPid: %d", &tracer) != 1)
		;
	if (status)
		fclose(status);
	return tracer != 0;
}

// HIP depends on this library, so its destructors, which still use the GPU,
// have run by now.
__attribute__((destructor)) static void finish(void) {
	if (state != READY)
		return;
	unsigned mxcsr = _mm_getcsr(); // kernels may still run, on threads that start now
	_mm_setcsr(MXCSR_DEFAULT);
	core.exiting();
	_mm_setcsr(mxcsr);
	if (is_traced()) // gdb hangs if a process ends while it starts a thread, as Go may just have begun to
		usleep(100000);
}
