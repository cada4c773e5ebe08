#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

__global__ void greet(int n) {
    __syncthreads();
    printf("device: %d %.2f\n", n * FACTOR, __half2float(hrcp(__float2half(n))));
}

int main(int, char **argv) {
    greet<<<1, 1>>>(atoi(argv[1]));
    return hipDeviceSynchronize() == hipSuccess ? 3 : 1;
}
