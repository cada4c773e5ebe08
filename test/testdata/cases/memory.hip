// Copies, fills, and each kind of memory that a kernel can reach.
#include "../harness.h"

__host__ __device__ inline u32 scrambled(u32 x) { return x * 2654435761u + 1; }

__global__ void scramble(u32 *data, u32 n) {
    if (u32 i = globalID(); i < n) data[i] = scrambled(data[i]);
}

// expectShared checks that the GPU reads and writes, at device, what the host has at host.
static void expectShared(u32 *host, u32 *device, u32 n, Where where = {}) {
    auto before = randomInts<u32>(n);
    std::copy(before.begin(), before.end(), host);
    scramble<<<groupsFor(n, 256), 256>>>(device, n);
    ok(hipDeviceSynchronize());
    expectSame(vector<u32>(host, host + n), table<u32>(n, [&](size_t i) { return scrambled(before[i]); }), where);
}

// HIP stages a small copy, and pins the caller's pages for a large one.
CASE(copy_round_trip) {
    for (size_t n : {1, 1000, 1 << 14, 600'001}) {
        auto data = randomInts<u64>(n);
        EXPECT(Buffer<u64>(data).read() == data);
    }
}

CASE(copy_on_device) {
    auto source = randomInts<u8>(70'000), want = randomInts<u8>(70'000);
    Buffer<u8> from(source), to(want);
    struct Span {
        size_t to, from, n;
    };
    for (Span s : {Span{0, 0, 65'536}, {16, 32, 4096}, {4, 8, 1004}, {3, 1, 777}, {69'999, 5, 1}}) {
        ok(hipMemcpy(to + s.to, from + s.from, s.n, hipMemcpyDeviceToDevice));
        std::memcpy(&want[s.to], &source[s.from], s.n);
        expectSame(to.read(), want);
    }
}

CASE(copy_2d) {
    constexpr size_t width = 52, height = 19, hostPitch = 60, narrowPitch = 55;
    auto source = randomInts<u8>(hostPitch * height), want = randomInts<u8>(narrowPitch * height);
    Buffer<u8> narrow(want);
    void *wide;
    size_t pitch;
    ok(hipMallocPitch(&wide, &pitch, width, height));
    ok(hipMemcpy2D(wide, pitch, source.data(), hostPitch, width, height, hipMemcpyHostToDevice));
    ok(hipMemcpy2D(narrow, narrowPitch, wide, pitch, width, height, hipMemcpyDeviceToDevice));
    for (size_t y = 0; y < height; y++) std::memcpy(&want[y * narrowPitch], &source[y * hostPitch], width);
    expectSame(narrow.read(), want);

    auto back = randomInts<u8>(source.size());
    ok(hipMemcpy2D(back.data(), hostPitch, wide, pitch, width, height, hipMemcpyDeviceToHost));
    for (size_t y = 0; y < height; y++) EXPECT(std::memcmp(&back[y * hostPitch], &source[y * hostPitch], width) == 0);
    ok(hipFree(wide));
}

CASE(copy_3d) {
    constexpr size_t width = 20, height = 6, depth = 5;
    auto source = randomInts<u8>(width * height * depth);
    vector<u8> corner(8 * 3 * 2);
    hipPitchedPtr volume;
    ok(hipMalloc3D(&volume, make_hipExtent(width, height, depth)));

    hipMemcpy3DParms up = {}, down = {};
    up.srcPtr = make_hipPitchedPtr(source.data(), width, width, height);
    up.dstPtr = down.srcPtr = volume;
    up.extent = make_hipExtent(width, height, depth);
    up.kind = hipMemcpyHostToDevice;
    down.srcPos = make_hipPos(12, 3, 3);
    down.dstPtr = make_hipPitchedPtr(corner.data(), 8, 8, 3);
    down.extent = make_hipExtent(8, 3, 2);
    down.kind = hipMemcpyDeviceToHost;
    ok(hipMemcpy3D(&up));
    ok(hipMemcpy3D(&down));
    auto inCorner = [&](u32 i) { return source[((3 + i / 24) * height + 3 + i / 8 % 3) * width + 12 + i % 8]; };
    expectSame(corner, table<u8>(corner.size(), inCorner));
    ok(hipFree(volume.ptr));
}

CASE(memset) {
    auto want = randomInts<u8>(40'000);
    Buffer<u8> data(want);
    struct Span {
        size_t at, n;
    };
    // HIP 5.2 itself overruns a span that starts and ends inside one 8-byte word.
    for (Span s : {Span{0, 32'768}, {7, 1}, {3, 1001}, {64, 7}, {20'002, 19'998}}) {
        u8 value = generator();
        ok(hipMemset(data + s.at, value, s.n));
        std::memset(&want[s.at], value, s.n);
        expectSame(data.read(), want);
    }
    ok(hipMemset2D(data + 8, 256, 0x3c, 100, 7));
    for (size_t y = 0; y < 7; y++) std::memset(&want[8 + 256 * y], 0x3c, 100);
    expectSame(data.read(), want);
}

CASE(memset_words) {
    Buffer<u16> shorts(333);
    Buffer<u32> words(777);
    ok(hipMemsetD16(shorts, 0x1234, 333));
    ok(hipMemsetD32(words, 0x12345678, 777));
    expectSame(shorts.read(), vector<u16>(333, 0x1234));
    expectSame(words.read(), vector<u32>(777, 0x12345678));
}

CASE(pinned_memory) {
    constexpr u32 n = 3000;
    for (unsigned flags : {hipHostMallocMapped, hipHostMallocCoherent}) {
        u32 *host, *device;
        ok(hipHostMalloc(&host, n * sizeof *host, flags));
        ok(hipHostGetDevicePointer((void **)&device, host, 0));
        expectShared(host, device, n);
        ok(hipHostFree(host));
    }
}

CASE(registered_memory) {
    constexpr u32 n = 3000;
    vector<u32> storage(n + 3);
    u32 *host = storage.data() + 3, *device; // on no page boundary
    for (int round = 0; round < 2; round++) {
        ok(hipHostRegister(host, n * sizeof *host, hipHostRegisterMapped));
        ok(hipHostGetDevicePointer((void **)&device, host, 0));
        expectShared(host, device, n);
        ok(hipHostUnregister(host));
    }
}

CASE(managed_memory) {
    constexpr u32 n = 3000;
    u32 *data;
    ok(hipMallocManaged(&data, n * sizeof *data));
    expectShared(data, data, n);
    ok(hipFree(data));
}

__global__ void followPointers(u32 **pointers, u32 *out) { out[threadIdx.x] = (*pointers[threadIdx.x])++; }

CASE(lanes_in_different_allocations) {
    vector<u32 *> pointers(lanes);
    for (u32 i = 0; i < lanes; i++) {
        ok(i % 3 ? hipMalloc(&pointers[i], 4) : hipHostMalloc(&pointers[i], 4));
        ok(hipMemcpy(pointers[i], &i, 4, hipMemcpyDefault));
    }
    Buffer<u32 *> onDevice(pointers);
    Buffer<u32> out(lanes);
    for (u32 round = 0; round < 2; round++) {
        followPointers<<<1, lanes>>>(onDevice, out);
        expectSame(out.read(), table<u32>(lanes, [&](u32 i) { return i + round; }));
    }
    for (u32 i = 0; i < lanes; i++) ok(i % 3 ? hipFree(pointers[i]) : hipHostFree(pointers[i]));
}

template <class T> __global__ void permute(const T *in, T *out, const u32 *from, const u32 *to) {
    if (u32 i = globalID(); from[i] != ~0u) out[to[i]] = in[from[i]];
}

template <class T> static void expectAccessShapes(Where where = {}) {
    constexpr u32 n = 3 * lanes, size = 7 * n;
    using Shape = u32 (*)(u32);
    const Shape scatters[] = {[](u32 i) { return i; }, [](u32 i) { return size - 1 - i; },
                              [](u32 i) { return 7 * i + 2; }, [](u32 i) { return i ^ 5; }};
    const Shape gathers[] = {[](u32 i) { return size - n + i; }, [](u32) { return 9u; }, [](u32 i) { return i / 16; },
                             [](u32) { return u32(generator() % size); }, [](u32 i) { return i % 3 ? i : ~0u; }};
    auto source = randomInts<u8>(size * sizeof(T));
    Buffer<u8> in(source);
    for (Shape gather : gathers)
        for (Shape scatter : scatters) {
            auto from = table<u32>(n, gather), to = table<u32>(n, scatter);
            vector<u8> want(source.size());
            Buffer<u8> out(want);
            Buffer<u32> fromIndex(from), toIndex(to);
            permute<T><<<1, n>>>((T *)&*in, (T *)&*out, fromIndex, toIndex);
            for (u32 i = 0; i < n; i++)
                if (from[i] != ~0u) std::memcpy(&want[to[i] * sizeof(T)], &source[from[i] * sizeof(T)], sizeof(T));
            expectSame(out.read(), want, where);
        }
}

struct Triple {
    u32 x, y, z;
};

// Contiguous, uniform, strided, scattered and masked addresses take different paths in generated code.
CASE(access_shapes) {
    expectAccessShapes<u8>();
    expectAccessShapes<u16>();
    expectAccessShapes<u32>();
    expectAccessShapes<u64>();
    expectAccessShapes<Triple>();
    expectAccessShapes<Vec<u32, 4>>();
}

__device__ u32 primes[4] = {2, 3, 5, 7};
__device__ u32 *somePrime = &primes[2]; // the loader must relocate this
__device__ u32 zeroed[lanes];
__constant__ u32 weights[lanes];

__global__ void useVariables() { zeroed[threadIdx.x] += primes[threadIdx.x % 4] * weights[threadIdx.x] + *somePrime; }

CASE(device_variables) {
    const u32 hostPrimes[] = {2, 3, 5, 7};
    auto w = randomInts<u32>(lanes);
    vector<u32> got(lanes);
    ok(hipMemcpyToSymbol(HIP_SYMBOL(weights), w.data(), sizeof weights));
    useVariables<<<1, lanes>>>();
    useVariables<<<1, lanes>>>();
    ok(hipMemcpyFromSymbol(got.data(), HIP_SYMBOL(zeroed), sizeof zeroed));
    expectSame(got, table<u32>(lanes, [&](u32 i) { return 2 * (hostPrimes[i % 4] * w[i] + hostPrimes[2]); }));

    size_t size;
    ok(hipGetSymbolSize(&size, HIP_SYMBOL(primes)));
    EXPECT(size == sizeof hostPrimes);
}

CASE(out_of_memory) {
    size_t free, total;
    void *tooLarge;
    ok(hipMemGetInfo(&free, &total));
    EXPECT(0 < free && free <= total);
    EXPECT(hipMalloc(&tooLarge, total + (1 << 20)) == hipErrorOutOfMemory);
    EXPECT(hipGetLastError() == hipErrorOutOfMemory);
    expectSame(Buffer<u32>(vector<u32>{1, 2}).read(), {1, 2});
}
