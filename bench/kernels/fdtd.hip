#include <hip/hip_runtime.h>

// One step of the magnetic field in a 2-D finite-difference time-domain simulation, in double precision.
extern "C" __global__ void fdtd(int nx, int ny, double courant, const double *ex, const double *ey, double *hz) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < nx - 1 && y < ny - 1) {
        int i = y * nx + x;
        hz[i] += courant * ((ex[i + nx] - ex[i]) - (ey[i + 1] - ey[i]));
    }
}
