KERNEL accumulate(float *sum) {
    sum[self()] += 2; // finds uninitialized
}
PROGRAM(accumulate) {
    Array<float> sum(64, unwritten);
    MUST(hipMemset(sum, 0, fixed ? 256 : 64));
    accumulate<fixed><<<1, 64>>>(sum);
}

KERNEL doubled(const int *x, int *y) {
    y[self()] = 2 * x[self()]; // finds uninitialized
}
PROGRAM(doubled) { doubled<fixed><<<1, 64>>>(Array<int>(64, fixed), Array<int>(64)); }

KERNEL counter(unsigned *count) {
    atomicAdd(count, self()); // finds uninitialized
}
PROGRAM(counter) { counter<fixed><<<2, 64>>>(Array<unsigned>(1, fixed)); }

KERNEL branch(const int *flags, int *y) {
    if (flags[self()] > 0) y[self()] = 1; // finds uninitialized
}
PROGRAM(branch) { branch<fixed><<<1, 64>>>(Array<int>(64, fixed), Array<int>(64)); }

KERNEL gather(const int *indices, int *y) {
    y[indices[self()] + self()] = 1; // finds uninitialized
}
PROGRAM(gather) { gather<fixed><<<1, 64>>>(Array<int>(64, fixed), Array<int>(64)); }

KERNEL short_tile(const float *x, float *y, int n) {
    __shared__ float tile[128];
    if (self() < n) tile[self()] = x[self()];
    else if (fixed) tile[self()] = 0;
    for (int half = 64; half > 0; half /= 2) {
        __syncthreads();
        if (self() < half) tile[self()] += tile[self() + half];
    }
    if (self() == 0) *y = tile[0]; // finds uninitialized
}
PROGRAM(short_tile) { short_tile<fixed><<<1, 128>>>(Array<float>(100), Array<float>(1), 100); }

// Padding goes through registers, LDS and a copy by the runtime, and only the fields count.
struct alignas(4) Padded {
    char tag;
    short low;
    int extra, value;
};
KERNEL fill_fields(Padded *x) {
    x[self()].tag = 1, x[self()].low = 2, x[self()].value = 3;
    if (fixed) x[self()].extra = 4;
}
KERNEL copy_whole(const Padded *x, Padded *y) {
    __shared__ Padded tile[64];
    tile[self()] = x[self()];
    __syncthreads();
    y[self()] = tile[63 - self()];
}
KERNEL use_fields(const Padded *x, int *y) {
    Padded p = x[self()];
    y[self()] = p.tag + p.low + p.value;
    asm volatile("" ::: "memory"); // Clang gives a clause of stores the line of its first
    y[self() + 64] = p.extra + 1; // finds uninitialized
}
PROGRAM(padding) {
    Array<Padded> a(64, unwritten), b(64), c(64);
    fill_fields<fixed><<<1, 64>>>(a);
    copy_whole<fixed><<<1, 64>>>(a, b);
    MUST(hipMemcpy(c, b, 64 * sizeof(Padded), hipMemcpyDeviceToDevice));
    use_fields<fixed><<<1, 64>>>(c, Array<int>(128));
}

KERNEL masked_out(const int *x, int *y, int n) {
    int read = x[self()], other = __shfl_xor(read, 1);
    y[self()] = (self() < n - fixed ? other : 0) + 1; // finds uninitialized
}
PROGRAM(masked_out) {
    Array<int> x(64, unwritten);
    MUST(hipMemset(x, 0, 4 * 9));
    masked_out<fixed><<<1, 64>>>(x, Array<int>(64), 9);
}

// The compiler works on all four bytes at once.
KERNEL three_of_four(uchar4 *x, uchar4 *y) {
    uchar4 a = x[self()];
    a.x = 255 - a.x, a.y += 3;
    if (!fixed) a.w ^= 1;
    y[self()] = a; // finds uninitialized
}
PROGRAM(three_of_four) {
    Array<uchar4> x(64, unwritten);
    MUST(hipMemset2D(x, 4, 0, 3, 64));
    three_of_four<fixed><<<1, 64>>>(x, Array<uchar4>(64));
}
