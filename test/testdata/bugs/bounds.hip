KERNEL one_too_far(float *x, int n) {
    if (fixed ? place() < n : place() <= n) x[place()] = 1; // finds out-of-bounds
}
PROGRAM(one_too_far) { one_too_far<fixed><<<4, 256>>>(Array<float>(1000), 1000); }

KERNEL one_byte(const char *text, int *sum, int n) {
    if (self() < n + !fixed) sum[self()] = text[self()]; // finds out-of-bounds
}
PROGRAM(one_byte) { one_byte<fixed><<<1, 64>>>(Array<char>(37), Array<int>(64), 37); }

KERNEL before_the_start(const int *x, int *y) {
    if (!fixed || self() > 0) y[self()] = x[self() - 1]; // finds out-of-bounds
}
PROGRAM(before_the_start) { before_the_start<fixed><<<1, 64>>>(Array<int>(64), Array<int>(64)); }

KERNEL wide_tail(const float4 *x, float4 *y, int n) {
    if (4 * self() + (fixed ? 3 : 0) < n) y[self()] = x[self()]; // finds out-of-bounds
}
PROGRAM(wide_tail) { wide_tail<fixed><<<1, 64>>>((float4 *)Array<float>(102).data, Array<float4>(64), 102); }

KERNEL scalar_load(const char *__restrict__ flag, const int *__restrict__ table, int *__restrict__ y, int n) {
    int widened = *flag;
    y[self()] = widened + table[n - fixed]; // finds out-of-bounds
}
PROGRAM(scalar_load) { scalar_load<fixed><<<1, 64>>>(Array<char>(1), Array<int>(5), Array<int>(64), 5); }

KERNEL bin_too_high(unsigned *bins) {
    atomicAdd(&bins[self() % (fixed ? 10 : 11)], 1); // finds out-of-bounds
}
PROGRAM(bin_too_high) { bin_too_high<fixed><<<2, 64>>>(Array<unsigned>(10)); }

KERNEL dynamic_lds(int *y) {
    extern __shared__ int tile[];
    tile[self()] = self(); // finds out-of-bounds
    __syncthreads();
    y[self()] = tile[self() % 8];
}
PROGRAM(dynamic_lds) { dynamic_lds<fixed><<<1, 100, fixed ? 400 : 396>>>(Array<int>(100)); }

KERNEL local_array(const int *x, int *y, int n) {
    volatile int local[40];
    for (int i = 0; i < 40; i++) local[i] = i;
    y[self()] = local[x[self()] + (fixed ? 39 : n)]; // finds out-of-bounds
}
PROGRAM(local_array) { local_array<fixed><<<1, 64>>>(Array<int>(64), Array<int>(64), 100000); }

KERNEL null_pointer(int *optional) {
    if (!fixed || optional) optional[self()] = 1; // finds out-of-bounds
}
PROGRAM(null_pointer) { null_pointer<fixed><<<1, 64>>>(nullptr); }
