// The launcher's runtime for Wavetank. It calls HSA directly, and so serves GPUs that no HIP knows.
// It takes a list of kernels, with commas between, and runs each in turn on the same arguments.
#include <elf.h>
#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launcher.h"

#define OK(call) check(call, #call)

static hsa_agent_t gpu;
static hsa_amd_memory_pool_t host_pool, device_pool;
static hsa_executable_t executable;
static hsa_queue_t *queue;

enum { max_kernels = 256, kernarg_bytes = 4096 };
static hsa_kernel_dispatch_packet_t packets[max_kernels];
static int kernel_count;
static char *kernarg;
static hsa_signal_t done;

// From version 5 of the code object on, blockDim and gridDim come from these hidden arguments, which follow the
// given ones. Before that, they come from the packet. All other hidden arguments are zero.
struct hidden_sizes {
    uint32_t block_count[3];
    uint16_t group_size[3], remainder[3];
    uint64_t reserved[2], global_offset[3];
    uint16_t grid_dims;
};
static bool has_hidden_sizes;

static void check(hsa_status_t status, const char *call) {
    const char *text = "unknown status";
    if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK) return;
    hsa_status_string(status, &text);
    die("%s: %s", call, text);
}

static void queue_failed(hsa_status_t status, hsa_queue_t *failed, void *unused) { check(status, "the queue"); }

static hsa_status_t keep_first_pool(hsa_amd_memory_pool_t pool, void *kept) {
    *(hsa_amd_memory_pool_t *)kept = pool;
    return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t keep_agent(hsa_agent_t agent, void *unused) {
    hsa_device_type_t type;
    OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
    if (type == HSA_DEVICE_TYPE_GPU) gpu = agent;
    OK(hsa_amd_agent_iterate_memory_pools(agent, keep_first_pool, type == HSA_DEVICE_TYPE_GPU ? &device_pool : &host_pool));
    return HSA_STATUS_SUCCESS;
}

static void *allocate_in(hsa_amd_memory_pool_t pool, size_t size) {
    void *buffer;
    OK(hsa_amd_memory_pool_allocate(pool, size, 0, &buffer));
    OK(hsa_amd_agents_allow_access(1, &gpu, NULL, buffer));
    return buffer;
}

static hsa_kernel_dispatch_packet_t packet_for(const char *kernel, int length) {
    hsa_kernel_dispatch_packet_t packet = {
        .header = HSA_PACKET_TYPE_INVALID, .setup = 3, .kernarg_address = kernarg, .completion_signal = done};
    char name[256];
    hsa_executable_symbol_t symbol;
    snprintf(name, sizeof name, "%.*s.kd", length, kernel);
    OK(hsa_executable_get_symbol_by_name(executable, name, &gpu, &symbol));
    OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet.kernel_object));
    OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, &packet.group_segment_size));
    OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, &packet.private_segment_size));
    return packet;
}

static int code_object_version(int descriptor) {
    unsigned char ident[EI_NIDENT];
    if (pread(descriptor, ident, sizeof ident, 0) != sizeof ident) die("the code object has no ELF header");
    return ident[EI_ABIVERSION] + 2; // the first ABI is that of version 2
}

void load_kernel(const char *file, const char *names) {
    hsa_code_object_reader_t reader;
    int descriptor = open(file, O_RDONLY);
    if (descriptor < 0) die("%s: %m", file);
    has_hidden_sizes = code_object_version(descriptor) >= 5;
    OK(hsa_init());
    OK(hsa_iterate_agents(keep_agent, NULL));
    OK(hsa_code_object_reader_create_from_file(descriptor, &reader));
    OK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &executable));
    OK(hsa_executable_load_agent_code_object(executable, gpu, reader, NULL, NULL));
    OK(hsa_executable_freeze(executable, NULL));
    OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_SINGLE, queue_failed, NULL, UINT32_MAX, UINT32_MAX, &queue));
    OK(hsa_signal_create(1, 0, NULL, &done));
    kernarg = memset(allocate_in(host_pool, kernarg_bytes), 0, kernarg_bytes);
    for (const char *name = names; *name; name += *name == ',') {
        int length = strcspn(name, ",");
        if (kernel_count == max_kernels) die("there are more than %d kernels", max_kernels);
        packets[kernel_count++] = packet_for(name, length);
        name += length;
    }
}

void *allocate(size_t size) { return allocate_in(device_pool, size); }

void upload(void *buffer, const void *from, size_t size) { OK(hsa_memory_copy(buffer, from, size)); }

void download(void *to, void *buffer, size_t size) { OK(hsa_memory_copy(to, buffer, size)); }

static void dispatch(hsa_kernel_dispatch_packet_t packet) {
    hsa_signal_store_relaxed(done, 1);
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    hsa_kernel_dispatch_packet_t *slot = (hsa_kernel_dispatch_packet_t *)queue->base_address + index % queue->size;
    uint16_t header = HSA_PACKET_TYPE_KERNEL_DISPATCH | HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    *slot = packet;
    __atomic_store_n(&slot->header, header, __ATOMIC_RELEASE);
    hsa_signal_store_screlease(queue->doorbell_signal, index);
    while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED)) {}
}

// put_argument writes an argument after the one that ends at end, and returns its own end.
static size_t put_argument(size_t end, const void *value, size_t size, size_t alignment) {
    size_t start = (end + alignment - 1) / alignment * alignment;
    if (start + size > kernarg_bytes) die("the arguments take more than %d bytes", kernarg_bytes);
    memcpy(kernarg + start, value, size);
    return start + size;
}

static void put_hidden_sizes(size_t end, const size_t grid[3], const size_t group[3]) {
    struct hidden_sizes hidden = {.grid_dims = 3};
    for (int i = 0; i < 3; i++) {
        hidden.block_count[i] = grid[i] / group[i];
        hidden.group_size[i] = group[i];
        hidden.remainder[i] = grid[i] % group[i];
    }
    put_argument(end, &hidden, sizeof hidden, _Alignof(struct hidden_sizes));
}

void launch(const size_t grid[3], const size_t group[3], struct argument *arguments, int count) {
    size_t end = 0;
    for (struct argument *a = arguments; a < arguments + count; a++) {
        size_t size = a->buffer ? sizeof a->buffer : a->size;
        end = put_argument(end, a->buffer ? &a->buffer : a->host, size, size);
    }
    if (has_hidden_sizes) put_hidden_sizes(end, grid, group);
    for (hsa_kernel_dispatch_packet_t *p = packets; p < packets + kernel_count; p++) {
        p->grid_size_x = grid[0], p->grid_size_y = grid[1], p->grid_size_z = grid[2];
        p->workgroup_size_x = group[0], p->workgroup_size_y = group[1], p->workgroup_size_z = group[2];
        dispatch(*p);
    }
}
