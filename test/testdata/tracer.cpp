// A tracer that uses HSA as roctracer and rocprofiler-sdk do, and prints a line for each thing that it sees.
// It can attach as a library of HSA_TOOLS_LIB, or stand in for rocprofiler-sdk behind rocprofiler-register.
#define AMD_INTERNAL_BUILD // which only changes the paths that the next header includes
#include <hsa/hsa_api_trace.h>
#include <hsa/hsa_ven_amd_loader.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition)
#define OK(call) check((call) == HSA_STATUS_SUCCESS, #call)

namespace {

// These have the runtime's own functions. Older headers describe only the start of each table.
CoreApiTable core;
AmdExtTable amd;
hsa_ven_amd_loader_1_01_pfn_t loader;

// HIP may still launch kernels as the process exits, so these are never destroyed.
auto &kernels_lock = *new std::mutex;
auto &kernel_names = *new std::map<uint64_t, std::string>;

std::atomic<int> in_flight;

void check(bool holds, const char *what) {
	if (!holds) {
		fprintf(stderr, "tracer: failed: %s\n", what);
		_exit(1);
	}
}

uint64_t now() {
	timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1'000'000'000ull + t.tv_nsec;
}

// An Operation is a dispatch or a copy that completes a signal of ours, and then the program's.
struct Operation {
	std::string description;
	hsa_agent_t agent; // none for a copy
	hsa_signal_t theirs, ours;
	uint64_t submitted;
};

bool completed(hsa_signal_value_t, void *data) {
	auto *op = static_cast<Operation *>(data);
	hsa_amd_profiling_dispatch_time_t ran;
	if (op->agent.handle) {
		OK(amd.hsa_amd_profiling_get_dispatch_time_fn(op->agent, op->ours, &ran));
	} else {
		hsa_amd_profiling_async_copy_time_t copied;
		OK(amd.hsa_amd_profiling_get_async_copy_time_fn(op->ours, &copied));
		ran = {copied.start, copied.end};
	}
	const uint64_t clock_error = 100'000;
	CHECK(op->submitted <= ran.start + clock_error && ran.start < ran.end && ran.end <= now() + clock_error);
	puts(op->description.c_str());
	if (op->theirs.handle)
		core.hsa_signal_subtract_screlease_fn(op->theirs, 1);
	OK(core.hsa_signal_destroy_fn(op->ours));
	delete op;
	in_flight--;
	return false;
}

hsa_signal_t track(std::string description, hsa_agent_t agent, hsa_signal_t theirs) {
	hsa_signal_t ours;
	OK(core.hsa_signal_create_fn(1, 0, nullptr, &ours));
	in_flight++;
	auto *op = new Operation{description, agent, theirs, ours, now()};
	OK(amd.hsa_amd_signal_async_handler_fn(ours, HSA_SIGNAL_CONDITION_LT, 1, completed, op));
	return ours;
}

std::string kernel_name(uint64_t object) {
	std::lock_guard<std::mutex> guard(kernels_lock);
	return kernel_names.at(object);
}

void marked(const amd_aql_intercept_marker_t *marker, hsa_queue_t *, uint64_t) {
	*reinterpret_cast<bool *>(marker->user_data[0]) = true;
}

void write_marker(hsa_amd_queue_intercept_packet_writer write) {
	bool called = false;
	amd_aql_intercept_marker_t marker{};
	marker.header = HSA_PACKET_TYPE_VENDOR_SPECIFIC;
	marker.format = AMD_AQL_FORMAT_INTERCEPT_MARKER;
	marker.callback = marked;
	marker.user_data[0] = reinterpret_cast<uint64_t>(&called);
	write(&marker, 1);
	CHECK(called);
}

void intercept(const void *packets, uint64_t count, uint64_t, void *agent,
               hsa_amd_queue_intercept_packet_writer write) {
	for (uint64_t i = 0; i < count; i++) {
		auto packet = static_cast<const hsa_kernel_dispatch_packet_t *>(packets)[i];
		if (uint8_t(packet.header) != HSA_PACKET_TYPE_KERNEL_DISPATCH) {
			write(&packet, 1);
			continue;
		}
		hsa_barrier_and_packet_t after{};
		after.header = HSA_PACKET_TYPE_BARRIER_AND | 1 << HSA_PACKET_HEADER_BARRIER;
		after.completion_signal = packet.completion_signal;
		std::string thread = gettid() == getpid() ? "main" : "other";
		std::string description = "dispatch " + kernel_name(packet.kernel_object) + " " + thread;
		packet.completion_signal = track(description, {reinterpret_cast<uint64_t>(agent)}, {});
		write_marker(write);
		write(&packet, 1);
		write(&after, 1);
	}
}

hsa_status_t create_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                          void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data, uint32_t private_size,
                          uint32_t group_size, hsa_queue_t **queue) {
	OK(amd.hsa_amd_queue_intercept_create_fn(agent, size, type, callback, data, private_size, group_size, queue));
	OK(amd.hsa_amd_profiling_set_profiler_enabled_fn(*queue, true));
	return amd.hsa_amd_queue_intercept_register_fn(*queue, intercept, reinterpret_cast<void *>(agent.handle));
}

hsa_signal_t track_copy(size_t size, hsa_signal_t theirs) { return track("copy " + std::to_string(size), {}, theirs); }

hsa_status_t copy(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent, size_t size,
                  uint32_t count, const hsa_signal_t *dependencies, hsa_signal_t done) {
	return amd.hsa_amd_memory_async_copy_fn(to, to_agent, from, from_agent, size, count, dependencies,
	                                        track_copy(size, done));
}

hsa_status_t copy_on_engine(void *to, hsa_agent_t to_agent, const void *from, hsa_agent_t from_agent, size_t size,
                            uint32_t count, const hsa_signal_t *dependencies, hsa_signal_t done,
                            hsa_amd_sdma_engine_id_t engine, bool force) {
	return amd.hsa_amd_memory_async_copy_on_engine_fn(to, to_agent, from, from_agent, size, count, dependencies,
	                                                  track_copy(size, done), engine, force);
}

hsa_status_t copy_rectangle(const hsa_pitched_ptr_t *to, const hsa_dim3_t *to_offset, const hsa_pitched_ptr_t *from,
                            const hsa_dim3_t *from_offset, const hsa_dim3_t *range, hsa_agent_t agent,
                            hsa_amd_copy_direction_t direction, uint32_t count, const hsa_signal_t *dependencies,
                            hsa_signal_t done) {
	return amd.hsa_amd_memory_async_copy_rect_fn(to, to_offset, from, from_offset, range, agent, direction, count,
	                                             dependencies, track_copy(range->x * range->y * range->z, done));
}

// Like roctracer, this wraps a call in which it has no interest. The runtime must still recognise HIP 5.2's doorbell.
hsa_status_t create_signal(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers, hsa_signal_t *s) {
	OK(core.hsa_signal_create_fn(value, count, consumers, s));
	return HSA_STATUS_SUCCESS;
}

#define INFO(name, result) \
	OK(loader.hsa_ven_amd_loader_loaded_code_object_get_info( \
		code, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_##name, result))

hsa_status_t note_symbol(hsa_executable_t executable, hsa_agent_t, hsa_executable_symbol_t symbol, void *data) {
	auto code = *static_cast<hsa_loaded_code_object_t *>(data);
	hsa_symbol_kind_t kind;
	OK(core.hsa_executable_symbol_get_info_fn(symbol, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind));
	if (kind != HSA_SYMBOL_KIND_KERNEL)
		return HSA_STATUS_SUCCESS;
	uint32_t length, kernarg_size;
	uint64_t object, base, size;
	OK(core.hsa_executable_symbol_get_info_fn(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH, &length));
	std::string name(length, '\0');
	OK(core.hsa_executable_symbol_get_info_fn(symbol, HSA_EXECUTABLE_SYMBOL_INFO_NAME, name.data()));
	OK(core.hsa_executable_symbol_get_info_fn(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object));
	OK(core.hsa_executable_symbol_get_info_fn(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE,
	                                          &kernarg_size));
	INFO(LOAD_BASE, &base);
	INFO(LOAD_SIZE, &size);
	CHECK(object - base < size);

	const void *descriptor;
	hsa_executable_t owner;
	OK(loader.hsa_ven_amd_loader_query_host_address(reinterpret_cast<void *>(object), &descriptor));
	OK(loader.hsa_ven_amd_loader_query_executable(reinterpret_cast<void *>(object), &owner));
	CHECK(static_cast<const uint32_t *>(descriptor)[2] == kernarg_size && owner.handle == executable.handle);

	std::lock_guard<std::mutex> guard(kernels_lock);
	kernel_names[object] = name;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t note_code(hsa_executable_t executable, hsa_loaded_code_object_t code, void *) {
	uint32_t length;
	hsa_agent_t agent;
	const char *stored;
	INFO(URI_LENGTH, &length);
	std::string uri(length, '\0');
	INFO(URI, uri.data());
	INFO(AGENT, &agent);
	INFO(CODE_OBJECT_STORAGE_MEMORY_BASE, &stored);
	CHECK(memcmp(stored, "\177ELF", 4) == 0);
	printf("code %s\n", uri.c_str());
	return core.hsa_executable_iterate_agent_symbols_fn(executable, agent, note_symbol, &code);
}

hsa_status_t freeze(hsa_executable_t executable, const char *options) {
	OK(core.hsa_executable_freeze_fn(executable, options));
	return loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects(executable, note_code, nullptr);
}

hsa_status_t scratch_taken(hsa_amd_tool_event_t event) {
	const auto &end = *event.scratch_alloc_end;
	CHECK(end.kind == HSA_AMD_TOOL_EVENT_SCRATCH_ALLOC_END && end.queue->size >= 64 && end.size > 0);
	printf("scratch %zu\n", end.num_slots);
	return HSA_STATUS_SUCCESS;
}

void attach(HsaApiTable *table, const char *way) {
	printf("attached %s\n", way);
	core = *table->core_;
	amd = *table->amd_ext_;
	OK(core.hsa_system_get_major_extension_table_fn(HSA_EXTENSION_AMD_LOADER, 1, sizeof loader, &loader));
	OK(amd.hsa_amd_profiling_async_copy_enable_fn(true));
	table->core_->hsa_queue_create_fn = create_queue;
	table->core_->hsa_signal_create_fn = create_signal;
	table->core_->hsa_executable_freeze_fn = freeze;
	table->amd_ext_->hsa_amd_memory_async_copy_fn = copy;
	table->amd_ext_->hsa_amd_memory_async_copy_on_engine_fn = copy_on_engine;
	table->amd_ext_->hsa_amd_memory_async_copy_rect_fn = copy_rectangle;
	table->tools_->hsa_amd_tool_scratch_event_alloc_end_fn = scratch_taken;
}

// Not every release of HIP shuts HSA down.
__attribute__((destructor)) void finish() {
	while (in_flight > 0)
		usleep(1000);
}

} // namespace

extern "C" {

bool OnLoad(HsaApiTable *table, uint64_t, uint64_t, const char *const *) {
	attach(table, "OnLoad");
	return true;
}

void OnUnload() { finish(); }

// rocprofiler-register takes this symbol for the sign of a tool, and then calls the next function.
void rocprofiler_configure() {}

int rocprofiler_set_api_table(const char *library, uint64_t, uint64_t, void **tables, uint64_t count) {
	if (strcmp(library, "hsa") == 0) {
		CHECK(count == 1);
		attach(static_cast<HsaApiTable *>(tables[0]), "rocprofiler-register");
	}
	return 0;
}
}
