// The host's side of matrix products.
#pragma once

#include "harness.h"

inline vector<float> randomFloats(size_t n) {
    return table<float>(n, [](size_t) { return randomBetween(-1, 1); });
}

// matrixProduct multiplies n by n matrices, by a chain of fused multiply-adds in the order of k.
inline vector<float> matrixProduct(const vector<float> &a, const vector<float> &b, u32 n) {
    return table<float>(n * n, [&](u32 i) {
        float sum = 0;
        for (u32 k = 0; k < n; k++) sum = std::fma(a[i / n * n + k], b[k * n + i % n], sum);
        return sum;
    });
}
