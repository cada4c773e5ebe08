// Adds up an array. It prints the right sum, and has a race: docs/tutorial.md finds and fixes it.
//
//	wavetank check sum.hip
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void sum(const int *in, int *out) {
    __shared__ int subtotal;
    if (threadIdx.x == 0) subtotal = 0;
    atomicAdd(&subtotal, in[blockIdx.x * blockDim.x + threadIdx.x]);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(out, subtotal);
}

int main() {
    constexpr int n = 1024, block = 256;
    int *in, *out;
    if (hipHostMalloc(&in, n * sizeof *in) || hipHostMalloc(&out, sizeof *out)) return 1;
    for (int i = 0; i < n; i++) in[i] = i + 1;
    *out = 0;
    sum<<<n / block, block>>>(in, out);
    if (hipDeviceSynchronize()) return 1;

    constexpr int expected = n * (n + 1) / 2;
    std::printf("The sum is %d, which is %s\n", *out, *out == expected ? "right" : "wrong");
    return *out != expected;
}
