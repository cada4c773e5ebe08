// Matrix products on RDNA's matrix cores. Small integers make every sum exact, if on RDNA3 they have one sign.
#include "../matrix.h"

constexpr u32 side = 16, rowsAbreast = lanes / side, sumsPerLane = side / rowsAbreast;
// RDNA3 gives a lane a whole row of A and column of B. RDNA4 shares them out, and any way will do that is alike for both.
constexpr u32 termsPerLane = RDNA3 ? side : side / rowsAbreast;

#define PASTE(name, size, suffix) __builtin_amdgcn_wmma_##name##_w##size##suffix
#define EXPAND(name, size, suffix) PASTE(name, size, suffix)
#if RDNA3
#define WMMA(name) EXPAND(name, LANES, )
#else
#define WMMA(name) EXPAND(name, LANES, _gfx12)
#endif

__device__ inline u32 rowOf(u32 sum, u32 group) {
    return RDNA3 ? sum * rowsAbreast + group : group % 2 * 8 + group / 2 * 4 + sum;
}

template <class In, class Sum> __global__ void multiplyOnMatrixCores(const float *a, const float *b, float *c, u32 n) {
    u32 top = blockIdx.y * side, left = blockIdx.x * side, across = threadIdx.x % side, group = threadIdx.x / side;
    Vec<Sum, sumsPerLane> sums = 0;
    for (u32 start = RDNA3 ? 0 : group * termsPerLane; start < n; start += side) {
        Vec<In, termsPerLane> x, y;
        for (u32 k = 0; k < termsPerLane; k++) {
            x[k] = a[(top + across) * n + start + k];
            y[k] = b[(start + k) * n + left + across];
        }
        using Bytes = std::conditional_t<termsPerLane == 4, int, Vec<int, termsPerLane / 4>>;
        if constexpr (std::is_same_v<In, f16>)
            sums = WMMA(f32_16x16x16_f16)(x, y, sums);
        else
            sums = WMMA(i32_16x16x16_iu8)(true, bitsAs<Bytes>(x), true, bitsAs<Bytes>(y), sums, false);
    }
    for (u32 r = 0; r < sumsPerLane; r++) c[(top + rowOf(r, group)) * n + left + across] = sums[r];
}

template <class In, class Sum> static void expectMatrixCoreProduct() {
    constexpr u32 n = 96;
    auto small = [](size_t) { return RDNA3 && std::is_same_v<In, f16> ? int(generator() % 128) : int(generator() % 255) - 127; };
    auto a = table<float>(n * n, small), b = table<float>(n * n, small);
    Buffer<float> onA(a), onB(b), c(n * n);
    multiplyOnMatrixCores<In, Sum><<<dim3(n / side, n / side), lanes>>>(onA, onB, c, n);
    expectSame(c.read(), matrixProduct(a, b, n));
}

CASE(wmma_f16) { expectMatrixCoreProduct<f16, float>(); }
CASE(wmma_i8) { expectMatrixCoreProduct<i8, int>(); }
