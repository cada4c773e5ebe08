KERNEL read_freed(const int *x, int *y) {
    y[self()] = x[self()]; // finds use-after-free
}
PROGRAM(read_freed) {
    int *x;
    MUST(hipMalloc(&x, 256)); // allocates
    MUST(hipMemset(x, 0, 256));
    if (!fixed) MUST(hipFree(x)); // frees
    read_freed<fixed><<<1, 64>>>(x, Array<int>(64));
    if (fixed) MUST(hipFree(x));
}

KERNEL stale_after_growing(int *const *holder) {
    (*holder)[self()] = 1; // finds use-after-free
}
PROGRAM(stale_after_growing) {
    Array<int *> holder(1);
    int *small, *large;
    MUST(hipMalloc(&small, 256)); // allocates
    MUST(hipFree(small));         // frees
    for (int i = 0; i < 1000; i++) Array<int> other(64, unwritten);
    MUST(hipMalloc(&large, 512));
    MUST(hipMemcpy(holder, fixed ? &large : &small, sizeof large, hipMemcpyHostToDevice));
    stale_after_growing<fixed><<<1, 64>>>(holder);
    MUST(hipFree(large));
}

KERNEL freed_on_the_host(int *count) {
    atomicAdd(count, self()); // finds use-after-free
}
PROGRAM(freed_on_the_host) {
    int *count;
    MUST(hipHostMalloc(&count, 4));       // allocates
    if (!fixed) MUST(hipHostFree(count)); // frees
    freed_on_the_host<fixed><<<1, 64>>>(count);
    MUST(hipDeviceSynchronize());
    if (fixed) MUST(hipHostFree(count));
}

PROGRAM(never_freed) {
    void *p;
    MUST(hipMalloc(&p, 1000)); // finds leak
    if (fixed) MUST(hipFree(p));
}

PROGRAM(only_the_last_is_freed) {
    void *p = nullptr;
    for (volatile int i = 0; i < 3; i++) {
        if (fixed) MUST(hipFree(p));
        MUST(hipMalloc(&p, 64)); // finds leak
    }
    MUST(hipFree(p));
}

PROGRAM(early_return) {
    int *a, *b;
    MUST(hipMalloc(&a, 1 << 20)); // finds leak
    if (hipMalloc(&b, size_t(1) << 50) != hipSuccess && (hipGetLastError() != hipSuccess) > fixed) return;
    MUST(hipFree(a));
}
