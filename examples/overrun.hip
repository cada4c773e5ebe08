// Has a bug that a GPU hides: one write lands in the padding after the array.
//
//	wavetank check overrun.hip
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void squares(int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n) out[i] = i * i;
}

int main() {
    constexpr int n = 1000;
    hipDeviceProp_t gpu;
    int *out, last;
    if (hipGetDeviceProperties(&gpu, 0) || hipMalloc(&out, n * sizeof *out)) return 1;
    squares<<<4, 256>>>(out, n);
    if (hipMemcpy(&last, out + n - 1, sizeof last, hipMemcpyDeviceToHost) || hipFree(out)) return 1;
    std::printf("%d squared is %d, says %s\n", n - 1, last, gpu.name);
}
