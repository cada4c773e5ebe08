// Cases that need a device of their own: several GPUs, little memory, or a kernel that never ends.
#include "harness.h"

#include <chrono>
#include <memory>
#include <thread>

__global__ void scale(u32 *p, u32 factor) { p[globalID()] = factor * p[globalID()] + globalID(); }

constexpr u32 n = 1 << 14;

static vector<u32> scaled(const vector<u32> &v, u32 factor) {
    return table<u32>(v.size(), [&](u32 i) { return factor * v[i] + i; });
}

CASE(one_launch) {
    auto values = randomInts<u32>(n);
    Buffer<u32> buffer(values);
    scale<<<n / 256, 256>>>(buffer, 3);
    expectSame(buffer.read(), scaled(values, 3));
}

// Each GPU in turn takes a copy from the one before, and works on it.
CASE(peer_copies) {
    int count;
    ok(hipGetDeviceCount(&count));
    EXPECT(count == 3);
    for (u32 size : {256u, 1u << 20}) {
        auto want = randomInts<u32>(size);
        ok(hipSetDevice(0));
        auto last = std::make_unique<Buffer<u32>>(want);
        for (int gpu = 1; gpu < count; gpu++) {
            ok(hipSetDevice(gpu));
            auto own = std::make_unique<Buffer<u32>>(size);
            ok(hipMemcpyPeer(*own, gpu, *last, gpu - 1, 4 * size));
            ok(hipDeviceSynchronize());
            scale<<<size / 256, 256>>>(*own, gpu);
            want = scaled(want, gpu), last = std::move(own);
            ok(hipDeviceSynchronize());
        }
        expectSame(last->read(), want);
    }
}

static void scaleOnPeer(bool enable) {
    auto values = randomInts<u32>(n);
    ok(hipSetDevice(0));
    Buffer<u32> theirs(values);
    int can;
    ok(hipSetDevice(1));
    ok(hipDeviceCanAccessPeer(&can, 1, 0));
    EXPECT(can);
    if (enable) ok(hipDeviceEnablePeerAccess(0, 0));
    scale<<<n / 256, 256>>>(theirs, 5);
    ok(hipDeviceSynchronize());
    expectSame(theirs.read(), scaled(values, 5));
}

CASE(peer_access) { scaleOnPeer(true); }
CASE(peer_without_access) { scaleOnPeer(false); }

CASE(out_of_memory) {
    size_t free, total;
    ok(hipMemGetInfo(&free, &total));
    void *most, *more;
    ok(hipMalloc(&most, free / 4 * 3));
    EXPECT(hipMalloc(&more, free / 2) == hipErrorOutOfMemory);
    (void)hipGetLastError();
    ok(hipFree(most));
    case_one_launch();
}

// A range grows by pieces, and one kernel and one copy span them.
CASE(virtual_memory) {
    struct { // as HIP 6 lays it out, which differs from the header
        hipMemAllocationType type = hipMemAllocationTypePinned;
        hipMemAllocationHandleType handleType = hipMemHandleTypeNone;
        hipMemLocation location{hipMemLocationTypeDevice, 0};
        u64 unused[2]{};
    } properties;
    hipMemAccessDesc access{properties.location, hipMemAccessFlagsProtReadWrite};
    const size_t piece = 2 << 20;
    void *base;
    ok(hipMemAddressReserve(&base, 2 * piece, 0, nullptr, 0));
    hipMemGenericAllocationHandle_t pieces[2];
    for (int i : {0, 1}) {
        ok(hipMemCreate(&pieces[i], piece, (hipMemAllocationProp *)&properties, 0));
        ok(hipMemMap((char *)base + i * piece, piece, 0, pieces[i], 0));
        ok(hipMemSetAccess((char *)base + i * piece, piece, &access, 1));
    }
    vector<u32> values = randomInts<u32>(2 * piece / 4), got(values.size());
    ok(hipMemcpy(base, values.data(), 2 * piece, hipMemcpyHostToDevice));
    scale<<<values.size() / 256, 256>>>((u32 *)base, 7);
    ok(hipMemcpy(got.data(), base, 2 * piece, hipMemcpyDeviceToHost));
    expectSame(got, scaled(values, 7));
    for (int i : {0, 1}) {
        ok(hipMemUnmap((char *)base + i * piece, piece));
        ok(hipMemRelease(pieces[i]));
    }
    ok(hipMemAddressFree(base, 2 * piece));
}

CASE(many_threads) {
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(std::atoi(std::getenv("MILLISECONDS")));
    vector<std::thread> threads;
    for (u32 t = 0; t < 16; t++)
        threads.emplace_back([=] {
            Stream stream;
            vector<u32> want(n, t), got(n);
            for (u32 round = 0; round < 3 || std::chrono::steady_clock::now() < end; round++) {
                u32 *buffer;
                ok(hipMalloc(&buffer, 4 * n));
                ok(hipMemcpyAsync(buffer, want.data(), 4 * n, hipMemcpyHostToDevice, stream));
                scale<<<n / 256, 256, 0, stream>>>(buffer, 2 * round + 1);
                ok(hipMemcpyAsync(got.data(), buffer, 4 * n, hipMemcpyDeviceToHost, stream));
                ok(hipStreamSynchronize(stream));
                ok(hipFree(buffer));
                expectSame(got, want = scaled(want, 2 * round + 1));
            }
        });
    for (auto &thread : threads) thread.join();
}

__global__ void runaway(volatile u32 *started) {
    for (*started = 1;;) __builtin_amdgcn_s_setprio(0);
}

CASE(endless) {
    volatile u32 *started;
    ok(hipHostMalloc((void **)&started, 4));
    runaway<<<1, 64>>>(started);
    while (!*started) (void)hipStreamQuery(nullptr);
    (void)hipGetLastError();
    std::puts("started");
    ok(hipDeviceSynchronize());
}

#if HIP_VERSION_MAJOR >= 7
CASE(uncached_host_memory) {
    auto values = randomInts<u32>(n);
    u32 *p;
    ok(hipHostMalloc(&p, n * sizeof *p, hipHostMallocUncached));
    std::copy(values.begin(), values.end(), p);
    scale<<<n / 256, 256>>>(p, 3);
    ok(hipDeviceSynchronize());
    expectSame(vector<u32>(p, p + n), scaled(values, 3));
    ok(hipHostFree(p));
}

CASE(one_hop_to_a_peer) {
    u32 type, hops;
    ok(hipExtGetLinkTypeAndHopCount(0, 1, &type, &hops));
    EXPECT(hops == 1);
}
#endif
