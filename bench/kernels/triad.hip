#include <hip/hip_runtime.h>

// A vector triad, as a grid-stride loop.
extern "C" __global__ void triad(int n, float scale, const float *b, const float *c, float *a) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i] = b[i] + scale * c[i];
}
