#include <hip/hip_runtime.h>

// A 7-point stencil on the interior of a box.
extern "C" __global__ void stencil3d(int nx, int ny, int nz, float c0, float c1, const float *in, float *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x > 0 && x < nx - 1 && y > 0 && y < ny - 1 && z > 0 && z < nz - 1) {
        int i = (z * ny + y) * nx + x;
        float around = in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - nx * ny] + in[i + nx * ny];
        out[i] = c0 * in[i] + c1 * around;
    }
}
