#include "../launcher/loop.h"

void triad(int n, float scale, const float *b, const float *c, float *restrict a) {
    for (int i = 0; i < n; i++) a[i] = b[i] + scale * c[i];
}

CALL(triad, INT(0), FLOAT(1), BUFFER(2), BUFFER(3), BUFFER(4))
