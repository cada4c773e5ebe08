#define GROUP 64

global int bias __attribute__((visibility("protected"))) = 7;
extern global int outside __attribute__((visibility("default")));

static uint item(void) { return __builtin_amdgcn_workgroup_id_x() * GROUP + __builtin_amdgcn_workitem_id_x(); }

kernel void nothing(void) {}

kernel void add_index(global int *p) { p[item()] += item() + bias; }

kernel void read_outside(global int *p) { *p = outside; }

kernel void trap(void) { __builtin_trap(); }

kernel void illegal(void) { __asm__ volatile(".long 0xffffffff"); }

// Sets *p without telling the host, then spins until the host sets *reply.
kernel void handshake(global long *p, global long *reply) {
    __atomic_store_n(p, 1, __ATOMIC_SEQ_CST);
    while (!__atomic_load_n(reply, __ATOMIC_SEQ_CST)) __builtin_amdgcn_s_sleep(1);
}

// Stores the grid's width from its packet, and the LDS aperture from its queue and from the hardware.
kernel void describe(global uint *out) {
    local int cell;
    out[0] = ((constant uint *)__builtin_amdgcn_dispatch_ptr())[3];
    out[1] = ((constant uint *)__builtin_amdgcn_queue_ptr())[16];
    out[2] = (ulong)(generic int *)&cell >> 32;
}

// Sums a private array, which an index that is not known keeps in scratch.
kernel void use_scratch(global int *p) {
    volatile int own[256];
    for (int i = 0; i < 256; i++) own[i] = item() + i;
    p[item()] = own[item() % 256] + own[255 - item() % 256];
}

// Fetches instructions for a while, and touches no data.
kernel void idle(void) {
    for (int i = 0; i < 100; i++) __asm__ volatile("s_sleep 1");
}

kernel void forever(void) {
    for (;;) __asm__ volatile("s_nop 0");
}

kernel void use_registers(void) { __asm__ volatile("" ::: "v255"); }
