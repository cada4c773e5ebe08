// Memory and events that two processes share. The cases named peer_* are the other process's part.
#include "peers.h"

constexpr size_t MiB = 1 << 20;
constexpr u32 count = 1000; // not a whole page

__global__ void add(u32 *p, u32 amount, u32 n) {
    if (globalID() < n) p[globalID()] += amount;
}

static void addTo(u32 *p, u32 amount, u32 n = count) {
    add<<<groupsFor(n, 256), 256>>>(p, amount, n);
    ok(hipDeviceSynchronize());
}

static vector<u32> from(u32 first) {
    return table<u32>(count, [&](size_t i) { return first + i; });
}

static vector<u32> read(const u32 *p) {
    vector<u32> contents(count);
    ok(hipMemcpy(contents.data(), p, sizeof(u32) * count, hipMemcpyDeviceToHost));
    return contents;
}

static hipIpcMemHandle_t handleOf(void *p) {
    hipIpcMemHandle_t handle;
    ok(hipIpcGetMemHandle(&handle, p));
    return handle;
}

static u32 *receiveMemory(const Link &link) {
    void *p;
    ok(hipIpcOpenMemHandle(&p, link.receive<hipIpcMemHandle_t>(), hipIpcMemLazyEnablePeerAccess));
    return static_cast<u32 *>(p);
}

static size_t freeBytes() {
    size_t free, total;
    ok(hipMemGetInfo(&free, &total));
    return free;
}

static bool fits(size_t bytes) {
    void *p = nullptr;
    bool allocated = hipMalloc(&p, bytes) == hipSuccess;
    (void)hipGetLastError();
    ok(hipFree(p));
    return allocated;
}

CASE(memory) {
    Buffer<u32> b(from(0));
    Peer peer("peer_adds");
    peer.send(handleOf(b));
    peer.meet();
    expectSame(b.read(), from(5));
    addTo(b, 10);
    peer.meet();
    peer.meet();
}

CASE(peer_adds) {
    u32 *p = receiveMemory(parent);
    addTo(p, 5);
    parent.meet();
    parent.meet();
    expectSame(read(p), from(15));
    ok(hipIpcCloseMemHandle(p));
    parent.meet();
}

__global__ void mark(u32 *marks, const u32 *indices) { marks[indices[globalID()]] = 1; }

// The peer writes what this process has left unwritten.
CASE(written_by_the_peer) {
    u32 *p;
    ok(hipMalloc(&p, sizeof(u32) * count));
    Peer peer("peer_writes");
    peer.send(handleOf(p));
    peer.meet();
    Buffer<u32> marks(vector<u32>(count + 7));
    mark<<<1, count>>>(marks, p);
    expectSame(marks.read(), table<u32>(count + 7, [](size_t i) { return i >= 7; }));
    ok(hipFree(p));
}

CASE(peer_writes) {
    u32 *p = receiveMemory(parent);
    ok(hipMemcpy(p, from(7).data(), sizeof(u32) * count, hipMemcpyHostToDevice));
    ok(hipIpcCloseMemHandle(p));
    parent.meet();
}

__global__ void countUntil(const u32 *stop, u32 *cells, u32 n, u32 *rounds) {
    do {
        for (u32 i = threadIdx.x; i < n; i += blockDim.x) cells[i * 1024]++;
        if (threadIdx.x == 0) __hip_atomic_fetch_add(rounds, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
    } while (!__any(__hip_atomic_load(stop, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM)));
}

// No store may be lost as the memory becomes shared.
CASE(exported_during_a_kernel) {
    constexpr u32 pages = 2048;
    Buffer<u32> cells(vector<u32>(pages * 1024));
    volatile u32 *host;
    ok(hipHostMalloc(&host, 2 * sizeof(u32)));
    auto &stop = host[0], &rounds = host[1];
    stop = rounds = 0;
    Stream stream;
    countUntil<<<1, lanes, 0, stream>>>(const_cast<u32 *>(&stop), cells, pages, const_cast<u32 *>(&rounds));
    while (rounds < 100) {}
    handleOf(cells);
    stop = 1;
    ok(hipStreamSynchronize(stream));
    expectSame(cells.read(), table<u32>(pages * 1024, [&](size_t i) { return i % 1024 ? 0 : rounds; }));
}

CASE(event) {
    Buffer<u32> b(from(0));
    hipEvent_t event;
    hipIpcEventHandle_t handle;
    ok(hipEventCreateWithFlags(&event, hipEventInterprocess | hipEventDisableTiming));
    ok(hipIpcGetEventHandle(&handle, event));
    Peer peer("peer_waits");
    peer.send(handleOf(b));
    peer.send(handle);
    peer.meet();
    for (int i = 0; i < 100; i++) add<<<1, count>>>(b, 1, count);
    ok(hipEventRecord(event));
    peer.meet();
    peer.meet();
    ok(hipEventDestroy(event));
}

CASE(peer_waits) {
    u32 *p = receiveMemory(parent);
    hipEvent_t event;
    ok(hipIpcOpenEventHandle(&event, parent.receive<hipIpcEventHandle_t>()));
    parent.meet();
    parent.meet();
    ok(hipEventSynchronize(event));
    expectSame(read(p), from(100));
    parent.meet();
}

static const hipMemAllocationProp shareable = [] {
    hipMemAllocationProp p = {};
    p.type = hipMemAllocationTypePinned;
    p.requestedHandleType = hipMemHandleTypePosixFileDescriptor;
    p.location.type = hipMemLocationTypeDevice;
    return p;
}();

static u32 *map(hipMemGenericAllocationHandle_t memory) {
    void *p;
    hipMemAccessDesc access = {shareable.location, hipMemAccessFlagsProtReadWrite};
    ok(hipMemAddressReserve(&p, 2 * MiB, 0, nullptr, 0));
    ok(hipMemMap(p, 2 * MiB, 0, memory, 0));
    ok(hipMemSetAccess(p, 2 * MiB, &access, 1));
    return static_cast<u32 *>(p);
}

CASE(virtual_memory) {
    hipMemGenericAllocationHandle_t memory;
    ok(hipMemCreate(&memory, 2 * MiB, &shareable, 0));
    u32 *p = map(memory);
    ok(hipMemcpy(p, from(0).data(), sizeof(u32) * count, hipMemcpyHostToDevice));
    int descriptor;
    ok(hipMemExportToShareableHandle(&descriptor, memory, hipMemHandleTypePosixFileDescriptor, 0));
    Peer peer("peer_maps");
    peer.send(0, descriptor);
    close(descriptor);
    peer.meet();
    expectSame(read(p), from(3));
}

CASE(peer_maps) {
    int descriptor;
    parent.receive<int>(&descriptor);
    hipMemGenericAllocationHandle_t memory;
    ok(hipMemImportFromShareableHandle(&memory, (void *)uintptr_t(descriptor), hipMemHandleTypePosixFileDescriptor));
    close(descriptor);
    addTo(map(memory), 3);
    parent.meet();
}

// This needs --memory 1G, of which HIP itself takes a little.
CASE(killed_peer) {
    addTo(Buffer<u32>(count), 1);
    Peer peer("peer_holds");
    u32 *p = receiveMemory(peer);
    auto unopened = peer.receive<hipIpcMemHandle_t>();
    EXPECT(freeBytes() <= 324 * MiB && !fits(400 * MiB));

    peer.kill();
    addTo(p, 2);
    expectSame(read(p), from(2));
    EXPECT(fits(400 * MiB) && !fits(750 * MiB));
    void *stale;
    EXPECT(hipIpcOpenMemHandle(&stale, unopened, hipIpcMemLazyEnablePeerAccess) != hipSuccess);

    ok(hipIpcCloseMemHandle(p));
    EXPECT(fits(750 * MiB));
}

CASE(peer_holds) {
    u32 *shared, *other;
    ok(hipMalloc(&shared, 300 * MiB));
    ok(hipMalloc(&other, 400 * MiB));
    ok(hipMemcpy(shared, from(0).data(), sizeof(u32) * count, hipMemcpyHostToDevice));
    hipIpcMemHandle_t handles[] = {handleOf(shared), handleOf(other)};
    if (fork() == 0) { // a data loader, which outlives this process
        char end;
        _exit(::read(parent.socket, &end, 1));
    }
    for (auto &handle : handles) parent.send(handle);
    pause();
}

// This prints a line once its kernel runs, and never ends.
CASE(busy_on_the_second_gpu) {
    ok(hipSetDevice(1));
    u32 *cells;
    volatile u32 *host;
    ok(hipMalloc(&cells, 500 * MiB));
    ok(hipHostMalloc(&host, 2 * sizeof(u32)));
    host[0] = host[1] = 0;
    countUntil<<<1, lanes>>>(const_cast<u32 *>(host), cells, 1, const_cast<u32 *>(host + 1));
    while (host[1] == 0) {}
    std::puts("ready");
    pause();
}

// The rest have bugs.

CASE(overrun) {
    Buffer<u32> b(from(0));
    Peer peer("peer_overruns");
    peer.send(handleOf(b));
    peer.meet();
}

CASE(peer_overruns) {
    addTo(receiveMemory(parent), 1, count + 1);
    parent.meet();
}

CASE(use_after_close) {
    Buffer<u32> b(from(0));
    Peer peer("peer_closes_early");
    peer.send(handleOf(b));
    peer.wait();
}

CASE(peer_closes_early) {
    u32 *p = receiveMemory(parent);
    ok(hipIpcCloseMemHandle(p));
    addTo(p, 1);
}
