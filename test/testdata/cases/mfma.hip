// Matrix products on the matrix cores. In f32, those are chains of fused
// multiply-adds in the order of k, so the host's result has the same bits.
#include "../matrix.h"

// A wave computes one tile. Lane l feeds row l % size of A and that column of
// B, at k = l / size. Results come in groups of four rows, dealt out to the
// lanes' groups in turn.
template <u32 size> __global__ void multiplyOnMatrixCores(const float *a, const float *b, float *c, u32 n) {
    constexpr u32 depth = lanes / size, results = size * size / lanes;
    u32 top = blockIdx.y * size, left = blockIdx.x * size, across = threadIdx.x % size, k = threadIdx.x / size;
    Vec<float, results> sums = 0;
    for (u32 start = 0; start < n; start += depth) {
        float x = a[(top + across) * n + start + k], y = b[(start + k) * n + left + across];
        if constexpr (size == 16)
            sums = __builtin_amdgcn_mfma_f32_16x16x4f32(x, y, sums, 0, 0, 0);
        else
            sums = __builtin_amdgcn_mfma_f32_32x32x2f32(x, y, sums, 0, 0, 0);
    }
    for (u32 r = 0; r < results; r++) c[(top + (r / 4 * depth + k) * 4 + r % 4) * n + left + across] = sums[r];
}

template <u32 size> static void expectMatrixCoreProduct() {
    constexpr u32 n = 96;
    auto a = randomFloats(n * n), b = randomFloats(n * n);
    Buffer<float> onA(a), onB(b), c(n * n);
    multiplyOnMatrixCores<size><<<dim3(n / size, n / size), lanes>>>(onA, onB, c, n);
    expectSame(c.read(), matrixProduct(a, b, n));
}

CASE(mfma_16x16x4) { expectMatrixCoreProduct<16>(); }
CASE(mfma_32x32x2) { expectMatrixCoreProduct<32>(); }

// With k = 1, each group of size lanes has an outer product of its own.
template <u32 size> __global__ void outerProducts(const float *a, const float *b, float *c) {
    constexpr u32 groups = lanes / size;
    u32 lane = threadIdx.x;
    Vec<float, size> sums = 1;
    if constexpr (size == 4)
        sums = __builtin_amdgcn_mfma_f32_4x4x1f32(a[lane], b[lane], sums, 0, 0, 0);
    else if constexpr (size == 16)
        sums = __builtin_amdgcn_mfma_f32_16x16x1f32(a[lane], b[lane], sums, 0, 0, 0);
    else
        sums = __builtin_amdgcn_mfma_f32_32x32x1f32(a[lane], b[lane], sums, 0, 0, 0);
    for (u32 r = 0; r < size; r++) {
        u32 row = (r / 4 * groups + lane / size) * 4 + r % 4; // of all the products, stacked
        c[row * size + lane % size] = sums[r];
    }
}

template <u32 size> static void expectOuterProducts(Where where = {}) {
    auto a = randomFloats(lanes), b = randomFloats(lanes);
    Buffer<float> onA(a), onB(b), c(lanes * size);
    outerProducts<size><<<1, lanes>>>(onA, onB, c);
    expectSame(c.read(),
               table<float>(lanes * size,
                            [&](u32 i) { return std::fma(a[i / size], b[i / size / size * size + i % size], 1.0f); }),
               where);
}

CASE(mfma_outer_products) {
    expectOuterProducts<4>();
    expectOuterProducts<16>();
    expectOuterProducts<32>();
}
