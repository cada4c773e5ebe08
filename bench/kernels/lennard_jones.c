#include "../launcher/loop.h"

typedef struct {
    double x, y, z;
} double3;

void lennard_jones(int n, int capacity, double cutoff, const double3 *positions, const int *counts,
                   const int *neighbours, double3 *restrict forces) {
    for (int i = 0; i < n; i++) {
        double3 p = positions[i], force = {0, 0, 0};
        for (int j = 0; j < counts[i]; j++) {
            double3 q = positions[neighbours[i * capacity + j]];
            double dx = p.x - q.x, dy = p.y - q.y, dz = p.z - q.z;
            double r2 = dx * dx + dy * dy + dz * dz;
            if (r2 < cutoff * cutoff) {
                double inverse2 = 1 / r2, inverse6 = inverse2 * inverse2 * inverse2;
                double scale = 48 * inverse2 * inverse6 * (inverse6 - 0.5);
                force.x += scale * dx;
                force.y += scale * dy;
                force.z += scale * dz;
            }
        }
        forces[i] = force;
    }
}

CALL(lennard_jones, INT(0), INT(1), DOUBLE(2), BUFFER(3), BUFFER(4), BUFFER(5), BUFFER(6))
