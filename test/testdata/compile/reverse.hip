// There is no #include, on purpose.
extern "C" __device__ float halve(float);

extern "C" __global__ void reverse(float *x) {
    __shared__ float roots[64];
    roots[threadIdx.x] = sqrtf(x[threadIdx.x]);
    __syncthreads();
    x[threadIdx.x] = halve(roots[63 - threadIdx.x]);
}
