#include <float.h>
#include <hip/hip_runtime.h>

// The assignment step of k-means. A thread finds the centre that is nearest to one point.
extern "C" __global__ void kmeans(int n, int clusters, int features, const float *points, const float *centres,
                                  int *labels) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int nearest = 0;
        float least = FLT_MAX;
        for (int c = 0; c < clusters; c++) {
            float distance = 0;
            for (int f = 0; f < features; f++) {
                float d = points[i * features + f] - centres[c * features + f];
                distance += d * d;
            }
            if (distance < least) {
                least = distance;
                nearest = c;
            }
        }
        labels[i] = nearest;
    }
}
