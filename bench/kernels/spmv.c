#include "../launcher/loop.h"

void spmv(int rows, const int *starts, const int *columns, const float *values, const float *x, float *restrict y) {
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        for (int j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
        y[row] = sum;
    }
}

CALL(spmv, INT(0), BUFFER(1), BUFFER(2), BUFFER(3), BUFFER(4), BUFFER(5))
