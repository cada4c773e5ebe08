#include <hip/hip_runtime.h>

// The diffusion coefficients of speckle-reducing anisotropic diffusion. speckle is the variance of a uniform
// part of the image, over the square of its mean.
extern "C" __global__ void srad(int width, int height, float speckle, const float *image, float *coefficients) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) {
        int i = y * width + x;
        float centre = image[i];
        float north = y > 0 ? image[i - width] - centre : 0;
        float south = y < height - 1 ? image[i + width] - centre : 0;
        float west = x > 0 ? image[i - 1] - centre : 0;
        float east = x < width - 1 ? image[i + 1] - centre : 0;

        float gradient2 = (north * north + south * south + west * west + east * east) / (centre * centre);
        float laplacian = (north + south + west + east) / centre;
        float mean = 1 + 0.25f * laplacian;
        float q2 = (0.5f * gradient2 - 0.0625f * laplacian * laplacian) / (mean * mean);
        float c = 1 / (1 + (q2 - speckle) / (speckle * (1 + speckle)));
        coefficients[i] = c < 0 ? 0 : c > 1 ? 1 : c;
    }
}
