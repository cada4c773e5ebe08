// A pool of HIP's keeps a freed block and soon gives it out again, which would hide a stale pointer. So under
// the checks, the program gets each block only once. The pool is trimmed before each allocation, which sends
// the blocks whose streams are done with them to the core's quarantine. One that it still offers is set aside.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "hip.h"

enum {
	HIP_CAPTURE_STATUS_NONE = 0,
	HIP_POOL_USED_MEMORY = 7, // hipMemPoolAttrUsedMemCurrent
};

// HIP 7 would carve a pool's blocks from one mapping, with no gaps between
// them and with gigabytes of addresses to spare. It reads its variables after
// this runs, since it depends on us.
__attribute__((constructor)) static void keep_blocks_apart(void) {
	if (checks_are_wanted() || limit_on(RLIMIT_AS) != RLIM_INFINITY)
		setenv("DEBUG_HIP_MEM_POOL_VMHEAP", "0", checks_are_wanted());
}

// OpenCL has a large BAR, through which it would write a kernel's arguments unseen by the checks.
__attribute__((constructor)) static void keep_arguments_on_the_host(void) {
	if (checks_are_wanted())
		setenv("HIP_FORCE_DEV_KERNARG", "0", true);
}

// A spare is a freed block that its pool has offered again. It is held for as
// long as the block that the program got in its place.
struct spare {
	struct spare *next;
	word pool, memory, size, substitute;
};

static struct spare *spares;
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;

static void keep_spares(struct spare *list, word substitute) {
	pthread_mutex_lock(&spares_lock);
	while (list) {
		struct spare *s = list;
		list = s->next;
		s->substitute = substitute;
		s->next = spares;
		spares = s;
	}
	pthread_mutex_unlock(&spares_lock);
}

static struct spare *take_spares(word substitute) {
	struct spare *taken = NULL;
	pthread_mutex_lock(&spares_lock);
	for (struct spare **link = &spares; *link;) {
		struct spare *s = *link;
		if (s->substitute != substitute) {
			link = &s->next;
			continue;
		}
		*link = s->next;
		s->next = taken;
		taken = s;
	}
	pthread_mutex_unlock(&spares_lock);
	return taken;
}

// free_spares returns a list to its pool, and tells how long it was.
static int free_spares(struct spare *list, word stream) {
	int count = 0;
	while (list) {
		struct spare *s = list;
		list = s->next;
		CALL_HIP(hipFreeAsync, s->memory, stream);
		free(s);
		count++;
	}
	return count;
}

// free_spares_of returns to their pool those that were held for a block, and tells how many there were.
int free_spares_of(word block, word stream) { return free_spares(take_spares(block), stream); }

static bool runs_its_commands(word stream) {
	int capture;
	int status = CALL_HIP(hipStreamIsCapturing, stream, &capture);
	return status == HIP_SUCCESS && capture == HIP_CAPTURE_STATUS_NONE;
}

// allocate_unused gets a block that the program has never had. It lists the others that it meets.
static int allocate_unused(word *memory, word size, word pool, word stream, struct spare **met) {
	CALL_HIP(hipMemPoolTrimTo, pool, (word)0);
	for (;;) {
		int status = CALL_HIP(hipMallocFromPoolAsync, memory, size, pool, stream);
		word old_size = status == HIP_SUCCESS ? hsa_block_size(*memory) : 0;
		struct spare *s = old_size ? malloc(sizeof *s) : NULL;
		if (!s)
			return status;
		*s = (struct spare){.next = *met, .pool = pool, .memory = *memory, .size = old_size};
		*met = s;
	}
}

static int allocate_block(word *memory, word size, word pool, word stream) {
	struct spare *met = NULL;
	int status = allocate_unused(memory, size, pool, stream, &met);
	// Freed blocks take room until their stream has caught up. HIP 5.2 tells of a shortage by a null pointer.
	if (status == HIP_ERROR_OUT_OF_MEMORY || (status == HIP_SUCCESS && !*memory)) {
		free_spares(met, stream);
		met = NULL;
		CALL_HIP(hipGetLastError);
		CALL_HIP(hipStreamSynchronize, stream);
		status = allocate_unused(memory, size, pool, stream, &met);
	}
	if (status == HIP_SUCCESS && *memory)
		keep_spares(met, *memory);
	else
		free_spares(met, stream);
	return status;
}

// In a stream that is being captured, these two add a node to its graph.

int hipMallocFromPoolAsync(word *memory, word size, word pool, word stream) {
	if (checking && memory && size > 0 && pool && runs_its_commands(stream))
		return allocated(allocate_block(memory, size, pool, stream), memory, size);
	return allocated(CALL_HIP(hipMallocFromPoolAsync, memory, size, pool, stream), memory, size);
}

int hipMallocAsync(word *memory, word size, word stream) {
	word pool = 0;
	if (checking && memory && size > 0 && runs_its_commands(stream))
		CALL_HIP(hipDeviceGetMemPool, &pool, CALL_HIP(hipGetStreamDeviceId, stream));
	if (pool)
		return allocated(allocate_block(memory, size, pool, stream), memory, size);
	return allocated(CALL_HIP(hipMallocAsync, memory, size, stream), memory, size);
}

static void stream_has_reached_free(word stream, int status, word memory) {
	(void)stream, (void)status;
	hsa_block_expired(memory);
}

int hipFreeAsync(word memory, word stream) {
	// Each spare is offered again until the stream has caught up, so their number would grow.
	enum { MOST_SPARES = 3 };
	if (!checking || !runs_its_commands(stream))
		return CALL_HIP(hipFreeAsync, memory, stream);
	hsa_block_freed(memory);
	CALL_HIP(hipStreamAddCallback, stream, stream_has_reached_free, memory, 0);
	int status = CALL_HIP(hipFreeAsync, memory, stream);
	int spare_count = free_spares_of(memory, stream);
	if (spare_count > MOST_SPARES)
		CALL_HIP(hipStreamSynchronize, stream);
	return status;
}

// The program does not use the spares.
int hipMemPoolGetAttribute(word pool, int attribute, uint64_t *value) {
	int status = CALL_HIP(hipMemPoolGetAttribute, pool, attribute, value);
	if (status != HIP_SUCCESS || attribute != HIP_POOL_USED_MEMORY)
		return status;
	pthread_mutex_lock(&spares_lock);
	for (struct spare *s = spares; s; s = s->next)
		if (s->pool == pool)
			*value -= s->size;
	pthread_mutex_unlock(&spares_lock);
	return status;
}
