#include "../launcher/loop.h"

typedef struct {
    float x, y;
} float2;

void fft(int n, int span, const float2 *twiddles, float2 *restrict data) {
    for (int start = 0; start < n; start += 2 * span)
        for (int k = 0; k < span; k++) {
            int even = start + k, odd = even + span;
            float2 w = twiddles[k], a = data[even], b = data[odd];
            float2 t = {w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x};
            data[even] = (float2){a.x + t.x, a.y + t.y};
            data[odd] = (float2){a.x - t.x, a.y - t.y};
        }
}

CALL(fft, INT(0), INT(1), BUFFER(2), BUFFER(3))
