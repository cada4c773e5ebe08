#include "../launcher/loop.h"

void gaussian(int n, int pivot, const float *multipliers, float *restrict a, float *restrict b) {
    for (int row = pivot + 1; row < n; row++) {
        for (int column = pivot; column < n; column++) a[row * n + column] -= multipliers[row] * a[pivot * n + column];
        b[row] -= multipliers[row] * b[pivot];
    }
}

CALL(gaussian, INT(0), INT(1), BUFFER(2), BUFFER(3), BUFFER(4))
