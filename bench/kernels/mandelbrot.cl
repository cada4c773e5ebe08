#pragma OPENCL FP_CONTRACT OFF // so that the counts are the same everywhere

kernel void mandelbrot(int n, float pitch, int limit, global int *counts) {
    int column = get_global_id(0), row = get_global_id(1), count = 0;
    float cx = column * pitch - 2, cy = row * pitch - 1.25f, x = 0, y = 0;
    for (; count < limit && x * x + y * y <= 4; count++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    counts[row * n + column] = count;
}
