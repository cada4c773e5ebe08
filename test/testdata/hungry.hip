// hungry MIB ROUNDS: fills that much device memory from a kernel with a stack, and frees it, again and again.
// With 0 it takes all that is free. At the end the host's own heap must still have room.

#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#define MUST(call) ((call) == hipSuccess || (std::fprintf(stderr, "failed: %s\n", #call), std::exit(1), 0))

__global__ void mark(char *p, size_t stride) {
    volatile char stack[256];
    stack[threadIdx.x] = 7;
    p[threadIdx.x * stride] = stack[threadIdx.x];
}

int main(int, char **argv) {
    size_t bytes = std::strtoull(argv[1], nullptr, 10) << 20, total;
    for (int round = 0; round < std::atoi(argv[2]); round++) {
        char *p, last;
        size_t size = bytes;
        if (size == 0) MUST(hipMemGetInfo(&size, &total));
        MUST(hipMalloc(&p, size));
        mark<<<1, 64>>>(p, (size - 1) / 63);
        MUST(hipMemcpy(&last, p + (size - 1) / 63 * 63, 1, hipMemcpyDeviceToHost));
        MUST(hipFree(p));
        if (last != 7) return 2;
    }
    void *volatile own = std::malloc(bytes / 2 + 1);
    std::puts(own ? "all is right" : "malloc failed");
}
