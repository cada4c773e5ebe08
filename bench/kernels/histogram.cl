#define BINS 256

// Each workgroup counts its share of the bytes in LDS, and then adds to the totals.
kernel void histogram(int n, global const uchar *bytes, global uint *totals) {
    local uint counts[BINS];
    int bin = get_local_id(0);
    counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&counts[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&totals[bin], counts[bin]);
}
