// Two kernels of one code object, which both run for long enough to be compiled whole.
#include <hip/hip_runtime.h>

#include <cstdio>

constexpr int groups = 256, items = 256, rounds = 100;

__global__ void increment(unsigned* x) { x[blockIdx.x * items + threadIdx.x] += 1; }

__global__ void decrement(unsigned* x) { x[blockIdx.x * items + threadIdx.x] -= 3; }

int main() {
  unsigned* x;
  if (hipMalloc(&x, groups * items * sizeof *x) || hipMemset(x, 0, groups * items * sizeof *x)) return 1;
  for (int i = 0; i < rounds; i++) {
    increment<<<groups, items>>>(x);
    decrement<<<groups, items>>>(x);
  }
  int first;
  if (hipMemcpy(&first, x, sizeof first, hipMemcpyDeviceToHost)) return 1;
  printf("%d\n", first);
}
