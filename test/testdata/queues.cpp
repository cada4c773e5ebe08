// A tool that uses each unusual kind of queue through the C interface. Package hsa tests how they behave.
#define AMD_INTERNAL_BUILD // which only changes the paths that the next header includes
#include <hsa/hsa_api_trace.h>

#include <cstdio>
#include <cstdlib>

#define CHECK(condition) ((condition) || printf("failed: %s\n", #condition))
#define OK(call) CHECK((call) == HSA_STATUS_SUCCESS)

// These are newer than the headers.
extern "C" {
hsa_status_t hsa_amd_agent_preload(hsa_agent_t, uint64_t flags);
hsa_status_t hsa_amd_counted_queue_acquire(hsa_agent_t, hsa_queue_type_t, hsa_amd_queue_priority_t, void *callback,
                                           void *data, uint64_t flags, hsa_queue_t **);
hsa_status_t hsa_amd_counted_queue_release(hsa_queue_t *);
}

namespace {

template <class Handle> hsa_status_t keep(Handle handle, void *last) {
	*static_cast<Handle *>(last) = handle;
	return HSA_STATUS_SUCCESS;
}

hsa_status_t keep_first(hsa_region_t region, void *first) {
	keep(region, first);
	return HSA_STATUS_INFO_BREAK;
}

hsa_signal_t done;

void submit_barrier(hsa_queue_t *queue) {
	hsa_signal_add_relaxed(done, 1);
	uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
	auto *packet = static_cast<hsa_barrier_and_packet_t *>(queue->base_address) + index % queue->size;
	*packet = {HSA_PACKET_TYPE_INVALID};
	packet->completion_signal = done;
	__atomic_store_n(&packet->header, HSA_PACKET_TYPE_BARRIER_AND, __ATOMIC_RELEASE);
	hsa_signal_store_screlease(queue->doorbell_signal, index);
}

void await() { hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED); }

void soft_queue(hsa_agent_t gpu) {
	hsa_region_t region;
	hsa_queue_t *queue;
	hsa_agent_iterate_regions(gpu, keep_first, &region);
	OK(hsa_soft_queue_create(region, 4, HSA_QUEUE_TYPE_SINGLE, HSA_QUEUE_FEATURE_AGENT_DISPATCH, done, &queue));
	CHECK(queue->size == 4 && queue->type == HSA_QUEUE_TYPE_SINGLE && queue->doorbell_signal.handle == done.handle);
	hsa_queue_store_read_index_relaxed(queue, 3);
	CHECK(hsa_queue_load_read_index_relaxed(queue) == 3 && queue->features == HSA_QUEUE_FEATURE_AGENT_DISPATCH);
	OK(hsa_queue_destroy(queue));
}

void counted_queue(hsa_agent_t gpu) {
	hsa_queue_t *queue;
	OK(hsa_amd_counted_queue_acquire(gpu, HSA_QUEUE_TYPE_MULTI, HSA_AMD_QUEUE_PRIORITY_HIGH, nullptr, nullptr, 0,
	                                 &queue));
	submit_barrier(queue);
	await();
	OK(hsa_amd_counted_queue_release(queue));
	CHECK(hsa_amd_counted_queue_release(nullptr) == HSA_STATUS_ERROR_INVALID_ARGUMENT);
}

hsa_amd_queue_intercept_packet_writer kept_writer;

void inner(const void *packets, uint64_t count, uint64_t index, void *, hsa_amd_queue_intercept_packet_writer write) {
	printf("inner %lu\n", index);
	write(packets, count);
	kept_writer = write;
}

// This writes twice, so it must get its own writer back. It also submits to its own queue.
void outer(const void *packets, uint64_t count, uint64_t index, void *queue,
           hsa_amd_queue_intercept_packet_writer write) {
	hsa_signal_add_relaxed(done, 1);
	if (index == 0)
		submit_barrier(static_cast<hsa_queue_t *>(queue));
	write(packets, count);
	write(packets, count);
}

void intercept_queue(hsa_agent_t gpu, const AmdExtTable &amd) {
	hsa_queue_t *queue;
	OK(amd.hsa_amd_queue_intercept_create_fn(gpu, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
	CHECK(amd.hsa_amd_queue_intercept_register_fn(queue, nullptr, nullptr) == HSA_STATUS_ERROR_INVALID_ARGUMENT);
	OK(amd.hsa_amd_queue_intercept_register_fn(queue, inner, nullptr));
	OK(amd.hsa_amd_queue_intercept_register_fn(queue, outer, queue));
	submit_barrier(queue);
	await();
	OK(hsa_queue_destroy(queue));
	if (getenv("WRITE_LATE"))
		kept_writer(nullptr, 0);
}

} // namespace

extern "C" bool OnLoad(HsaApiTable *table, uint64_t, uint64_t, const char *const *) {
	hsa_agent_t gpu;
	OK(hsa_iterate_agents(keep<hsa_agent_t>, &gpu));
	OK(hsa_signal_create(0, 0, nullptr, &done));
	OK(hsa_amd_agent_preload(gpu, 0));
	CHECK(hsa_amd_agent_preload({0}, 0) == HSA_STATUS_ERROR_INVALID_AGENT);
	soft_queue(gpu);
	counted_queue(gpu);
	intercept_queue(gpu, *table->amd_ext_);
	return true;
}
