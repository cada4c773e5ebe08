#include <hip/hip_runtime.h>

namespace math {
template <class T> __global__ void scale(int n, T factor, T *values) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] *= factor;
}
template __global__ void scale(int, float, float *);
template __global__ void scale(int, double, double *);
} // namespace math

struct Pair {
    short low;
    double high;
};

// Stores what the hidden arguments say, and passes its own through dynamic shared memory.
__global__ void describe(char tag, Pair pair, unsigned *out) {
    extern __shared__ volatile unsigned shared[];
    shared[99] = tag + pair.low + pair.high;
    unsigned facts[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z, shared[99]};
    for (int i = 0; i < 7; i++) out[i] = facts[i];
}

// Raises flags[0], waits for the host to raise flags[1], and then copies a word to flags[2].
__global__ void gate(unsigned *flags, const unsigned *word) {
    __atomic_store_n(&flags[0], 1, __ATOMIC_SEQ_CST);
    while (!__atomic_load_n(&flags[1], __ATOMIC_SEQ_CST)) __builtin_amdgcn_s_sleep(1);
    flags[2] = *word;
}

__global__ void greet(const char *name) {
    if (threadIdx.x % 63 == 0) printf("%s %d of block %u has %.2f, and more than fits in one packet\n", name, int(threadIdx.x), unsigned(blockIdx.x), threadIdx.x / 4.0);
}

__global__ void insist(int truth) { assert(truth); }

__global__ void borrow(int *sums) {
    volatile int *own = (int *)malloc(threadIdx.x == 0 ? 1 << 20 : 100);
    own[24] = threadIdx.x;
    __syncthreads();
    sums[threadIdx.x] = own[24];
    free((void *)own);
}
