// Computes y = a * x + y. It is a whole program, and its kernel can be launched alone:
//
//	wavetank run saxpy.hip
//	wavetank launch saxpy.hip --block 64 --arg 4 --arg 2.5 --arg in:x.npy --arg out:f32:4
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}

int main() {
    constexpr int n = 1000, block = 256;
    hipDeviceProp_t gpu;
    float *x, *y;
    if (hipGetDeviceProperties(&gpu, 0) || hipHostMalloc(&x, n * sizeof *x) || hipHostMalloc(&y, n * sizeof *y)) {
        std::puts("There is no GPU.");
        return 1;
    }
    for (int i = 0; i < n; i++) x[i] = i, y[i] = 1;
    saxpy<<<(n + block - 1) / block, block>>>(n, 2, x, y);
    if (hipDeviceSynchronize()) return 1;

    int right = 0;
    for (int i = 0; i < n; i++) right += y[i] == 2 * i + 1;
    std::printf("%d of %d are right on %s\n", right, n, gpu.name);
    return right != n;
}
