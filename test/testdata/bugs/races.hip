KERNEL reverse(int *x) {
    __shared__ int tile[256];
    tile[self()] = 0;
    __syncthreads();
    tile[self()] = x[self()] + self(); // finds race
    if (fixed) __syncthreads();
    x[self()] = tile[255 - self()]; // finds race
}
PROGRAM(reverse) { reverse<fixed><<<1, 256>>>(Array<int>(256)); }

// The data are all alike, so no store changes anything.
KERNEL second_barrier(const int *x, int *y, int steps) {
    __shared__ int tile[128];
    int sum = 0;
    for (int step = 0; step < steps; step++) {
        tile[self()] = x[128 * step + self()]; // finds race
        __syncthreads();
        sum += tile[self() ^ 64]; // finds race
        if (fixed) __syncthreads();
    }
    y[self()] = sum;
}
PROGRAM(second_barrier) { second_barrier<fixed><<<1, 128>>>(Array<int>(512), Array<int>(128), 4); }

KERNEL early_histogram(const int *x, int *y) {
    __shared__ int bins[128];
    bins[self()] = 0;
    __syncthreads();
    atomicAdd(&bins[(x[self()] + 7 * self()) % 128], 1); // finds race
    if (fixed) __syncthreads();
    y[self()] = bins[self()]; // finds race
}
PROGRAM(early_histogram) { early_histogram<fixed><<<1, 128>>>(Array<int>(128), Array<int>(128)); }

KERNEL lost_update(int *total) {
    if (self() != 0) return;
    if (fixed) atomicAdd(total, 1);
    else *total += 1; // finds race
}
PROGRAM(lost_update) { lost_update<fixed><<<8, 64>>>(Array<int>(1)); }

KERNEL in_place_stencil(const float *x, float *y) {
    float next = x[place() + 1]; // finds race
    __syncthreads();
    y[place()] = next + 1; // finds race
}
PROGRAM(in_place_stencil) {
    Array<float> x(513), y(513);
    in_place_stencil<fixed><<<4, 128>>>(x, fixed ? y : x);
}

KERNEL same_value(int *winner) {
    *winner = fixed ? 1 : blockIdx.x; // finds race
}
PROGRAM(same_value) { same_value<fixed><<<8, 128>>>(Array<int>(1)); }

KERNEL neighbouring_bytes(char *x) {
    if (self() % 64 == 0) x[fixed ? self() / 64 : self() / 128] = self() / 64 + 1; // finds race
}
PROGRAM(neighbouring_bytes) { neighbouring_bytes<fixed><<<1, 256>>>(Array<char>(4)); }

KERNEL last_one_sums(int *parts, unsigned *arrived, int *total) {
    if (self() != 0) return;
    parts[blockIdx.x] = blockIdx.x + 1; // finds race
    if (fixed) __threadfence();
    if (atomicAdd(arrived, 1) != 3) return;
    __threadfence();
    *total = parts[self()] + parts[self() + 1]; // finds race
}
PROGRAM(last_one_sums) { last_one_sums<fixed><<<4, 64>>>(Array<int>(4), Array<unsigned>(1), Array<int>(1)); }

// The twin's flag is a plain write and a plain read in the machine code.
KERNEL flag_in_lds(int *y) {
    __shared__ int data[LANES], ready;
    data[self() % LANES] = ready = 0;
    __syncthreads();
    if (self() < LANES) {
        data[self()] = self() + 1; // finds race
        if (fixed) __hip_atomic_store(&ready, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
        return;
    }
    while (fixed && !__hip_atomic_load(&ready, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP)) {}
    y[self() - LANES] = data[self() - LANES]; // finds race
}
PROGRAM(flag_in_lds) { flag_in_lds<fixed><<<1, 2 * LANES>>>(Array<int>(64)); }

KERNEL under_a_lock(int *lock, int *total) {
    if (self() % 64 != 0) return;
    for (int open = 0; fixed && !__hip_atomic_compare_exchange_strong(lock, &open, 1, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);) open = 0;
    total[self() % 64] += 1; // finds race
    if (fixed) __hip_atomic_store(lock, 0, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}
PROGRAM(under_a_lock) { under_a_lock<fixed><<<4, 128>>>(Array<int>(1), Array<int>(1)); }

// The plain read could as well be the first guess of a loop of swaps, so only --strict reports it.
KERNEL peek_and_swap(int *last, int *seen) {
    if (self() != 0) return;
    int guess = fixed ? 0 : *last;
    seen[blockIdx.x] = atomicExch(last, guess + 1);
}
PROGRAM(peek_and_swap) { peek_and_swap<fixed><<<2, 64>>>(Array<int>(1), Array<int>(2)); }

KERNEL compact(int *y) {
    __shared__ int count;
    if (self() == 0) count = 0; // finds race
    if (fixed) __syncthreads();
    y[atomicAdd(&count, 1) % 256] = self(); // finds race
}
PROGRAM(compact) { compact<fixed><<<1, 256>>>(Array<int>(256)); }

// One work-item signals for its workgroup, on gfx90a with a plain store.
KERNEL barrier_of_flags(int *flags, int *x, int *y) {
    x[place()] = place() + 1; // finds race
    __syncthreads();
    if (fixed && self() == 0) __hip_atomic_store(&flags[blockIdx.x], 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
    while (fixed && self() < 4 && !__hip_atomic_load(&flags[self()], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) {}
    __syncthreads();
    y[place()] = x[511 - place()]; // finds race
}
PROGRAM(barrier_of_flags) { barrier_of_flags<fixed><<<4, 128>>>(Array<int>(4), Array<int>(512), Array<int>(512)); }

KERNEL counted_in_lds(int *y) {
    __shared__ int arrived, greatest, parts[4];
    arrived = greatest = parts[self() % 4] = 0;
    __syncthreads();
    parts[self() / 64] = self() / 64 + 1; // finds race
    if (self() > __hip_atomic_load(&greatest, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP)) atomicMax(&greatest, self());
    if (fixed) __hip_atomic_fetch_add(&arrived, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_WORKGROUP);
    while (fixed && __hip_atomic_load(&arrived, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) < 256) {}
    y[self()] = parts[self() % 4]; // finds race
}
PROGRAM(counted_in_lds) { counted_in_lds<fixed><<<1, 256>>>(Array<int>(256)); }
