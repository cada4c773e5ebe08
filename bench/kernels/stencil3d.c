#include "../launcher/loop.h"

void stencil3d(int nx, int ny, int nz, float c0, float c1, const float *in, float *restrict out) {
    for (int z = 1; z < nz - 1; z++)
        for (int y = 1; y < ny - 1; y++)
            for (int x = 1; x < nx - 1; x++) {
                int i = (z * ny + y) * nx + x;
                float around = in[i - 1] + in[i + 1] + in[i - nx] + in[i + nx] + in[i - nx * ny] + in[i + nx * ny];
                out[i] = c0 * in[i] + c1 * around;
            }
}

CALL(stencil3d, INT(0), INT(1), INT(2), FLOAT(3), FLOAT(4), BUFFER(5), BUFFER(6))
