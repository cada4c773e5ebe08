// LDS and barriers.
#include <numeric>

#include "../matrix.h"

__global__ void treeSum(const u32 *in, u32 *out) {
    __shared__ u32 partial[1024];
    partial[threadIdx.x] = in[globalID()];
    for (u32 half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

CASE(lds_reduction) {
    constexpr u32 groups = 9;
    for (u32 size : {32, 256, 1024}) {
        auto data = randomInts<u32>(groups * size);
        Buffer<u32> in(data), out(groups);
        treeSum<<<groups, size>>>(in, out);
        expectSame(out.read(), table<u32>(groups, [&](u32 g) {
                       return std::accumulate(&data[g * size], &data[g * size] + size, 0u);
                   }));
    }
}

template <class T> __global__ void transpose(const T *in, T *out, u32 n) {
    __shared__ T tile[16][17];
    u32 x = blockIdx.x * 16, y = blockIdx.y * 16;
    if (x + threadIdx.x < n && y + threadIdx.y < n)
        tile[threadIdx.y][threadIdx.x] = in[(y + threadIdx.y) * n + x + threadIdx.x];
    __syncthreads();
    if (y + threadIdx.x < n && x + threadIdx.y < n)
        out[(x + threadIdx.y) * n + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

template <class T> static void expectTransposed(Where where = {}) {
    constexpr u32 n = 37, size = sizeof(T);
    auto data = randomInts<u8>(n * n * size);
    Buffer<u8> in(data), out(data.size());
    transpose<T><<<dim3(3, 3), dim3(16, 16)>>>((T *)&*in, (T *)&*out, n);
    expectSame(out.read(),
               table<u8>(data.size(), [&](u32 i) { return data[(i / size % n * n + i / size / n) * size + i % size]; }),
               where);
}

CASE(lds_transpose) {
    expectTransposed<u8>();
    expectTransposed<u16>();
    expectTransposed<u32>();
    expectTransposed<u64>();
    expectTransposed<Vec<u32, 4>>();
}

__global__ void reverseThroughLDS(u32 *data, u32 n) {
    extern __shared__ u32 staged[];
    data += blockIdx.x * n;
    for (u32 i = threadIdx.x; i < n; i += blockDim.x) staged[i] = data[i];
    __syncthreads();
    for (u32 i = threadIdx.x; i < n; i += blockDim.x) data[i] = staged[n - 1 - i];
}

CASE(lds_dynamic) {
    for (u32 n : {5, 16 << 10}) { // up to all of LDS
        auto want = randomInts<u32>(3 * n);
        Buffer<u32> data(want);
        reverseThroughLDS<<<3, 200, n * sizeof(u32)>>>(data, n);
        for (u32 g = 0; g < 3; g++) std::reverse(&want[g * n], &want[g * n] + n);
        expectSame(data.read(), want);
    }
}

__global__ void multiplyTiled(const float *a, const float *b, float *c, u32 n) {
    __shared__ float tileA[16][16], tileB[16][16];
    u32 x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * 16 + x, row = blockIdx.y * 16 + y;
    float sum = 0;
    for (u32 start = 0; start < n; start += 16) {
        tileA[y][x] = a[row * n + start + x];
        tileB[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (u32 k = 0; k < 16; k++) sum = fmaf(tileA[y][k], tileB[k][x], sum);
        __syncthreads();
    }
    c[row * n + column] = sum;
}

CASE(lds_matrix_product) {
    constexpr u32 n = 48;
    auto a = randomFloats(n * n), b = randomFloats(n * n);
    Buffer<float> onA(a), onB(b), c(n * n);
    multiplyTiled<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(onA, onB, c, n);
    expectSame(c.read(), matrixProduct(a, b, n));
}

// A wave that has ended no longer counts at a barrier.
__global__ void leaveEarly(u32 *out) {
    __shared__ u32 slots[2 * lanes];
    if (threadIdx.x >= 2 * lanes) return;
    slots[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = slots[threadIdx.x ^ lanes];
}

CASE(barrier_after_exit) {
    Buffer<u32> out(2 * lanes);
    leaveEarly<<<1, 4 * lanes>>>(out);
    expectSame(out.read(), table<u32>(2 * lanes, [](u32 i) { return i ^ lanes; }));
}

#ifdef __OPTIMIZE__ // hipcc 5.2 crashes on this at -O0
__global__ void countAtBarrier(u32 *out) { out[threadIdx.x] = __syncthreads_count(threadIdx.x % 3 == 0); }

CASE(barrier_count) {
    Buffer<u32> out(300);
    countAtBarrier<<<1, 300>>>(out);
    expectSame(out.read(), vector<u32>(300, 100));
}
#endif

__device__ __attribute__((noinline)) void addThrough(u32 *anywhere, u32 amount) { *anywhere += amount; }

// One flat access reaches LDS, scratch and global memory in different lanes.
__global__ void mixSpaces(u32 *global) {
    __shared__ u32 shared[2 * lanes];
    u32 i = threadIdx.x, own = 100;
    shared[i] = 200;
    addThrough(i % 3 == 0 ? &own : i % 3 == 1 ? &shared[i] : &global[i], i);
    global[i] += own << 20 | shared[i] << 10;
}

CASE(flat_pointers) {
    Buffer<u32> data(vector<u32>(2 * lanes, 300));
    mixSpaces<<<1, 2 * lanes>>>(data);
    expectSame(data.read(),
               table<u32>(2 * lanes, [](u32 i) { return (100 << 20 | 200 << 10 | 300) + (i << (20 - i % 3 * 10)); }));
}
