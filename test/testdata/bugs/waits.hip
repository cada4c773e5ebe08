// The compiler knows nothing of what assembly loads.
#define WAIT(instruction) asm volatile(instruction ::: "memory")
#ifdef __GFX12__
#define LOADS(n) "s_wait_loadcnt " #n
#define LDS(n) "s_wait_dscnt " #n
#define SCALARS(n) "s_wait_kmcnt " #n
#define BARRIER "s_barrier_signal -1\n s_barrier_wait -1"
#else
#define LOADS(n) "s_waitcnt vmcnt(" #n ")"
#define LDS(n) "s_waitcnt lgkmcnt(" #n ")"
#define SCALARS LDS
#define BARRIER "s_barrier"
#endif

using Vector4 = int __attribute__((ext_vector_type(4)));

KERNEL no_wait(const int *x, int *y) {
    int v;
    asm volatile("global_load_dword %0, %1, off" : "=&v"(v) : "v"(x + self()));
    if (fixed) WAIT(LOADS(0));
    asm volatile("v_xor_b32 %0, 1, %0" : "+v"(v)); // finds missing-wait, with loadcnt 0
    y[self()] = v;
}
PROGRAM(no_wait) { no_wait<fixed><<<1, 64>>>(Array<int>(64), Array<int>(64)); }

KERNEL count_too_high(const int *x, int *y) {
    int a, b, c;
    asm volatile("global_load_dword %0, %3, off\n global_load_dword %1, %3, off\n global_load_dword %2, %3, off"
                 : "=&v"(a), "=&v"(b), "=&v"(c) : "v"(x + self()));
    if (fixed) WAIT(LOADS(1));
    else WAIT(LOADS(2));
    asm volatile("v_xor_b32 %0, %1, %0" : "+v"(a) : "v"(b)); // finds missing-wait, with loadcnt 1
    asm volatile(LOADS(0) : "+v"(c));
    y[self()] = a + c;
}
PROGRAM(count_too_high) { count_too_high<fixed><<<1, 64>>>(Array<int>(64), Array<int>(64)); }

KERNEL wrong_counter(int *y) {
    int v;
    asm volatile("ds_write_b32 %1, %1\n ds_read_b32 %0, %1" : "=&v"(v) : "v"(4 * self()));
    if (fixed) WAIT(LDS(0));
    else WAIT(LOADS(0));
    asm volatile("v_xor_b32 %0, 1, %0" : "+v"(v)); // finds missing-wait, with dscnt 0
    y[self()] = v;
}
PROGRAM(wrong_counter) { wrong_counter<fixed><<<1, 64, 256>>>(Array<int>(64)); }

KERNEL scalars_keep_no_order(const int *x, int *y) {
    int a, b;
    asm volatile("s_load_dword %0, %2, 0\n s_load_dword %1, %2, 4" : "=&s"(a), "=&s"(b) : "s"(x));
    if (fixed) WAIT(SCALARS(0));
    else WAIT(SCALARS(1));
    asm volatile("s_mov_b32 %0, %0" : "+s"(a)); // finds missing-wait, with kmcnt 0
    asm volatile(SCALARS(0) : "+s"(b));
    y[self()] = a + b;
}
PROGRAM(scalars_keep_no_order) { scalars_keep_no_order<fixed><<<1, 64>>>(Array<int>(2), Array<int>(64)); }

KERNEL straight_to_lds(const int *x, int *y) {
#ifdef __GFX9__
    Vector4 buffer = {int(size_t(x)), int(size_t(x) >> 32), 256, 0x20000};
    int v;
    asm volatile("s_mov_b32 m0, 0\n s_nop 0\n buffer_load_dword %0, %1, 0 offen lds" ::"v"(4 * self()), "s"(buffer) : "memory");
    if (fixed) WAIT(LOADS(0));
    asm volatile("ds_read_b32 %0, %1\n" LDS(0) : "=v"(v) : "v"(4 * self()) /* only on CDNA */); // finds missing-wait, with loadcnt 0
    y[self()] = v;
#endif
}
PROGRAM(straight_to_lds) { straight_to_lds<fixed><<<1, 64, 256>>>(Array<int>(64), Array<int>(64)); }

KERNEL barrier_alone(int *y) {
    int v;
    asm volatile("ds_write_b32 %0, %0" ::"v"(4 * self()));
    if (fixed) WAIT(LDS(0));
    asm volatile(BARRIER);
    asm volatile("ds_read_b32 %0, %1\n" LDS(0) : "=v"(v) : "v"(4 * (self() ^ 64))); // finds missing-wait, with dscnt 0
    y[self()] = v;
}
PROGRAM(barrier_alone) { barrier_alone<fixed><<<1, 128, 512>>>(Array<int>(128)); }
