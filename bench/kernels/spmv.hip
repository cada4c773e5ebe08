#include <hip/hip_runtime.h>

// y = A x, for a matrix in compressed sparse rows. A thread takes one row.
extern "C" __global__ void spmv(int rows, const int *starts, const int *columns, const float *values, const float *x,
                                float *y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}
