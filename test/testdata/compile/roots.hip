extern "C" __global__ void roots(float *x) {
    __shared__ float mirror[4];
    mirror[3 - threadIdx.x] = x[3 - threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = sqrtf(mirror[threadIdx.x]);
}
