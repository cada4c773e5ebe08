// Draws the Mandelbrot set on the GPU, and checks it on the host.
//
//	hipcc --offload-arch=gfx90a -O2 mandelbrot.hip -o mandelbrot
//	wavetank run ./mandelbrot
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

// The host can repeat the GPU's rounding only if the source says where to fuse.
#pragma clang fp contract(off)

constexpr int columns = 78, rows = 29; // characters
constexpr int samples = 16;            // along each side of a character
constexpr int limit = 256;             // iterations

// escapeTime counts the iterations of z = z * z + c until z leaves the disc of radius 2.
__host__ __device__ int escapeTime(int x, int y) {
    float cRe = -2.2f + 3.0f * x / (columns * samples), cIm = -1.2f + 2.4f * y / (rows * samples);
    float re = 0, im = 0;
    int n = 0;
    for (; n < limit && fmaf(re, re, im * im) <= 4; n++) {
        float next = fmaf(re, re, fmaf(-im, im, cRe));
        im = fmaf(2 * re, im, cIm);
        re = next;
    }
    return n;
}

// A workgroup shades one character: each work-item takes a sample, and they sum them in shared memory.
__global__ void shade(int *sums) {
    __shared__ int partial[samples * samples];
    int item = threadIdx.y * samples + threadIdx.x;
    partial[item] = escapeTime(blockIdx.x * samples + threadIdx.x, blockIdx.y * samples + threadIdx.y);
    for (int half = samples * samples / 2; half > 0; half /= 2) {
        __syncthreads();
        if (item < half) partial[item] += partial[item + half];
    }
    if (item == 0) sums[blockIdx.y * columns + blockIdx.x] = partial[0];
}

static int shadeOnHost(int column, int row) {
    int sum = 0;
    for (int i = 0; i < samples * samples; i++)
        sum += escapeTime(column * samples + i % samples, row * samples + i / samples);
    return sum;
}

static void check(hipError_t status) {
    if (status == hipSuccess) return;
    std::fprintf(stderr, "mandelbrot: %s\n", hipGetErrorString(status));
    std::exit(1);
}

int main() {
    hipDeviceProp_t gpu;
    std::vector<int> sums(columns * rows);
    int *onDevice;
    check(hipGetDeviceProperties(&gpu, 0));
    check(hipMalloc(&onDevice, sums.size() * sizeof(int)));
    shade<<<dim3(columns, rows), dim3(samples, samples)>>>(onDevice);
    check(hipGetLastError());
    check(hipMemcpy(sums.data(), onDevice, sums.size() * sizeof(int), hipMemcpyDeviceToHost));
    check(hipFree(onDevice));

    int wrong = 0;
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column++) {
            int sum = sums[row * columns + column];
            wrong += sum != shadeOnHost(column, row);
            float doublings = std::log2(float(sum) / (samples * samples));
            std::putchar("  .:-=+#@"[int(std::fmin(std::fmax(doublings, 0), 8))]);
        }
        std::putchar('\n');
    }
    if (wrong) {
        std::printf("WRONG: %d of %zu characters differ from the host's\n", wrong, sums.size());
        return 1;
    }
    std::printf("Verified: %d samples from %s match the host's exactly.\n", columns * rows * samples * samples,
                gpu.name);
}
