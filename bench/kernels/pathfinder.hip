#include <hip/hip_runtime.h>

#define BLOCK_SIZE 256

// The least cost of a path down a grid to each column of its last row. A step goes straight or diagonally down.
// A block keeps a strip of columns in shared memory. Each row spoils one more column at either end of the strip,
// and so the strips overlap.
extern "C" __global__ void pathfinder(int rows, int columns, const int *weights, const int *start, int *result) {
    __shared__ int costs[BLOCK_SIZE];
    int t = threadIdx.x, width = blockDim.x;
    int x = blockIdx.x * (width - 2 * rows) - rows + t;
    bool inside = x >= 0 && x < columns;
    if (inside) costs[t] = start[x];
    __syncthreads();

    for (int row = 0; row < rows; row++) {
        bool active = inside && t > row && t < width - 1 - row;
        int least = 0;
        if (active) {
            least = costs[t];
            if (x > 0) least = min(least, costs[t - 1]);
            if (x < columns - 1) least = min(least, costs[t + 1]);
        }
        __syncthreads();
        if (active) costs[t] = least + weights[row * columns + x];
        __syncthreads();
    }
    if (inside && t >= rows && t < width - rows) result[x] = costs[t];
}
