// Kernels that spin until another wave or workgroup has run.
#include <numeric>

#include "../harness.h"

enum class Spin { sleeping, loading, exchanging, volatileLoading };

template <Spin spin> __device__ u32 awaitNonzero(u32 *word) {
    for (;;) {
        u32 x = spin == Spin::exchanging        ? atomicCAS(word, 0, 0)
                : spin == Spin::volatileLoading ? *(volatile u32 *)word
                                                : __hip_atomic_load(word, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
        if (x) return x;
        if (spin == Spin::sleeping) __builtin_amdgcn_s_sleep(2);
    }
}

// The count starts at the last workgroup, so all must be resident at once. The second wave waits at a barrier
// meanwhile.
template <Spin spin> __global__ void countDownward(u32 *counts) {
    __shared__ u32 above;
    if (threadIdx.x == 0) above = awaitNonzero<spin>(&counts[blockIdx.x + 1]);
    __syncthreads();
    if (threadIdx.x == lanes)
        __hip_atomic_store(&counts[blockIdx.x], above + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

template <Spin spin> static void expectCountDown(Where where = {}) {
    constexpr u32 groups = 40;
    Buffer<u32> counts(table<u32>(groups + 1, [](u32 i) { return i == groups; }));
    countDownward<spin><<<groups, 2 * lanes>>>(counts);
    expectSame(counts.read(), table<u32>(groups + 1, [](u32 i) { return groups + 1 - i; }), where);
}

CASE(wait_for_higher_workgroup) {
    expectCountDown<Spin::sleeping>();
    expectCountDown<Spin::loading>();
    expectCountDown<Spin::exchanging>();
    expectCountDown<Spin::volatileLoading>();
}

// Nothing marks a load from LDS as a poll.
__global__ void countDownwardInLDS(u32 *out) {
    __shared__ volatile u32 counts[5];
    u32 wave = threadIdx.x / lanes;
    if (threadIdx.x < 5) counts[threadIdx.x] = threadIdx.x == 4;
    __syncthreads();
    while (!counts[wave + 1]) {}
    out[wave] = counts[wave] = counts[wave + 1] + 1;
}

CASE(wait_for_higher_wave) {
    Buffer<u32> out(4);
    countDownwardInLDS<<<1, 4 * lanes>>>(out);
    expectSame(out.read(), {5, 4, 3, 2});
}

__global__ void countUnderLock(u32 *lock, u32 *count) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    *count += 1;
    __threadfence();
    atomicExch(lock, 0);
}

CASE(spin_lock) {
    Buffer<u32> words(vector<u32>(2));
    countUnderLock<<<2000, 1>>>(words, words + 1);
    expectSame(words.read(), {0, 2000});
}

constexpr u32 scanGroup = 256;
constexpr u64 holdsOwnSum = 1ull << 32, holdsPrefix = 2ull << 32;

// A single-pass scan with decoupled look-back. It relies on workgroups starting in order.
__global__ void scanLookingBack(u32 *data, u64 *status) {
    __shared__ u32 sums[scanGroup], before;
    u32 i = threadIdx.x, sum = data[globalID()];
    for (u32 distance = 1; distance < scanGroup; distance *= 2) {
        sums[i] = sum;
        __syncthreads();
        if (i >= distance) sum += sums[i - distance];
        __syncthreads();
    }
    if (i == scanGroup - 1) {
        __hip_atomic_store(&status[blockIdx.x], holdsOwnSum | sum, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
        u32 prefix = 0;
        for (int group = int(blockIdx.x) - 1; group >= 0; group--) {
            u64 seen;
            do seen = __hip_atomic_load(&status[group], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
            while (!seen);
            prefix += u32(seen);
            if (seen & holdsPrefix) break;
        }
        __hip_atomic_store(&status[blockIdx.x], holdsPrefix | (prefix + sum), __ATOMIC_RELEASE,
                           __HIP_MEMORY_SCOPE_AGENT);
        before = prefix;
    }
    __syncthreads();
    data[globalID()] = before + sum;
}

CASE(look_back_scan) {
    constexpr u32 groups = 300;
    auto want = randomInts<u32>(groups * scanGroup);
    Buffer<u32> data(want);
    Buffer<u64> status(vector<u64>(groups, 0));
    scanLookingBack<<<groups, scanGroup>>>(data, status);
    std::partial_sum(want.begin(), want.end(), want.begin());
    expectSame(data.read(), want);
}
