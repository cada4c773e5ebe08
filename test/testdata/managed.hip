// Managed memory, and the program's own memory under XNACK.
#include <sys/mman.h>

#include <fstream>
#include <memory>

#include "harness.h"

constexpr size_t page = 4096, perPage = page / sizeof(u32);

__global__ void add(u32 *to, const u32 *from, size_t n) {
    if (globalID() < n) to[globalID()] += from[globalID()];
}

static void addOnGPU(u32 *to, const u32 *from, size_t n) {
    add<<<groupsFor(n, 256), 256>>>(to, from, n);
    ok(hipDeviceSynchronize());
}

static void expectDoubling(u32 *p, size_t n) {
    for (size_t i = 0; i < n; i++) p[i] = i;
    addOnGPU(p, p, n);
    expectSame(vector<u32>(p, p + n), table<u32>(n, [](size_t i) { return 2 * i; }));
}

static int attribute(hipDeviceAttribute_t name) {
    int value;
    ok(hipDeviceGetAttribute(&value, name, 0));
    return value;
}

static u32 *managed(size_t n) {
    u32 *p;
    ok(hipMallocManaged(&p, n * sizeof *p));
    return p;
}

static u32 *mapPages(size_t pages) {
    return static_cast<u32 *>(mmap(nullptr, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

__managed__ u32 variable[100];

CASE(managed_memory) {
    EXPECT(attribute(hipDeviceAttributeManagedMemory) == 1);
    for (size_t n : {1, 1000, 3'000'001}) {
        u32 *p = managed(n);
        expectDoubling(p, n);
        ok(hipMemset(p, 1, n * sizeof *p));
        Buffer<u32> copy(n);
        ok(hipMemcpy(copy, p, n * sizeof *p, hipMemcpyDefault));
        expectSame(copy.read(), vector<u32>(n, 0x01010101));
        ok(hipFree(p));
    }
    expectDoubling(variable, std::size(variable));

    void *huge;
    EXPECT(hipMallocManaged(&huge, 1ull << 43) != hipSuccess);
    (void)hipGetLastError();
}

CASE(advice) {
    u32 *p = managed(4 * perPage);
    auto of = [&](hipMemRangeAttribute name, size_t first, size_t pages) {
        int value = 77;
        ok(hipMemRangeGetAttribute(&value, sizeof value, name, p + first * perPage, pages * page));
        return value;
    };
    EXPECT(of(hipMemRangeAttributeReadMostly, 0, 4) == 0);
    EXPECT(of(hipMemRangeAttributePreferredLocation, 0, 4) == hipInvalidDeviceId);
    EXPECT(of(hipMemRangeAttributeLastPrefetchLocation, 0, 4) == hipInvalidDeviceId);

    ok(hipMemAdvise(p + perPage, 2 * page, hipMemAdviseSetReadMostly, 0));
    EXPECT(of(hipMemRangeAttributeReadMostly, 1, 2) == 1 && of(hipMemRangeAttributeReadMostly, 0, 2) == 0);
    ok(hipMemAdvise(p, 4 * page, hipMemAdviseUnsetReadMostly, 0));
    EXPECT(of(hipMemRangeAttributeReadMostly, 1, 2) == 0);

    ok(hipMemAdvise(p, 2 * page, hipMemAdviseSetPreferredLocation, 0));
    ok(hipMemAdvise(p + 2 * perPage, page, hipMemAdviseSetPreferredLocation, hipCpuDeviceId));
    EXPECT(of(hipMemRangeAttributePreferredLocation, 0, 2) == 0);
    EXPECT(of(hipMemRangeAttributePreferredLocation, 2, 1) == hipCpuDeviceId);
    EXPECT(of(hipMemRangeAttributePreferredLocation, 1, 2) == hipInvalidDeviceId);

    ok(hipMemAdvise(p, 4 * page, hipMemAdviseSetAccessedBy, 0));
    EXPECT(of(hipMemRangeAttributeAccessedBy, 0, 4) == 0);
    ok(hipMemAdvise(p, page, hipMemAdviseSetCoarseGrain, 0));
    EXPECT(of(hipMemRangeAttributeCoherencyMode, 0, 1) == hipMemRangeCoherencyModeCoarseGrain);
    EXPECT(of(hipMemRangeAttributeCoherencyMode, 0, 2) == hipMemRangeCoherencyModeIndeterminate);

    for (int device : {0, hipCpuDeviceId}) {
        ok(hipMemPrefetchAsync(p, 4 * page, device));
        ok(hipDeviceSynchronize());
        EXPECT(of(hipMemRangeAttributeLastPrefetchLocation, 0, 4) == device);
    }
    expectDoubling(p, 4 * perPage);
    ok(hipFree(p));
}

CASE(address_hint) {
    constexpr size_t size = 2 << 20;
    void *first, *second, *again;
    ok(hipMemAddressReserve(&first, size, 0, (void *)0x5100'0000'0000, 0));
    ok(hipMemAddressReserve(&second, size, 0, (char *)first + size, 0));
    EXPECT(first == (void *)0x5100'0000'0000 && second == (char *)first + size);
    ok(hipMemAddressFree(first, size));
    ok(hipMemAddressReserve(&again, size, 0, first, 0));
    EXPECT(again == first);
}

CASE(managed_overrun) {
    u32 *p = managed(1000);
    addOnGPU(p, p, 1001);
}

CASE(managed_after_free) {
    u32 *p = managed(1000);
    ok(hipFree(p));
    addOnGPU(p, p, 1);
}

// The rest need XNACK.

CASE(own_memory) {
    EXPECT(attribute(hipDeviceAttributePageableMemoryAccess) == 1);
    static u32 global[100];
    u32 local[100];
    expectDoubling(global, std::size(global));
    expectDoubling(local, std::size(local));
    vector<vector<u32>> kept; // so that the heap grows
    for (size_t n = 1; n < 3'000'000; n += n / 2 + 1) expectDoubling(kept.emplace_back(n).data(), n);

    static const u32 constant[] = {5};
    local[0] = 1;
    addOnGPU(local, constant, 1);
    EXPECT(local[0] == 6);
}

CASE(changed_rights) {
    u32 *p = mapPages(1), sum = 0;
    mprotect(p, page, PROT_READ);
    addOnGPU(&sum, p, 1);
    mprotect(p, page, PROT_READ | PROT_WRITE);
    expectDoubling(p, perPage);
}

CASE(partly_registered) {
    u32 *p = mapPages(4);
    ok(hipHostRegister(p + 101, 1001, 0));
    expectDoubling(p, 4 * perPage);
    ok(hipHostUnregister(p + 101));
}

CASE(null_pointer) { addOnGPU(nullptr, nullptr, 1); }

CASE(after_munmap) {
    u32 *p = mapPages(3) + perPage;
    expectDoubling(p, perPage);
    munmap(p, page);
    addOnGPU(p, p, 1);
}

CASE(after_mprotect) {
    u32 *p = mapPages(1);
    expectDoubling(p, perPage);
    mprotect(p, page, PROT_NONE);
    addOnGPU(p, p, 1);
}

CASE(read_only) {
    static const u32 constant[] = {5};
    addOnGPU(const_cast<u32 *>(constant), constant, 1);
}

CASE(past_device_memory) {
    Buffer<u32> b(perPage);
    addOnGPU(b + perPage, b, 1);
}

// The library's variables stand for all of Wavetank's own memory.
CASE(wavetanks_memory) {
    Buffer<u32> b(1);
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);)
        if (line.find(" rw") != line.npos && line.find("libwavetank-core") != line.npos)
            return addOnGPU((u32 *)std::stoull(line, nullptr, 16), b, 1);
}
