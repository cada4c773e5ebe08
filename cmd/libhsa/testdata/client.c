// A plain HSA program: client CASE [CODE_OBJECT]. It prints "ok" if the case passes.
#include "client.h"
#include "endurance.h"
#include "survival.h"

static void dispatch(void) {
	enum { N = 100 };
	int host[N], *locked;
	for (int i = 0; i < N; i++)
		host[i] = 1000 * i;
	start();
	load();
	int *device = allocate(device_pool, sizeof host);
	OK(hsa_memory_copy(device, host, sizeof host));
	OK(hsa_amd_memory_lock(host, sizeof host, &gpu, 1, (void **)&locked));

	hsa_signal_t ran = launch("add_index.kd", N, device, NULL), copied = new_signal(1);
	OK(hsa_amd_memory_async_copy(locked, cpu, device, gpu, sizeof host, 1, &ran, copied));
	await(copied);
	for (int i = 0; i < N; i++)
		CHECK(host[i] == 1001 * i + 7);

	hsa_amd_profiling_dispatch_time_t time;
	OK(hsa_amd_profiling_get_dispatch_time(gpu, ran, &time));
	CHECK(0 < time.start && time.start < time.end);

	// The last arguments of this call are on the stack.
	hsa_pitched_ptr_t to = {locked, 4, 0}, from = {device, 40, 0};
	hsa_dim3_t origin = {0, 0, 0}, column = {4, 0, 0}, size = {4, 10, 1};
	hsa_signal_store_relaxed(copied, 1);
	OK(hsa_amd_memory_async_copy_rect(&to, &origin, &from, &column, &size, gpu, hsaDeviceToHost, 0, NULL, copied));
	await(copied);
	CHECK(host[9] == 1001 * 91 + 7);
}

static void pointer_info(void) {
	start();
	char *p = allocate(device_pool, 100);
	hsa_amd_pointer_info_t info = {.size = offsetof(hsa_amd_pointer_info_t, userData), .userData = p};
	hsa_agent_t *agents;
	uint32_t count;
	OK(hsa_amd_pointer_info(p + 50, &info, malloc, &count, &agents));
	CHECK(info.type == HSA_EXT_POINTER_TYPE_HSA && info.agentBaseAddress == p && info.sizeInBytes == 100);
	CHECK(info.userData == p); // past the size that was given
	CHECK(count == 1 && agents[0].handle == gpu.handle);
}

static hsa_status_t keep_cache(hsa_cache_t cache, void *kept) { return *(hsa_cache_t *)kept = cache, HSA_STATUS_SUCCESS; }
static hsa_status_t keep_wavefront(hsa_wavefront_t w, void *kept) { return *(hsa_wavefront_t *)kept = w, HSA_STATUS_SUCCESS; }
static void note_address(void *address, void *noted) { *(void **)noted = address; }

static void descriptions(void) {
	start();
	hsa_cache_t cache;
	uint8_t level;
	OK(hsa_agent_iterate_caches(gpu, keep_cache, &cache));
	OK(hsa_cache_get_info(cache, HSA_CACHE_INFO_LEVEL, &level));
	hsa_isa_t isa;
	hsa_wavefront_t wavefront;
	uint32_t lanes, mask[4] = {0xf0};
	OK(hsa_agent_get_info(gpu, HSA_AGENT_INFO_ISA, &isa));
	OK(hsa_isa_iterate_wavefronts(isa, keep_wavefront, &wavefront));
	OK(hsa_wavefront_get_info(wavefront, HSA_WAVEFRONT_INFO_SIZE, &lanes));
	const char *name;
	OK(hsa_extension_get_name(HSA_EXTENSION_IMAGES, &name));
	CHECK(level == 2 && lanes == 64 && strcmp(name, "HSA_EXTENSION_IMAGES") == 0);

	hsa_queue_t *queue = new_queue(NULL);
	OK(hsa_amd_queue_cu_set_mask(queue, 32, mask));
	OK(hsa_amd_queue_cu_get_mask(queue, 128, mask));
	CHECK(mask[0] == 0xf0 && mask[1] == 0);
	OK(hsa_amd_queue_cu_set_mask(queue, 0, NULL));
	OK(hsa_amd_queue_cu_get_mask(queue, 128, mask));
	CHECK(mask[2] == UINT32_MAX && mask[3] == 0xff); // of 104

	char *p = allocate(device_pool, 100);
	void *freed = NULL, *unwatched = NULL;
	hsa_amd_pointer_info_t info = {.size = sizeof info};
	OK(hsa_amd_pointer_info_set_userdata(p, &info));
	OK(hsa_amd_pointer_info(p + 1, &info, NULL, NULL, NULL));
	OK(hsa_amd_register_deallocation_callback(p + 8, note_address, &freed));
	OK(hsa_amd_register_deallocation_callback(p, note_address, &unwatched));
	OK(hsa_amd_deregister_deallocation_callback(p, note_address));
	OK(hsa_amd_memory_pool_free(p));
	CHECK(info.userData == &info && freed == p + 8 && !unwatched);
}

static bool count_down(hsa_signal_value_t value, void *s) {
	hsa_signal_subtract_relaxed(*(hsa_signal_t *)s, 1);
	return value > 1;
}

static void signals(void) {
	start();
	hsa_signal_t s = new_signal(0xc);
	hsa_signal_or_relaxed(s, 0x3);
	hsa_signal_and_scacquire(s, 0x1e);
	hsa_signal_xor_screlease(s, 0x6);
	hsa_signal_add_scacq_screl(s, -10);
	CHECK(hsa_signal_cas_relaxed(s, 0, 1) == -2 && hsa_signal_cas_relaxed(s, -2, 1) == -2);
	CHECK(hsa_signal_exchange_relaxed(s, 5) == 1);
	CHECK(hsa_signal_wait_relaxed(s, HSA_SIGNAL_CONDITION_LT, 5, 1000000, HSA_WAIT_STATE_ACTIVE) == 5);
	OK(hsa_amd_signal_async_handler(s, HSA_SIGNAL_CONDITION_NE, 0, count_down, &s));

	hsa_signal_t list[] = {new_signal(1), s}, which;
	for (int i = 0; i < 2; i++) { // only HIP 5 gets a signal twice
		which = list[0];
		OK(hsa_signal_create(1, 0, NULL, &list[0]));
		CHECK(list[0].handle != which.handle);
	}
	hsa_signal_condition_t conditions[] = {HSA_SIGNAL_CONDITION_EQ, HSA_SIGNAL_CONDITION_EQ};
	hsa_signal_value_t zeros[] = {0, 0}, value = -1;
	hsa_signal_group_t group;
	OK(hsa_signal_group_create(2, list, 1, &cpu, &group));
	OK(hsa_signal_group_wait_any_relaxed(group, conditions, zeros, HSA_WAIT_STATE_BLOCKED, &which, &value));
	CHECK(which.handle == s.handle && value == 0);
	CHECK(hsa_amd_signal_wait_any(2, list, conditions, zeros, 0, HSA_WAIT_STATE_ACTIVE, NULL) == 1);
	CHECK(hsa_amd_signal_wait_any(1, list, conditions, zeros, 0, HSA_WAIT_STATE_ACTIVE, NULL) == UINT32_MAX);
}

static void errors(void) {
	const char *text;
	void *p;
	FAILS(hsa_iterate_agents(keep_agent, NULL), HSA_STATUS_ERROR_NOT_INITIALIZED);
	OK(hsa_status_string(HSA_STATUS_ERROR_INVALID_AGENT, &text));
	CHECK(strstr(text, "HSA_STATUS_ERROR_INVALID_AGENT"));
	start();
	FAILS(hsa_status_string(12345, &text), HSA_STATUS_ERROR_INVALID_ARGUMENT);
	FAILS(hsa_iterate_agents(NULL, NULL), HSA_STATUS_ERROR_INVALID_ARGUMENT);
	FAILS(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, NULL), HSA_STATUS_ERROR_INVALID_ARGUMENT);
	FAILS(hsa_signal_create(0, 1, NULL, &(hsa_signal_t){0}), HSA_STATUS_ERROR_INVALID_ARGUMENT);
	FAILS(hsa_signal_destroy((hsa_signal_t){64}), HSA_STATUS_ERROR_INVALID_SIGNAL);
	FAILS(hsa_queue_destroy((hsa_queue_t *)&p), HSA_STATUS_ERROR_INVALID_QUEUE);
	FAILS(hsa_code_object_reader_create_from_file(-1, &(hsa_code_object_reader_t){0}), HSA_STATUS_ERROR_INVALID_FILE);
	FAILS(hsa_amd_ipc_memory_detach(&p), HSA_STATUS_ERROR_INVALID_ARGUMENT);
	FAILS(hsa_amd_spm_acquire(gpu), HSA_STATUS_ERROR);
}

// The program's threads, limits, floating-point mode, variables and signals stay its own.
static void manners(void) {
	enum { FLUSH_DENORMALS = 0x8040 };
	CHECK(entries("/proc/self/task") == 1);
	struct rlimit files;
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = 200;
	setrlimit(RLIMIT_NOFILE, &files);
	_mm_setcsr(_mm_getcsr() | FLUSH_DENORMALS);
	OK(hsa_init());
	OK(hsa_shut_down());
	setenv("WAVETANK_GPU", "gfx942", 1);
	start();

	char name[64];
	OK(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, name));
	CHECK(strcmp(name, "gfx942") == 0);
	CHECK((_mm_getcsr() & FLUSH_DENORMALS) == FLUSH_DENORMALS);
	CHECK(getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur == 200);

	sigset_t term;
	int number;
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	kill(getpid(), SIGTERM);
	CHECK(sigwait(&term, &number) == 0);
}

static int status_of_child_that_inits(void) {
	int status;
	if (fork() == 0)
		exit(hsa_init() == HSA_STATUS_SUCCESS ? 0 : 3);
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void forks(void) {
	CHECK(status_of_child_that_inits() == 0);
	start();
	CHECK(status_of_child_that_inits() == 3);
}

static void give_up(hsa_status_t status, hsa_queue_t *queue, void *data) {
	CHECK(status == HSA_STATUS_ERROR_EXCEPTION && queue->size == 64 && data == &gpu);
	abort(); // as HIP does
}

static void fault(const char *kernel) {
	start();
	load();
	printf("buffered\n");
	await(launch(kernel, 1, NULL, give_up));
}

static void trap(void) { fault("trap.kd"); }
static void wild_pointer(void) { fault("add_index.kd"); }

static void bad_signal(void) {
	start();
	hsa_signal_load_relaxed((hsa_signal_t){64});
}

static void store_to(void *p) { *(volatile int *)p = 1; }

static void crashing_callback(void) {
	start();
	OK(hsa_amd_async_function(store_to, NULL));
	await(new_signal(1));
}

int main(int argc, char **argv) {
#define CASE(name) {#name, name}
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		CASE(dispatch), CASE(pointer_info), CASE(signals), CASE(errors), CASE(manners), CASE(forks),
		CASE(cycles), CASE(launches), CASE(revoked_data), CASE(revoked_fetch), CASE(few_addresses), CASE(descriptions),
		CASE(trap), CASE(wild_pointer), CASE(bad_signal), CASE(crashing_callback),
	};
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	code_path = argv[argc - 1];
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			puts("ok");
		}
}
