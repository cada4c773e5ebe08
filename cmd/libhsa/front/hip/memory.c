// Under the checks, this tells the core which memory the program holds. HSA cannot tell that from what HIP
// allocates for its own needs, and hears nothing of the blocks that HIP hands out from its pools and graphs.

#include "hip.h"

enum { HIP_GRAPH_NODE_TYPE_MEM_ALLOC = 10 };

// HIP allocates for itself even within these calls. What they return is the program's, and so may leak.
#define ALLOCATOR(name, parameters, ...)                          \
	int name parameters {                                     \
		int status = CALL_HIP(name, memory, __VA_ARGS__); \
		if (status == HIP_SUCCESS && checking)            \
			hsa_claim(*memory);                       \
		return watched(status);                           \
	}

struct extent {
	word width, height, depth;
};

ALLOCATOR(hipMalloc, (word *memory, LIST1(word)), LIST1())
ALLOCATOR(hipExtMallocWithFlags, (word *memory, LIST2(word)), LIST2())
ALLOCATOR(hipMallocPitch, (word *memory, LIST3(word)), LIST3())
ALLOCATOR(hipMemAllocPitch, (word *memory, LIST4(word)), LIST4())
ALLOCATOR(hipMalloc3D, (word *memory, struct extent size), size)

// HIP 7.2 promises to wait for the device, and does not if the memory is a pool's.
static void before_free(word memory) {
	if (!checking)
		return;
	bool pooled = (uint8_t)hsa_block_freed(memory);
	if (pooled)
		CALL_HIP(hipDeviceSynchronize);
}

// HIP keeps the memory of any allocator while a command or a graph refers to it.
static void after_free(word memory) {
	if (!checking)
		return;
	hsa_block_expired(memory);
	free_spares_of(memory, 0);
}

#define DEALLOCATOR(name)                            \
	int name(word memory) {                      \
		before_free(memory);                 \
		int status = CALL_HIP(name, memory); \
		if (status == HIP_SUCCESS)           \
			after_free(memory);          \
		return status;                       \
	}

DEALLOCATOR(hipFree)
DEALLOCATOR(hipHostFree)
DEALLOCATOR(hipFreeHost)

// allocated tells the core of a block from a pool or a graph, if the call gave one. It passes the status on.
int allocated(int status, const word *memory, word size) {
	if (status == HIP_SUCCESS && checking && size > 0 && *memory)
		hsa_block_allocated(*memory, size);
	return watched(status);
}

// These two follow hipMemAllocNodeParams and hipGraphNodeParams.
struct allocation_node {
	word pool_properties[11], accesses, access_count, size, memory;
};

struct node {
	int type, reserved[3];
	struct allocation_node allocation;
};

int hipGraphAddMemAllocNode(LIST4(word), struct allocation_node *node) {
	int status = CALL_HIP(hipGraphAddMemAllocNode, LIST4(), node);
	return status == HIP_SUCCESS ? allocated(status, &node->memory, node->size) : status;
}

int hipGraphAddNode(LIST4(word), struct node *node) {
	int status = CALL_HIP(hipGraphAddNode, LIST4(), node);
	if (status != HIP_SUCCESS || node->type != HIP_GRAPH_NODE_TYPE_MEM_ALLOC)
		return status;
	return allocated(status, &node->allocation.memory, node->allocation.size);
}
