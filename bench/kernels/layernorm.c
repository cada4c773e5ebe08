#include <math.h>

#include "../launcher/loop.h"

void layernorm(int rows, int width, float epsilon, const float *in, const float *gamma, const float *beta,
               float *restrict out) {
    for (int row = 0; row < rows; row++) {
        const float *x = in + row * width;
        float *y = out + row * width;

        float sum = 0;
        for (int i = 0; i < width; i++) sum += x[i];
        float mean = sum / width;

        float squares = 0;
        for (int i = 0; i < width; i++) squares += (x[i] - mean) * (x[i] - mean);
        float scale = 1 / sqrtf(squares / width + epsilon);

        for (int i = 0; i < width; i++) y[i] = (x[i] - mean) * scale * gamma[i] + beta[i];
    }
}

CALL(layernorm, INT(0), INT(1), FLOAT(2), BUFFER(3), BUFFER(4), BUFFER(5), BUFFER(6))
