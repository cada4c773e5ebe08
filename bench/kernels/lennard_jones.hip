#include <hip/hip_runtime.h>

// Lennard-Jones forces in reduced units and double precision. A thread sums over one atom's list of neighbours.
extern "C" __global__ void lennard_jones(int n, int capacity, double cutoff, const double3 *positions,
                                         const int *counts, const int *neighbours, double3 *forces) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double3 p = positions[i], force = make_double3(0, 0, 0);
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
