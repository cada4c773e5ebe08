#include <hip/hip_runtime.h>

// One radix-2 stage of a fast Fourier transform, in place. It joins pairs of transforms that have span points each.
// A thread takes one butterfly.
extern "C" __global__ void fft(int n, int span, const float2 *twiddles, float2 *data) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n / 2) {
        int k = i % span;
        int even = i / span * 2 * span + k, odd = even + span;
        float2 w = twiddles[k], a = data[even], b = data[odd];
        float2 t = make_float2(w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x);
        data[even] = make_float2(a.x + t.x, a.y + t.y);
        data[odd] = make_float2(a.x - t.x, a.y - t.y);
    }
}
