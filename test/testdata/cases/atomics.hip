// Atomics on global memory, on LDS and on the host's memory.
#include "../harness.h"

constexpr u32 bins = 13, contenders = 24 * 256;

template <class T, class F> __global__ void foldGlobally(const T *in, T *cells, F f) {
    f(&cells[globalID() % bins], in[globalID()]);
}

template <class T, class F> __global__ void foldInLDS(const T *in, T *cells, F f) {
    __shared__ T shared[bins];
    if (threadIdx.x < bins) shared[threadIdx.x] = cells[threadIdx.x];
    __syncthreads();
    for (u32 i = threadIdx.x; i < contenders; i += blockDim.x) f(&shared[i % bins], in[i]);
    __syncthreads();
    if (threadIdx.x < bins) cells[threadIdx.x] = shared[threadIdx.x];
}

template <class T, class Device, class Host>
static void expectFold(const vector<T> &data, T start, Device device, Host host, Where where = {}) {
    vector<T> want(bins, start);
    Buffer<T> in(data), global(want), shared(want);
    foldGlobally<T><<<contenders / 256, 256>>>(in, global, device);
    foldInLDS<T><<<1, 256>>>(in, shared, device);
    for (u32 i = 0; i < contenders; i++) want[i % bins] = host(want[i % bins], data[i]);
    expectSame(global.read(), want, where);
    expectSame(shared.read(), want, where);
}

// FOLD checks an atomic on *cell against the new value that it makes of old. The order must not matter.
#define FOLD(data, start, atomic, definition)                                                   \
    expectFold(                                                                                 \
        data, decltype(data)::value_type(start), [] __device__(auto *cell, auto x) { atomic; }, \
        [](auto old, auto x) { return definition; })

template <class T> __device__ void multiplyAtomically(T *cell, T factor) {
    for (T seen = 0, expected = 1; seen != expected;) {
        expected = seen;
        seen = atomicCAS(cell, expected, expected * factor);
    }
}

CASE(atomics_32) {
    auto u = randomInts<u32>(contenders);
    auto i = randomInts<i32>(contenders);
    FOLD(u, 0, atomicAdd(cell, x), old + x);
    FOLD(u, 0, atomicSub(cell, x), old - x);
    FOLD(u, 0, atomicXor(cell, x), old ^ x);
    FOLD(u, 0, atomicOr(cell, 1u << x % 32 & x >> 1 & x >> 2 & x >> 3),
         old | (1u << x % 32 & x >> 1 & x >> 2 & x >> 3));
    FOLD(u, ~0, atomicAnd(cell, x | x >> 1 | x >> 2 | 0x10101), old & (x | x >> 1 | x >> 2 | 0x10101));
    FOLD(u, ~0, atomicMin(cell, x), std::min(old, x));
    FOLD(u, 0, atomicMax(cell, x), std::max(old, x));
    FOLD(i, 0, atomicMin(cell, x), std::min(old, x));
    FOLD(i, 0, atomicMax(cell, x), std::max(old, x));
    FOLD(u, 0, __builtin_amdgcn_atomic_inc32(cell, 99, __ATOMIC_RELAXED, "agent"), old >= 99 ? 0 : old + 1);
    FOLD(u, 0, __builtin_amdgcn_atomic_dec32(cell, 99, __ATOMIC_RELAXED, "agent"), old == 0 || old > 99 ? 99 : old - 1);
    FOLD(u, 1, multiplyAtomically(cell, x | 1), old * (x | 1));
}

CASE(atomics_64) {
    auto u = randomInts<u64>(contenders);
    FOLD(u, 0, atomicAdd(cell, x), old + x);
    FOLD(u, 0, atomicXor(cell, x), old ^ x);
    FOLD(u, ~0, atomicMin(cell, x), std::min(old, x));
    FOLD(u, 0, atomicMax(cell, x), std::max(old, x));
    FOLD(u, 1, multiplyAtomically(cell, x | 1), old * (x | 1));
}

// Sums of small multiples of 1/8 are exact in any order.
CASE(atomics_float) {
    auto f = table<float>(contenders, [](u32) { return generator() % 1000 / 8.0f - 60; });
    auto d = vector<double>(f.begin(), f.end());
    FOLD(f, 0, atomicAdd(cell, x), old + x);
    FOLD(d, 0, atomicAdd(cell, x), old + x);
}

__global__ void drawTickets(u32 *counter, u32 *last, u32 *tickets, u32 *displaced) {
    u32 ticket = tickets[globalID()] = atomicAdd(counter + threadIdx.x % 2, 1) * 2 + threadIdx.x % 2;
    displaced[globalID()] = atomicExch(last, ticket);
}

CASE(atomics_return_old_values) {
    Buffer<u32> counters(vector<u32>(2)), last(vector<u32>{contenders}), tickets(contenders), displaced(contenders);
    drawTickets<<<contenders / 256, 256>>>(counters, last, tickets, displaced);
    auto drawn = tickets.read(), exchanged = displaced.read();
    exchanged.push_back(last.read()[0]);
    for (vector<u32> *all : {&drawn, &exchanged}) {
        std::sort(all->begin(), all->end());
        expectSame(*all, table<u32>(all->size(), [](u32 i) { return i; }));
    }
}

__global__ void countWithHost(u64 *counter, u32 *finished) {
    for (int i = 0; i < 20; i++) atomicAdd_system(counter + (threadIdx.x == lanes - 1), 1ull);
    atomicAdd_system(finished, 1u);
}

CASE(atomics_with_host) {
    struct Shared {
        u64 counters[2];
        u32 finished;
    } *shared;
    ok(hipHostMalloc(&shared, sizeof *shared, hipHostMallocCoherent));
    *shared = {};
    countWithHost<<<100, lanes>>>(shared->counters, &shared->finished);
    ok(hipGetLastError());
    u64 byHost = 0;
    for (; __atomic_load_n(&shared->finished, __ATOMIC_ACQUIRE) < 100 * lanes; byHost++)
        __atomic_fetch_add(shared->counters, 1, __ATOMIC_RELAXED);
    ok(hipDeviceSynchronize());
    EXPECT(shared->counters[0] == byHost + 100 * (lanes - 1) * 20);
    ok(hipHostFree(shared));
}
