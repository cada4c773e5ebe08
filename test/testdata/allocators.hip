// Each of HIP's allocators, used rightly and wrongly: allocators MISTAKE NAME...
// A kernel is a template of its allocator, so that a finding names that.

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <string>

#define MUST(call) ((call) == hipSuccess || (std::fprintf(stderr, "failed: %s\n", #call), std::exit(1), 0))
#define EXPECT(condition) ((condition) || (std::fprintf(stderr, "failed: %s\n", #condition), std::exit(1), 0))

constexpr size_t bytes = 1000; // which no allocator's granule divides

static hipStream_t stream;
static std::string mistake;

template <class Allocator> __global__ void touch(char *p, size_t at) { p[at] = 1; }
template <class Allocator> __global__ void add(char *p, size_t at) { p[at] += 2; }

__global__ void wait_for(volatile int *open) {
    while (!*open) __builtin_amdgcn_s_sleep(1);
}

// A Gate holds the stream back while it lasts, so that the host runs ahead.
struct Gate {
    int *open;
    Gate() {
        MUST(hipHostMalloc(&open, sizeof *open, hipHostMallocCoherent));
        *open = 0;
        wait_for<<<1, 1, 0, stream>>>(open);
    }
    ~Gate() {
        __atomic_store_n(open, 1, __ATOMIC_SEQ_CST);
        MUST(hipStreamSynchronize(stream));
    }
};

// An allocator gives some bytes, and sets size to how many of them the program may use.
struct Plain {
    size_t size = bytes;
    void begin() {}
    void end() {}
    void release(void *p) { MUST(hipFree(p)); }
};

struct Device : Plain {
    void allocate(void **p) { MUST(hipMalloc(p, size)); }
};

struct FineGrained : Plain {
    void allocate(void **p) { MUST(hipExtMallocWithFlags(p, size, hipDeviceMallocFinegrained)); }
};

struct Managed : Plain {
    void allocate(void **p) { MUST(hipMallocManaged(p, size)); }
    void release(void *p) {
        if (mistake != "none") MUST(hipStreamSynchronize(stream)); // HIP 5.2's hipFree does not wait
        Plain::release(p);
    }
};

struct Host : Plain {
    void allocate(void **p) { MUST(hipHostMalloc(p, size)); }
    void release(void *p) { MUST(hipStreamSynchronize(stream)), MUST(hipHostFree(p)); }
};

struct Registered : Plain {
    std::map<void *, void *> hosts; // by device address
    void allocate(void **p) {
        void *host = std::malloc(size);
        MUST(hipHostRegister(host, size, 0));
        MUST(hipHostGetDevicePointer(p, host, 0));
        hosts[*p] = host;
    }
    void release(void *p) { MUST(hipStreamSynchronize(stream)), MUST(hipHostUnregister(hosts[p])); }
};

struct Pitched : Plain {
    void allocate(void **p) {
        size_t pitch;
        MUST(hipMallocPitch(p, &pitch, 100, 3));
        size = 3 * pitch;
    }
};

struct Cube : Plain {
    void allocate(void **p) {
        hipPitchedPtr cube;
        MUST(hipMalloc3D(&cube, make_hipExtent(100, 3, 3)));
        *p = cube.ptr, size = 9 * cube.pitch;
    }
};

struct Async : Plain {
    void allocate(void **p) { MUST(hipMallocAsync(p, size, stream)); }
    void release(void *p) { MUST(hipFreeAsync(p, stream)); }
};

struct AsyncThenFree : Async {
    void release(void *p) { MUST(hipFree(p)); }
};

// RunningAhead makes its calls before the stream has run any. HIP itself waits for the stream when a
// block that it has given out again is freed, and 6.3 does so at every free.
struct RunningAhead : Async {
    Gate *gate;
    int frees = 0;
    void begin() { gate = new Gate; }
    void release(void *p) {
        int version;
        MUST(hipRuntimeGetVersion(&version));
        if (++frees == (version / 10000000 == 6 ? 1 : 2)) delete gate;
        Async::release(p);
    }
};

static hipMemPool_t pool_that_keeps_all() {
    hipMemPoolProps properties{};
    properties.allocType = hipMemAllocationTypePinned;
    properties.location.type = hipMemLocationTypeDevice;
    hipMemPool_t pool;
    uint64_t all = UINT64_MAX;
    MUST(hipMemPoolCreate(&pool, &properties));
    MUST(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &all));
    return pool;
}

// FromPool has a pool with a freed block that is a little larger than it needs.
struct FromPool : Async {
    hipMemPool_t pool = pool_that_keeps_all();
    void begin() {
        void *p;
        MUST(hipMallocFromPoolAsync(&p, size + 100, pool, stream));
        release(p);
        MUST(hipStreamSynchronize(stream));
    }
    void allocate(void **p) { MUST(hipMallocFromPoolAsync(p, size, pool, stream)); }
};

static void launch_twice(hipGraph_t graph) {
    hipGraphExec_t executable;
    MUST(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    for (int i = 0; i < 2; i++) MUST(hipGraphLaunch(executable, stream)), MUST(hipStreamSynchronize(stream));
}

struct Captured : Async {
    void begin() { MUST(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal)); }
    void end() {
        hipGraph_t graph;
        MUST(hipStreamEndCapture(stream, &graph));
        launch_twice(graph);
    }
};

#if HIP_VERSION_MAJOR >= 6
// A Node allocates in a graph, and frees outside it.
struct Node : Async {
    hipGraph_t graph;
    hipGraphNode_t node;
    void describe(hipMemAllocNodeParams &params) {
        MUST(hipGraphCreate(&graph, 0));
        params.poolProps.allocType = hipMemAllocationTypePinned;
        params.poolProps.location.type = hipMemLocationTypeDevice;
        params.bytesize = size;
    }
    void launch() {
        hipGraphExec_t executable;
        MUST(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
        MUST(hipGraphLaunch(executable, stream));
    }
    void allocate(void **p) {
        hipMemAllocNodeParams params{};
        describe(params);
        MUST(hipGraphAddMemAllocNode(&node, graph, nullptr, 0, &params));
        *p = params.dptr;
        launch();
    }
};

struct AnyNode : Node {
    void allocate(void **p) {
        hipGraphNodeParams params{};
        params.type = hipGraphNodeTypeMemAlloc;
        describe(params.alloc);
        MUST(hipGraphAddNode(&node, graph, nullptr, 0, &params));
        *p = params.alloc.dptr;
        launch();
    }
};
#endif

template <class Allocator> static void use() {
    Allocator a;
    char *first, *second;
    a.begin();
    a.allocate(reinterpret_cast<void **>(&first));
    if (mistake != "unwritten") touch<Allocator><<<1, 1, 0, stream>>>(first, a.size - (mistake != "overrun"));
    if (mistake != "overrun") add<Allocator><<<1, 1, 0, stream>>>(first, a.size - 1);
    if (mistake != "leak") a.release(first);
    if (mistake == "freed") touch<Allocator><<<1, 1, 0, stream>>>(first, 0);
    a.allocate(reinterpret_cast<void **>(&second));
    touch<Allocator><<<1, 1, 0, stream>>>(mistake == "stale" ? first : second, 0);
    a.release(second);
    a.end();
    MUST(hipStreamSynchronize(stream));
}

__global__ void dawdle() {
    for (volatile int i = 0; i < 5000; i = i + 1) {}
}

static uint64_t used_of(hipMemPool_t pool) {
    uint64_t used;
    MUST(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &used));
    return used;
}

// The host runs ahead, and the pool has blocks of other sizes to give out again.
static void reuse() {
    constexpr int rounds = 100;
    char *results;
    hipMemPool_t pool = pool_that_keeps_all();
    MUST(hipHostMalloc(&results, rounds));
    for (int i = 0; i < rounds; i++) {
        char *p;
        size_t size = bytes - i % 7 * 10;
        MUST(hipMallocFromPoolAsync(reinterpret_cast<void **>(&p), size, pool, stream));
        EXPECT(used_of(pool) >= size && used_of(pool) <= bytes);
        dawdle<<<1, 1, 0, stream>>>();
        touch<Async><<<1, 1, 0, stream>>>(p, size - 1);
        add<Async><<<1, 1, 0, stream>>>(p, size - 1);
        MUST(hipMemcpyAsync(results + i, p + size - 1, 1, hipMemcpyDeviceToHost, stream));
        MUST(hipFreeAsync(p, stream));
    }
    MUST(hipStreamSynchronize(stream));
    for (int i = 0; i < rounds; i++) EXPECT(results[i] == 3);
    EXPECT(used_of(pool) == 0);
    MUST(hipMemPoolDestroy(pool));
}

// Two of these blocks do not fit in the device.
static void large() {
    size_t free, total;
    MUST(hipMemGetInfo(&free, &total));
    for (int i = 0; i < 5; i++) {
        char *p;
        MUST(hipMallocAsync(reinterpret_cast<void **>(&p), free / 3 * 2, stream));
        dawdle<<<1, 1, 0, stream>>>();
        touch<Async><<<1, 1, 0, stream>>>(p, free / 3 * 2 - 1);
        MUST(hipFreeAsync(p, stream));
    }
    MUST(hipGetLastError());
}

// A block is freed in another stream than it was made in, after an event.
static void two_streams() {
    hipStream_t other;
    hipEvent_t made;
    MUST(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
    MUST(hipEventCreate(&made));
    for (size_t size = bytes; size > bytes - 50; size--) {
        char *p;
        MUST(hipMallocAsync(reinterpret_cast<void **>(&p), size, stream));
        MUST(hipEventRecord(made, stream));
        MUST(hipStreamWaitEvent(other, made, 0));
        touch<Async><<<1, 1, 0, other>>>(p, size - 1);
        MUST(hipFreeAsync(p, other));
    }
    MUST(hipStreamSynchronize(other));
}

static void copy_after_free() {
    char *p, *host;
    MUST(hipHostMalloc(&host, 1 << 20));
    MUST(hipMallocAsync(reinterpret_cast<void **>(&p), 1 << 20, stream));
    MUST(hipFreeAsync(p, stream));
    MUST(hipMemcpyAsync(host, p, 1 << 20, hipMemcpyDeviceToHost, stream));
}

#define USE(Allocator) {#Allocator, use<Allocator>}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> programs = {
        USE(Device), USE(FineGrained), USE(Managed), USE(Host), USE(Registered), USE(Pitched), USE(Cube),
        USE(Async), USE(AsyncThenFree), USE(RunningAhead), USE(FromPool), USE(Captured),
#if HIP_VERSION_MAJOR >= 6
        USE(Node), USE(AnyNode),
#endif
        {"reuse", reuse}, {"large", large}, {"two_streams", two_streams}, {"copy_after_free", copy_after_free},
    };
    mistake = argv[1];
    MUST(hipStreamCreate(&stream));
    for (int i = 2; i < argc; i++) programs.at(argv[i])();
    MUST(hipDeviceSynchronize());
}
