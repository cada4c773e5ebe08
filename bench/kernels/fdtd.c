#include "../launcher/loop.h"

void fdtd(int nx, int ny, double courant, const double *ex, const double *ey, double *restrict hz) {
    for (int y = 0; y < ny - 1; y++)
        for (int x = 0; x < nx - 1; x++) {
            int i = y * nx + x;
            hz[i] += courant * ((ex[i + nx] - ex[i]) - (ey[i + 1] - ey[i]));
        }
}

CALL(fdtd, INT(0), INT(1), DOUBLE(2), BUFFER(3), BUFFER(4), BUFFER(5))
