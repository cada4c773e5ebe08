#include <hip/hip_runtime.h>

// One step of Gaussian elimination on a x = b. Each row below the pivot's loses a multiple of that row.
extern "C" __global__ void gaussian(int n, int pivot, const float *multipliers, float *a, float *b) {
    int column = pivot + blockIdx.x * blockDim.x + threadIdx.x;
    int row = pivot + 1 + blockIdx.y * blockDim.y + threadIdx.y;
    if (row < n && column < n) {
        a[row * n + column] -= multipliers[row] * a[pivot * n + column];
        if (column == pivot) b[row] -= multipliers[row] * b[pivot];
    }
}
