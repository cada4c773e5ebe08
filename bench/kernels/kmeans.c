#include <float.h>

#include "../launcher/loop.h"

void kmeans(int n, int clusters, int features, const float *points, const float *centres, int *restrict labels) {
    for (int i = 0; i < n; i++) {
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

CALL(kmeans, INT(0), INT(1), INT(2), BUFFER(3), BUFFER(4), BUFFER(5))
