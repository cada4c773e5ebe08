#include <hip/hip_runtime.h>

__device__ float warp_sum(float x) {
    for (int offset = warpSize / 2; offset > 0; offset /= 2) x += __shfl_xor(x, offset);
    return x;
}

// Every thread gets the sum over the block.
__device__ float block_sum(float x) {
    __shared__ float partial[32];
    int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    x = warp_sum(x);
    if (lane == 0) partial[warp] = x;
    __syncthreads();
    x = lane < blockDim.x / warpSize ? partial[lane] : 0;
    __syncthreads();
    return warp_sum(x);
}

// A block takes one row.
extern "C" __global__ void layernorm(int rows, int width, float epsilon, const float *in, const float *gamma,
                                     const float *beta, float *out) {
    int row = blockIdx.x;
    if (row >= rows) return;
    const float *x = in + row * width;
    float *y = out + row * width;

    float sum = 0;
    for (int i = threadIdx.x; i < width; i += blockDim.x) sum += x[i];
    float mean = block_sum(sum) / width;

    float squares = 0;
    for (int i = threadIdx.x; i < width; i += blockDim.x) squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrtf(block_sum(squares) / width + epsilon);

    for (int i = threadIdx.x; i < width; i += blockDim.x) y[i] = (x[i] - mean) * scale * gamma[i] + beta[i];
}
