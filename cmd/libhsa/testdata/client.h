// What the cases of client.c share.
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

#define CHECK(condition) check(condition, #condition)
#define FAILS(call, status) check((int)(call) == (int)(status), #call)
#define OK(call) check((call) == HSA_STATUS_SUCCESS, #call)

static void check(bool holds, const char *what) {
	if (!holds) {
		printf("failed: %s\n", what);
		exit(1);
	}
}

static const char *code_path;
static hsa_agent_t cpu, gpu, gpus[64]; // gpu is the one in use
static int gpu_count;
static hsa_amd_memory_pool_t host_pool, device_pool;
static hsa_executable_t executable;

static hsa_status_t keep_first_pool(hsa_amd_memory_pool_t pool, void *kept) {
	*(hsa_amd_memory_pool_t *)kept = pool;
	return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t keep_agent(hsa_agent_t agent, void *unused) {
	hsa_device_type_t type;
	OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
	*(type == HSA_DEVICE_TYPE_GPU ? &gpus[gpu_count++] : &cpu) = agent;
	return HSA_STATUS_SUCCESS;
}

static void use_gpu(int i) {
	gpu = gpus[i];
	FAILS(hsa_amd_agent_iterate_memory_pools(gpu, keep_first_pool, &device_pool), HSA_STATUS_INFO_BREAK);
}

static void start(void) {
	OK(hsa_init());
	gpu_count = 0;
	OK(hsa_iterate_agents(keep_agent, NULL));
	FAILS(hsa_amd_agent_iterate_memory_pools(cpu, keep_first_pool, &host_pool), HSA_STATUS_INFO_BREAK);
	use_gpu(0);
}

static void *allocate(hsa_amd_memory_pool_t pool, size_t size) {
	void *p;
	OK(hsa_amd_memory_pool_allocate(pool, size, 0, &p));
	OK(hsa_amd_agents_allow_access(1, &gpu, NULL, p));
	return p;
}

static hsa_signal_t new_signal(hsa_signal_value_t value) {
	hsa_signal_t s;
	OK(hsa_signal_create(value, 0, NULL, &s));
	return s;
}

static void await(hsa_signal_t s) {
	CHECK(hsa_signal_wait_scacquire(s, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED) == 0);
}

static void load(void) {
	hsa_code_object_reader_t reader;
	int file = open(code_path, O_RDONLY);
	OK(hsa_code_object_reader_create_from_file(file, &reader));
	OK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &executable));
	OK(hsa_executable_agent_global_variable_define(executable, gpu, "outside", allocate(device_pool, 4)));
	OK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
	OK(hsa_executable_freeze(executable, NULL));
	OK(hsa_code_object_reader_destroy(reader));
	close(file);
}

typedef void error_callback(hsa_status_t, hsa_queue_t *, void *);

static hsa_queue_t *new_queue(error_callback *on_error) {
	hsa_queue_t *queue;
	OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_SINGLE, on_error, &gpu, UINT32_MAX, UINT32_MAX, &queue));
	OK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
	return queue;
}

// packet_for describes a launch of a kernel with one argument. It has a completion signal of its own.
static hsa_kernel_dispatch_packet_t packet_for(const char *kernel, uint32_t items, void *argument) {
	void **kernarg = allocate(host_pool, 512);
	kernarg[0] = argument;
	hsa_kernel_dispatch_packet_t packet = {
		.header = HSA_PACKET_TYPE_INVALID, .setup = 1, .workgroup_size_x = 64, .grid_size_x = items,
		.kernarg_address = kernarg, .completion_signal = new_signal(1),
	};
	hsa_executable_symbol_t symbol;
	OK(hsa_executable_get_symbol_by_name(executable, kernel, &gpu, &symbol));
	OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet.kernel_object));
	return packet;
}

// submit needs the queue to have room.
static hsa_signal_t submit(hsa_queue_t *queue, hsa_kernel_dispatch_packet_t packet) {
	uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
	CHECK(hsa_queue_cas_write_index_relaxed(queue, index, 9) == index + 1);
	hsa_kernel_dispatch_packet_t *slot = (hsa_kernel_dispatch_packet_t *)queue->base_address + index % queue->size;
	*slot = packet;
	__atomic_store_n(&slot->header, HSA_PACKET_TYPE_KERNEL_DISPATCH, __ATOMIC_RELEASE);
	hsa_signal_store_screlease(queue->doorbell_signal, index);
	return packet.completion_signal;
}

// launch runs a kernel on a new queue, and returns its completion signal.
static hsa_signal_t launch(const char *kernel, uint32_t items, void *argument, error_callback *on_error) {
	return submit(new_queue(on_error), packet_for(kernel, items, argument));
}

static int entries(const char *path) {
	DIR *dir = opendir(path);
	int n = 0;
	while (readdir(dir))
		n++;
	closedir(dir);
	return n - 2;
}
