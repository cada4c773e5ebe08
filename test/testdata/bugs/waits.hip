// The compiler knows nothing of what assembly loads.
#define WAIT(counts) asm volatile("s_waitcnt " counts ::: "memory")
using Vector4 = int __attribute__((ext_vector_type(4)));

KERNEL no_wait(const int *x, int *y) {
    int v;
    asm volatile("global_load_dword %0, %1, off" : "=&v"(v) : "v"(x + self()));
    if (fixed) WAIT("vmcnt(0)");
    asm volatile("v_add_u32 %0, 1, %0" : "+v"(v)); // finds missing-wait, with vmcnt(0)
    y[self()] = v;
}
PROGRAM(no_wait) { no_wait<fixed><<<1, 64>>>(Array<int>(64), Array<int>(64)); }

KERNEL count_too_high(const int *x, int *y) {
    int a, b, c;
    asm volatile("global_load_dword %0, %3, off\n global_load_dword %1, %3, off\n global_load_dword %2, %3, off"
                 : "=&v"(a), "=&v"(b), "=&v"(c) : "v"(x + self()));
    if (fixed) WAIT("vmcnt(1)");
    else WAIT("vmcnt(2)");
    asm volatile("v_add_u32 %0, %1, %0" : "+v"(a) : "v"(b)); // finds missing-wait, with vmcnt(1)
    asm volatile("s_waitcnt vmcnt(0)" : "+v"(c));
    y[self()] = a + c;
}
PROGRAM(count_too_high) { count_too_high<fixed><<<1, 64>>>(Array<int>(64), Array<int>(64)); }

KERNEL wrong_counter(int *y) {
    int v;
    asm volatile("ds_write_b32 %1, %1\n ds_read_b32 %0, %1" : "=&v"(v) : "v"(4 * self()));
    if (fixed) WAIT("lgkmcnt(0)");
    else WAIT("vmcnt(0)");
    asm volatile("v_add_u32 %0, 1, %0" : "+v"(v)); // finds missing-wait, with lgkmcnt(0)
    y[self()] = v;
}
PROGRAM(wrong_counter) { wrong_counter<fixed><<<1, 64, 256>>>(Array<int>(64)); }

KERNEL scalars_keep_no_order(const int *x, int *y) {
    int a, b;
    asm volatile("s_load_dword %0, %2, 0\n s_load_dword %1, %2, 4" : "=&s"(a), "=&s"(b) : "s"(x));
    if (fixed) WAIT("lgkmcnt(0)");
    else WAIT("lgkmcnt(1)");
    asm volatile("s_mov_b32 %0, %0" : "+s"(a)); // finds missing-wait, with lgkmcnt(0)
    asm volatile("s_waitcnt lgkmcnt(0)" : "+s"(b));
    y[self()] = a + b;
}
PROGRAM(scalars_keep_no_order) { scalars_keep_no_order<fixed><<<1, 64>>>(Array<int>(2), Array<int>(64)); }

KERNEL straight_to_lds(const int *x, int *y) {
    Vector4 buffer = {int(size_t(x)), int(size_t(x) >> 32), 256, 0x20000};
    int v;
    asm volatile("s_mov_b32 m0, 0\n s_nop 0\n buffer_load_dword %0, %1, 0 offen lds" ::"v"(4 * self()), "s"(buffer) : "memory");
    if (fixed) WAIT("vmcnt(0)");
    asm volatile("ds_read_b32 %0, %1\n s_waitcnt lgkmcnt(0)" : "=v"(v) : "v"(4 * self())); // finds missing-wait, with vmcnt(0)
    y[self()] = v;
}
PROGRAM(straight_to_lds) { straight_to_lds<fixed><<<1, 64, 256>>>(Array<int>(64), Array<int>(64)); }

KERNEL barrier_alone(int *y) {
    int v;
    asm volatile("ds_write_b32 %0, %0" ::"v"(4 * self()));
    if (fixed) WAIT("lgkmcnt(0)");
    asm volatile("s_barrier");
    asm volatile("ds_read_b32 %0, %1\n s_waitcnt lgkmcnt(0)" : "=v"(v) : "v"(4 * (self() ^ 64))); // finds missing-wait, with lgkmcnt(0)
    y[self()] = v;
}
PROGRAM(barrier_alone) { barrier_alone<fixed><<<1, 128, 512>>>(Array<int>(128)); }
